import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { parseAllDocuments } from "yaml";
import { API_VERSION } from "../../../lib/api/spec.ts";
import { API_TOKEN, CREATE_TOKEN, PROJECT_ID } from "../../fakes/gitlab/gitlab.ts";
import { ROOT } from "../processes.ts";

export const OWN_TOKEN = "glrt-made-by-hand.01.secret";

/** The Secrets that the examples and the builders below refer to. */
export const CREDENTIALS = {
  "gitlab-access": { token: API_TOKEN },
  "gitlab-create-only": { token: CREATE_TOKEN },
  "runner-token": { token: OWN_TOKEN },
  "cache-keys": { "access-key": "standin-cache-access-key", "secret-key": "standin-cache-secret-key" },
  "azure-storage": { "account-key": "standin-azure-account-key" },
};

/** What only a class's Secret holds. */
export const CLASS_TOKENS = {
  first: "glpat-standin-class-first",
  second: "glpat-standin-class-second",
  rejected: "glpat-standin-class-rejected",
};
export const CLASS_CACHE_KEYS = { first: "standin-class-cache-first", second: "standin-class-cache-second" };

export function referencedObjects(namespace) {
  const secrets = Object.entries(CREDENTIALS).map(([name, stringData]) => ({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name, namespace },
    stringData,
  }));
  const data = { "ca.crt": rootCertificates[0] };
  return [...secrets, { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "gitlab-ca", namespace }, data }];
}

export const bringYourOwn = () => ({ authentication: { token: { secret_key_ref: { name: "runner-token" } } } });

export const managed = (options = {}, secret = "gitlab-access") => ({
  authentication: {
    access_token: { secret_key_ref: { name: secret } },
    create_options: { runner_type: "project_type", project_id: PROJECT_ID, ...options },
  },
});

/** A MultiRunner if the spec has entries, else a Runner. */
export function parentOf(namespace, name, spec) {
  const kind = spec.entries ? "MultiRunner" : "Runner";
  return { apiVersion: API_VERSION, kind, metadata: { name, namespace }, spec };
}

export const objectsIn = (yaml) => parseAllDocuments(yaml).map((document) => document.toJS());
export const readManifests = (path) => objectsIn(readFileSync(join(ROOT, "metacontroller", path), "utf8"));

export const EXAMPLES = readdirSync(join(ROOT, "metacontroller/examples"))
  .filter((file) => file.endsWith(".yaml"))
  .map((file) => file.replace(/\.yaml$/, ""));

/** An example's spec, with its GitLab replaced by the one at `url`. */
export function exampleSpec(example, url) {
  return { ...readManifests(`examples/${example}.yaml`)[0].spec, gitlab_instance_url: url };
}

export function createNamespace(api, name, labels = {}) {
  return api.create({ apiVersion: "v1", kind: "Namespace", metadata: { name, labels } });
}

export const decode = (base64) => Buffer.from(base64, "base64").toString();
