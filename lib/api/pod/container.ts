import { z } from "zod";
import {
  flag,
  integer,
  listOf,
  localhostNeeds,
  optional,
  requiredText,
  text,
  textList,
  titled,
  whole,
  withRules,
} from "../fields.ts";
import { parseQuantity, QUANTITY_FORM } from "../quantity.ts";

export const quantity = z
  .union([z.int(), z.string()], `${QUANTITY_FORM}, with a fraction in quotes`)
  .refine((value) => (parseQuantity(value)?.nanos ?? -1n) >= 0n, QUANTITY_FORM);

export const resources = titled("Resources", {
  requests: optional(z.record(z.string(), quantity), "What the scheduler sets aside, by resource."),
  limits: optional(z.record(z.string(), quantity), "The most that may be used, by resource."),
  claims: listOf(
    z.object({ name: z.string().describe("The claim."), request: text("One request of the claim.") }),
    "Has no effect: the manager pod has no resource claims.",
  ),
});

export const fieldRef = titled("FieldRef", {
  fieldPath: requiredText("The field, such as `metadata.name`."),
  apiVersion: text("`v1` when left out."),
});

export const resourceFieldRef = titled("ResourceFieldRef", {
  resource: requiredText("The amount, such as `limits.memory`."),
  containerName: text("The container; the manager's is `runner`."),
  divisor: optional(quantity, "The unit to report it in."),
});

const keyRef = titled("KeyRef", {
  name: text("An object in this namespace."),
  key: requiredText("The key to read."),
  optional: flag("Start even if it is missing."),
});

export const envVar = titled("EnvVar", {
  name: requiredText("The variable."),
  value: text("Its value, which shows in the Deployment."),
  valueFrom: optional(
    z.object({
      secretKeyRef: optional(keyRef, "From a Secret."),
      configMapKeyRef: optional(keyRef, "From a ConfigMap."),
      fieldRef: optional(fieldRef, "From the pod."),
      resourceFieldRef: optional(resourceFieldRef, "From the container's resources."),
      fileKeyRef: optional(
        z.object({
          volumeName: requiredText("The volume."),
          path: requiredText("The file in it."),
          key: requiredText("The variable in the file."),
          optional: flag("Start even if it is missing."),
        }),
        "From an environment file.",
      ),
    }),
    "Where else the value comes from.",
  ),
});

const profile = withRules(
  whole(
    titled("SecurityProfile", {
      type: requiredText("`RuntimeDefault`, `Localhost` or `Unconfined`."),
      localhostProfile: text("The profile on the node, for `Localhost`."),
    }),
  ),
  [localhostNeeds("localhostProfile")],
);

const identity = {
  runAsUser: integer("User id of the process."),
  runAsGroup: integer("Its primary group id."),
  runAsNonRoot: flag("Refuse to start as root."),
  seccompProfile: optional(profile, "The seccomp profile."),
  appArmorProfile: optional(profile, "The AppArmor profile."),
  seLinuxOptions: optional(
    titled("SELinuxOptions", {
      user: text("The user part."),
      role: text("The role part."),
      type: text("The type part."),
      level: text("The level part."),
    }),
    "The SELinux label.",
  ),
  windowsOptions: optional(
    titled("WindowsOptions", {
      gmsaCredentialSpec: text("A GMSA credential spec, written out."),
      gmsaCredentialSpecName: text("A GMSA credential spec, by name."),
      hostProcess: flag("Run as a process of the host."),
      runAsUserName: text("The Windows account."),
    }),
    "For Windows nodes.",
  ),
};

export const securityContext = titled("SecurityContext", {
  ...identity,
  capabilities: optional(
    z.object({ add: textList("To grant."), drop: textList("To take away.") }),
    "Linux capabilities.",
  ),
  privileged: flag("Give the container its node."),
  allowPrivilegeEscalation: flag("Whether a process may gain rights."),
  readOnlyRootFilesystem: flag("Mount the image read-only."),
  procMount: text("`Default` or `Unmasked`."),
});

export const podSecurityContext = titled("PodSecurityContext", {
  ...identity,
  fsGroup: integer("Group that owns mounted volumes."),
  fsGroupChangePolicy: text("`Always` or `OnRootMismatch`."),
  supplementalGroups: listOf(z.int(), "Further group ids."),
  supplementalGroupsPolicy: text("`Merge` or `Strict`."),
  seLinuxChangePolicy: text("`MountOption` or `Recursive`."),
  sysctls: listOf(
    z.object({ name: requiredText("The setting."), value: requiredText("Its value.") }),
    "Kernel settings.",
  ),
});
