import { API_VERSION } from "../../lib/api/spec.ts";
import { API_TOKEN, GROUP_ID } from "../fakes/gitlab/gitlab.ts";
import { classSecretWith, classWith } from "../helpers/manifests.ts";

export const NAMESPACE = "default";

export const ACCESS_SECRET = {
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name: "access-token", namespace: NAMESPACE },
  data: { token: Buffer.from(API_TOKEN).toString("base64") },
};

const authentication = {
  access_token: { secret_key_ref: { name: ACCESS_SECRET.metadata.name, key: "token" } },
  create_options: { runner_type: "group_type", group_id: GROUP_ID, tag_list: ["bench"] },
};

const numbered = (prefix, count) =>
  Array.from({ length: count }, (_, index) => `${prefix}-${String(index).padStart(4, "0")}`);

function object(kind, name, gitlabUrl, spec) {
  const metadata = { name, namespace: NAMESPACE };
  return { apiVersion: API_VERSION, kind, metadata, spec: { gitlab_instance_url: gitlabUrl, ...spec } };
}

export function runners(gitlabUrl, count, prefix = "runner") {
  return numbered(prefix, count).map((name) => object("Runner", name, gitlabUrl, { authentication }));
}

export function multiRunner(gitlabUrl, count, name = "multi") {
  const entries = numbered("entry", count).map((entry) => ({ name: entry, authentication }));
  return object("MultiRunner", name, gitlabUrl, { entries });
}

export const CLASS_NAME = "bench";
/** Not the warm-up's token, which the service has looked at already. */
export const CLASS_TOKEN = "glpat-standin-class";
export const GROUP_PATH = `teams/${NAMESPACE}/ci`;

/** A class and its Secret. It grants a pattern and no id, so that GitLab has to be asked about the group. */
export function runnerClass(gitlabUrl) {
  const spec = {
    gitlab_instance_url: gitlabUrl,
    access_token: { secret_key_ref: { name: "class-token" } },
    defaults: { concurrent: 4 },
    tenants: [{ namespaces: ["*"], groups: ["teams/{namespace}/**"], tags: ["bench"], untagged: true }],
  };
  return [classSecretWith("class-token", { token: CLASS_TOKEN }, CLASS_NAME), classWith(spec, CLASS_NAME)];
}

export function classRunners(gitlabUrl, count) {
  const create_options = { runner_type: "group_type", group_path: GROUP_PATH, tag_list: ["bench"] };
  const spec = { class_name: CLASS_NAME, authentication: { create_options } };
  return numbered("runner", count).map((name) => object("Runner", name, gitlabUrl, spec));
}

export const entryCount = (objects) => objects.reduce((sum, { spec }) => sum + (spec.entries?.length ?? 1), 0);
