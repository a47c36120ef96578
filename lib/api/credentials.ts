import { z } from "zod";
import { flag, integer, optional, requiredText, text, textList, titled, withRules } from "./fields.ts";

export const tokenSource = withRules(
  titled("TokenSource", {
    value: text("The credential itself. Anyone who may read this object can then read it too."),
    secret_key_ref: optional(
      z.object({
        name: requiredText("A Secret in this object's namespace."),
        key: text("The key to read; `token` when left out."),
        optional: flag("Read a missing Secret or key as an empty credential."),
      }),
      "Takes the credential from a Secret. Whitespace around it is trimmed.",
    ),
  }),
  [
    {
      cel: "(has(self.value) && self.value != '') != has(self.secret_key_ref)",
      message: "give exactly one of value and secret_key_ref",
      holds: (source) => Boolean(source.value) !== (source.secret_key_ref !== undefined),
    },
  ],
);

const caKeyRef = titled("CAKeyRef", {
  name: requiredText("An object in this namespace."),
  key: text("The key to read; `ca.crt` when left out."),
});

export const caSource = withRules(
  titled("CASource", {
    value: text("PEM certificates, written out."),
    secretKeyRef: optional(caKeyRef, "Takes the certificates from a Secret."),
    configMapKeyRef: optional(caKeyRef, "Takes the certificates from a ConfigMap."),
  }),
  [
    {
      cel: "(has(self.value) ? 1 : 0) + (has(self.secretKeyRef) ? 1 : 0) + (has(self.configMapKeyRef) ? 1 : 0) < 2",
      message: "give at most one of value, secretKeyRef and configMapKeyRef",
      holds: (ca) => [ca.value, ca.secretKeyRef, ca.configMapKeyRef].filter((set) => set !== undefined).length < 2,
    },
  ],
);

const createOptions = withRules(
  titled("CreateOptions", {
    runner_type: z
      .enum(["instance_type", "group_type", "project_type"])
      .describe("Whose jobs the runner takes: the whole instance's, a group's or a project's."),
    group_id: integer("Numeric id of the group, for `group_type`."),
    project_id: integer("Numeric id of the project, for `project_type`."),
    description: text("Shown in GitLab's runner list; `<namespace>/<name>[/<entry>]` when left out."),
    paused: flag("GitLab hands a paused runner no jobs."),
    locked: flag("Keeps a project runner from being enabled for further projects."),
    run_untagged: flag("Whether jobs without tags may land here. GitLab assumes true; false needs a tag."),
    tag_list: textList("Tags that jobs select this runner by."),
    access_level: text("`not_protected`, or `ref_protected` for jobs of protected branches and tags only."),
    maximum_timeout: integer("Longest job allowed, in seconds; GitLab wants at least 600."),
    maintenance_note: text("A note for administrators. The service adds a last line that marks the runner as its own."),
  }),
  (["group", "project"] as const).map((scope) => ({
    cel: `self.runner_type != '${scope}_type' || has(self.${scope}_id)`,
    message: `runner_type ${scope}_type needs ${scope}_id`,
    holds: (options) => options.runner_type !== `${scope}_type` || options[`${scope}_id`] !== undefined,
  })),
);

export const authentication = withRules(
  titled("Authentication", {
    token: optional(tokenSource, "Token (`glrt-…`) of a runner that you made in GitLab. GitLab is then never called."),
    access_token: optional(tokenSource, "An access token with which the service creates and deletes the runner."),
    create_options: optional(createOptions, "The runner to create with `access_token`."),
    update_strategy: optional(
      z.enum(["Recreate", "InPlace"]),
      "What an edit of `create_options` does. `Recreate`, the default, replaces the runner. `InPlace` keeps its id and project assignments and undoes changes made in GitLab; a new scope or URL still replaces it.",
    ),
  }),
  [
    {
      cel: "has(self.token) != has(self.create_options)",
      message: "give either token, or access_token with create_options",
      holds: (auth) => (auth.token === undefined) !== (auth.create_options === undefined),
    },
    {
      cel: "has(self.access_token) == has(self.create_options)",
      message: "access_token and create_options go together",
      holds: (auth) => (auth.access_token === undefined) === (auth.create_options === undefined),
    },
  ],
);

export type TokenSource = z.output<typeof tokenSource>;
export type CaSource = z.output<typeof caSource>;
export type CreateOptions = z.output<typeof createOptions>;
