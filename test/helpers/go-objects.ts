import { X509Certificate } from "node:crypto";
import { rootCertificates } from "node:tls";
import { stringify } from "smol-toml";
import { registrationHash } from "../../lib/resolve/wanted.ts";
import { secretWith } from "./manifests.ts";

export const CA = new X509Certificate(rootCertificates[0]).toString();
export const goFinalizer = (kind) => `gitlab.k8s.alekc.dev/${kind === "Runner" ? "" : "mr-"}finalizer`;
export const ourFinalizer = (kind) => `metacontroller.io/compositecontroller-gitlab-runner-hooks-${kind.toLowerCase()}`;

/**
 * The status and objects that the Go operator leaves for a stored Runner or MultiRunner. `register` gives a managed
 * entry its { id, token, expiresAt }.
 */
export function goObjects(parent, register) {
  const { apiVersion, kind, metadata, spec } = parent;
  const { namespace, uid } = metadata;
  const name = `gitlab-${kind === "Runner" ? "" : "m"}runner-${metadata.name}`;
  const entries = (spec.entries ?? [{ ...spec, name: metadata.name }]).map((entry) => {
    const { create_options: options, token } = entry.authentication;
    const runner = options ? { ...register(entry), hash: registrationHash(options) } : { id: 0, token: token.value };
    return { ...runner, name: entry.name, jobsIn: entry.executor_config?.namespace ?? namespace };
  });
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid, controller: true }];
  const runners = entries.map((entry) => ({
    name: entry.name,
    url: spec.gitlab_instance_url,
    token: entry.token,
    executor: "kubernetes",
    kubernetes: { namespace: entry.jobsIn },
  }));
  const files = {
    "config.toml": stringify({ concurrent: 1, runners }),
    ...Object.fromEntries(entries.map((entry) => [`authentication-token-${entry.name}`, entry.token])),
    ...(spec.caCertificate && { "ca.crt": spec.caCertificate.value }),
  };
  const template = {
    metadata: { labels: { deployment: metadata.name }, annotations: { "config-version": "1" } },
    spec: {
      serviceAccountName: name,
      containers: [
        { name: "runner", image: "runner", volumeMounts: [{ name: "config", mountPath: "/etc/gitlab-runner/" }] },
      ],
      volumes: [{ name: "config", projected: { sources: [{ secret: { name } }] } }],
    },
  };
  const bindings = [...new Set(entries.map(({ jobsIn }) => jobsIn))].map((place) => ({
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "RoleBinding",
    metadata: {
      name,
      namespace: place,
      labels: { "app.kubernetes.io/managed-by": "gitlab-runner-operator" },
      ...(place === namespace && { ownerReferences }),
    },
    subjects: [{ kind: "ServiceAccount", name, namespace }],
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "gitlab-runner-operator-executor" },
  }));
  const objects = [
    secretWith(name, files, { namespace, ownerReferences }),
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace, ownerReferences } },
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name, namespace, ownerReferences },
      spec: { selector: { matchLabels: template.metadata.labels }, template },
    },
    ...bindings,
  ];
  return {
    status: { ...statusOf(kind, entries), ready: true, observed_generation: metadata.generation ?? 1 },
    objects,
  };
}

function statusOf(kind, entries) {
  const [{ id, hash, expiresAt }] = entries;
  if (kind === "Runner") return { runner_id: id, registration_hash: hash, token_expires_at: expiresAt };
  const byEntry = (key) => Object.fromEntries(entries.filter((one) => one[key]).map((one) => [one.name, one[key]]));
  return { runner_ids: byEntry("id"), registration_hashes: byEntry("hash"), token_expires_at: byEntry("expiresAt") };
}

const KINDS = [
  "Runner",
  "MultiRunner",
  "Secret",
  "ConfigMap",
  "ServiceAccount",
  "RoleBinding",
  "Deployment",
  "ReplicaSet",
  "Pod",
];

/** Every object in the namespaces that a move could touch. */
export async function objectsIn({ api }, ...namespaces) {
  const lists = namespaces.flatMap((namespace) =>
    KINDS.map(async (kind) => (await api.list(kind, namespace)).map((item) => ({ ...item, kind }))),
  );
  return (await Promise.all(lists)).flat().filter(({ metadata }) => metadata.name !== "default");
}

export const versionsOf = (objects) =>
  objects.map(({ kind, metadata }) => `${kind} ${metadata.namespace}/${metadata.name} ${metadata.resourceVersion}`);

/** Whatever still bears a mark of the Go operator. */
export const goRemains = (objects) =>
  objects.filter(
    ({ kind, metadata, data }) =>
      metadata.labels?.deployment ||
      metadata.annotations?.["config-version"] ||
      metadata.labels?.["app.kubernetes.io/managed-by"] === "gitlab-runner-operator" ||
      metadata.finalizers?.includes(goFinalizer(kind)) ||
      (kind === "Secret" && Object.keys(data).some((key) => /^(authentication-token-|ca\.crt|adopt-)/.test(key))),
  );

export const gitLabWrites = (gitlab) =>
  gitlab.calls.map(({ operation }) => operation).filter((operation) => /create|delete|update|reset/.test(operation));
