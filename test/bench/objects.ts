import { API_VERSION } from "../../lib/api/spec.ts";
import { API_TOKEN, GROUP_ID } from "../fakes/gitlab/gitlab.ts";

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

export const entryCount = (objects) => objects.reduce((sum, { spec }) => sum + (spec.entries?.length ?? 1), 0);
