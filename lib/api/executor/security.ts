import { z } from "zod";
import {
  flag,
  integer,
  listOf,
  localhostNeeds,
  optional,
  text,
  textList,
  titled,
  whole,
  withRules,
} from "../fields.ts";

export const PROFILE_TYPES = ["RuntimeDefault", "Localhost", "Unconfined"] as const;

const profile = withRules(
  whole(
    titled("JobSecurityProfile", {
      type: z.enum(PROFILE_TYPES).describe("Where the profile comes from."),
      localhost_profile: text("The profile on the node, for `Localhost`."),
    }),
  ),
  [localhostNeeds("localhost_profile")],
);

const common = {
  run_as_user: integer("User id of the processes; 0 is root."),
  run_as_group: integer("Their primary group id."),
  run_as_non_root: flag("Refuse to start as root."),
  selinux_type: text("SELinux type label."),
  seccomp_profile: optional(profile, "The seccomp profile."),
  app_armor_profile: optional(profile, "The AppArmor profile (Kubernetes 1.30 or later)."),
};

export const podSecurityContext = titled("JobPodSecurityContext", {
  ...common,
  fs_group: integer("Group that owns mounted volumes."),
  supplemental_groups: listOf(z.int(), "Further group ids."),
});

export const containerSecurityContext = titled("JobContainerSecurityContext", {
  ...common,
  capabilities: optional(
    z.object({ add: textList("Replaces `cap_add`."), drop: textList("Replaces `cap_drop` and its default.") }),
    "Linux capabilities.",
  ),
  privileged: flag("Overrides the executor's `privileged`."),
  allow_privilege_escalation: flag("Overrides the executor's `allow_privilege_escalation`."),
  read_only_root_filesystem: flag("Mount the image read-only."),
  proc_mount: text("`Default` or `Unmasked`."),
});
