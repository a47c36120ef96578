import { z } from "zod";
import {
  completable,
  flag,
  integer,
  optional,
  type Rule,
  requiredText,
  text,
  textList,
  titled,
  whole,
  withRules,
} from "./fields.ts";

export const tokenSource = withRules(
  whole(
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
  ),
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
  whole(
    titled("CASource", {
      value: text("PEM certificates, written out."),
      secretKeyRef: optional(caKeyRef, "Takes the certificates from a Secret."),
      configMapKeyRef: optional(caKeyRef, "Takes the certificates from a ConfigMap."),
    }),
  ),
  [
    {
      cel: "(has(self.value) ? 1 : 0) + (has(self.secretKeyRef) ? 1 : 0) + (has(self.configMapKeyRef) ? 1 : 0) < 2",
      message: "give at most one of value, secretKeyRef and configMapKeyRef",
      holds: (ca) => [ca.value, ca.secretKeyRef, ca.configMapKeyRef].filter((set) => set !== undefined).length < 2,
    },
  ],
);

/** GitLab would take a path of digits alone for an id, and a URL parser would resolve `..`. */
const FULL_PATH = /^(\d+\/\.?\w|\d+[.-]|\d*[A-Za-z_])[\w.-]*(\/\.?\w[\w.-]*)*$/;

const fullPath = z
  .string()
  .max(1024)
  .regex(FULL_PATH, "must be a full path such as teams/payments, without the host and not a number");

const SCOPE_FIELDS = ["group_id", "group_path", "project_id", "project_path"] as const;

const createFields = titled("CreateOptions", {
  runner_type: z
    .enum(["instance_type", "group_type", "project_type"])
    .describe("Whose jobs the runner takes: the whole instance's, a group's or a project's."),
  group_id: integer("Numeric id of the group, for `group_type`."),
  group_path: optional(fullPath, "The group's full path, in place of `group_id`. Its id is looked up once and kept."),
  project_id: integer("Numeric id of the project, for `project_type`."),
  project_path: optional(
    fullPath,
    "The project's full path, in place of `project_id`. Its id is looked up once and kept.",
  ),
  description: text("Shown in GitLab's runner list; `<namespace>/<name>[/<entry>]` when left out."),
  paused: flag(
    "GitLab hands a paused runner no jobs. An edit of this alone keeps the runner. Left out, a pause made in GitLab stays.",
  ),
  locked: flag("Keeps a project runner from being enabled for further projects."),
  run_untagged: flag("Whether jobs without tags may land here. GitLab assumes true; false needs a tag."),
  tag_list: textList("Tags that jobs select this runner by."),
  access_level: text("`not_protected`, or `ref_protected` for jobs of protected branches and tags only."),
  maximum_timeout: integer("Longest job allowed, in seconds; GitLab wants at least 600."),
  maintenance_note: text("A note for administrators. The service adds a last line that marks the runner as its own."),
});

const createOptions = withRules(completable(createFields, ...SCOPE_FIELDS.map((field) => [field])), [
  ...(["group", "project"] as const).flatMap((scope): Rule<z.output<typeof createFields>>[] => [
    {
      cel: `!has(self.runner_type) || self.runner_type != '${scope}_type' || has(self.${scope}_id) || has(self.${scope}_path)`,
      message: `runner_type ${scope}_type needs ${scope}_id or ${scope}_path`,
      holds: (options) =>
        options.runner_type !== `${scope}_type` || (options[`${scope}_id`] ?? options[`${scope}_path`]) !== undefined,
      afterMerge: true,
    },
    {
      cel: `!has(self.${scope}_path) || !has(self.runner_type) || self.runner_type == '${scope}_type'`,
      message: `${scope}_path needs runner_type ${scope}_type`,
      holds: (options) => options[`${scope}_path`] === undefined || options.runner_type === `${scope}_type`,
    },
  ]),
  {
    cel: "!((has(self.group_path) || has(self.project_path)) && (has(self.group_id) || has(self.project_id)))",
    message: "give a path or an id, not both",
    holds: (options) =>
      (options.group_path ?? options.project_path) === undefined ||
      (options.group_id ?? options.project_id) === undefined,
  },
]);

export const updateStrategy = optional(
  z.enum(["Recreate", "InPlace"]),
  "What an edit of `create_options` does. `Recreate`, the default, replaces the runner. `InPlace` keeps its id and project assignments and undoes changes made in GitLab; a new scope or URL still replaces it.",
);

const EITHER = "give either token, or access_token with create_options";

export const authentication = withRules(
  completable(
    titled("Authentication", {
      token: optional(
        tokenSource,
        "Token (`glrt-…`) of a runner that you made in GitLab. GitLab is then never called.",
      ),
      access_token: optional(
        tokenSource,
        "An access token with which the service creates and deletes the runner; the class's when left out.",
      ),
      create_options: optional(createOptions, "The runner to create with the access token."),
      take_over: optional(
        tokenSource,
        "Token of a runner that you made in GitLab, which becomes the managed runner in place of a new one. It has no effect once the entry has a runner.",
      ),
      update_strategy: updateStrategy,
    }),
    ["token"],
    ["access_token", "create_options", "take_over", "update_strategy"],
  ),
  [
    {
      cel: "!(has(self.token) && has(self.create_options))",
      message: `${EITHER}, not both`,
      holds: (auth) => auth.token === undefined || auth.create_options === undefined,
    },
    {
      cel: "!(has(self.token) && has(self.take_over))",
      message: "take_over goes with create_options, in place of token",
      holds: (auth) => auth.token === undefined || auth.take_over === undefined,
    },
    {
      cel: "has(self.token) || has(self.create_options)",
      message: EITHER,
      holds: (auth) => (auth.token ?? auth.create_options) !== undefined,
      afterMerge: true,
    },
    {
      cel: "has(self.access_token) == has(self.create_options)",
      message: "access_token and create_options go together, unless a class has the access token",
      holds: (auth) => (auth.access_token === undefined) === (auth.create_options === undefined),
      afterMerge: true,
    },
  ],
);

export type TokenSource = z.output<typeof tokenSource>;
export type CaSource = z.output<typeof caSource>;
export type CreateOptions = z.output<typeof createOptions>;
