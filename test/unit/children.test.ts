import { rootCertificates } from "node:tls";
import { expect, test } from "vitest";
import { ACCOUNT_HASH_ANNOTATION, systemId } from "../../lib/api/names.ts";
import { DNS_SUBDOMAIN } from "../../lib/api/parent.ts";
import { canonicalQuantity, parseQuantity } from "../../lib/api/quantity.ts";
import { managedAuth, ownAuth, recordIn } from "../helpers/manifests.ts";
import { rendered } from "../helpers/offline.ts";
import { makeCertificate } from "../helpers/scratch.ts";

const MANAGERS = {
  "app.kubernetes.io/name": "gitlab-runner",
  "app.kubernetes.io/instance": "gitlab-runner-build",
  "app.kubernetes.io/component": "manager",
};

test("every runner_ field reaches the pod", () => {
  const affinity = {
    podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: "zone", labelSelector: {} }] },
  };
  const spread = { maxSkew: 1, topologyKey: "zone", whenUnsatisfiable: "DoNotSchedule" };
  const { pod, child, problems } = rendered({
    runner_replicas: 2,
    runner_drain_seconds: 0,
    runner_image: "runner:1",
    runner_image_pull_policy: "Always",
    runner_image_pull_secrets: [{ name: "pull" }],
    runner_resources: { limits: { cpu: "0.5" } },
    runner_env: [{ name: "NODE", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } }],
    runner_security_context: { readOnlyRootFilesystem: false },
    runner_pod_security_context: { fsGroup: 5, runAsUser: 999 },
    runner_service_account: { annotations: { role: "cache" } },
    runner_pod_labels: { team: "" },
    runner_pod_annotations: { note: "a" },
    runner_volumes: [{ name: "big", emptyDir: { sizeLimit: "1024Mi" } }],
    runner_volume_mounts: [{ name: "big", mountPath: "/tmp", readOnly: false }],
    runner_node_selector: { pool: "ci" },
    runner_tolerations: [{ operator: "Exists", value: "" }],
    runner_affinity: affinity,
    runner_topology_spread_constraints: [spread],
    runner_priority_class_name: "high",
  });
  expect(problems).toEqual([]);
  expect(pod.metadata).toEqual({
    labels: { team: "", ...MANAGERS },
    annotations: { note: "a", [ACCOUNT_HASH_ANNOTATION]: expect.any(String) },
  });
  expect(pod.spec).toMatchObject({
    terminationGracePeriodSeconds: 0,
    imagePullSecrets: [{ name: "pull" }],
    securityContext: { fsGroup: 5, runAsUser: 999, runAsNonRoot: true },
    nodeSelector: { pool: "ci" },
    affinity,
    topologySpreadConstraints: [{ ...spread, labelSelector: { matchLabels: MANAGERS } }],
    priorityClassName: "high",
  });
  const [container] = pod.spec.containers;
  expect(container).toMatchObject({
    image: "runner:1",
    imagePullPolicy: "Always",
    securityContext: { readOnlyRootFilesystem: false, allowPrivilegeEscalation: false },
  });
  expect({ resources: container.resources, variable: container.env[1], tolerations: pod.spec.tolerations }).toEqual({
    resources: { limits: { cpu: "500m" } },
    variable: { name: "NODE", valueFrom: { fieldRef: { apiVersion: "v1", fieldPath: "spec.nodeName" } } },
    tolerations: [{ operator: "Exists" }],
  });
  expect(container.volumeMounts.filter(({ mountPath }) => mountPath === "/tmp")).toEqual([
    { name: "big", mountPath: "/tmp" },
  ]);
  expect(pod.spec.volumes.at(-1)).toEqual({ name: "big", emptyDir: { sizeLimit: "1Gi" } });
  expect(child("ServiceAccount").metadata.annotations).toMatchObject({ role: "cache" });
  expect({ replicas: child("Deployment").spec.replicas, budget: child("PodDisruptionBudget").spec }).toEqual({
    replicas: 2,
    budget: { maxUnavailable: 1, selector: { matchLabels: MANAGERS } },
  });
  expect(Object.keys(child("ConfigMap").data)).toEqual(["config.toml"]);
});

test("the pod is the same whatever the settings, token, CA and replicas, and never mounts the record", async () => {
  const { pod } = rendered({});
  const edits = {
    authentication: managedAuth(),
    concurrent: 9,
    runner_replicas: 3,
    caCertificate: { value: (await makeCertificate()).cert },
  };
  expect(rendered(edits).pod).toEqual(pod);
  expect(pod.spec.volumes[0].projected.sources[0].secret.items).toEqual([{ key: "config.toml", path: "config.toml" }]);
  expect(JSON.stringify(pod)).not.toContain("subPath");
});

test("asking for root or privilege drops the defaults that would forbid it", () => {
  const { spec } = rendered({ runner_security_context: { runAsUser: 0, privileged: true } }).pod;
  expect({
    runAsNonRoot: spec.securityContext.runAsNonRoot,
    allowPrivilegeEscalation: spec.containers[0].securityContext.allowPrivilegeEscalation,
  }).toEqual({ runAsNonRoot: undefined, allowPrivilegeEscalation: undefined });
});

test.for([
  [{ runner_env: [{ name: "A" }, { name: "A" }] }, "runner_env[1].name: is given twice"],
  [{ runner_env: [{ name: "LISTEN_ADDRESS", value: ":1" }] }, "runner_env[0].name: would move the port"],
  [{ runner_volumes: [{ name: "a" }] }, "runner_volumes[0]: give exactly one source"],
  [
    { runner_volume_mounts: [{ name: "runner-config", mountPath: "/a" }] },
    "runner_volume_mounts[0].name: must name one of",
  ],
  [
    { runner_resources: { requests: { memory: "1Gi" }, limits: { memory: "1G" } } },
    "runner_resources.requests.memory: must not be above",
  ],
  [
    { runner_security_context: { seccompProfile: { type: "runtime/default" } } },
    "runner_security_context.seccompProfile.type: must be one of",
  ],
  [
    { runner_security_context: { runAsUser: 0 }, runner_pod_security_context: { runAsNonRoot: true } },
    "runner_security_context: a container that must not be root",
  ],
  [
    {
      runner_volumes: [{ name: "a", emptyDir: {} }],
      runner_volume_mounts: [{ name: "a", mountPath: "/a", subPath: "../a" }],
    },
    "runner_volume_mounts[0].subPath",
  ],
  [
    {
      runner_topology_spread_constraints: [
        { maxSkew: 1, topologyKey: "a", whenUnsatisfiable: "ScheduleAnyway", minDomains: 2 },
      ],
    },
    "runner_topology_spread_constraints[0].minDomains",
  ],
  [{ runner_pod_labels: { a: "two words" } }, "runner_pod_labels.a: its value"],
  [
    { runner_tolerations: [{ key: "a", tolerationSeconds: 1 }] },
    "runner_tolerations[0].tolerationSeconds: needs the effect",
  ],
])("%j, which the API server would refuse unseen, is told in status", ([spec, message]) => {
  expect(rendered(spec).problems).toEqual([expect.stringContaining(`spec.${message}`)]);
});

test("an existing ServiceAccount is not bound for jobs elsewhere, and status says where the user must bind it", () => {
  const settings = { buildNamespaces: [{ name: "*", from: ["*"] }] };
  const { child, pod, warnings } = rendered(
    { runner_service_account: { name: "mine" }, executor_config: { namespace: "builds" } },
    { settings },
  );
  expect({
    account: child("ServiceAccount"),
    binding: child("RoleBinding"),
    runsAs: pod.spec.serviceAccountName,
  }).toEqual({ runsAs: "mine" });
  expect(warnings).toEqual([expect.stringMatching(/^BindingNeeded .*mine.*gitlab-runner-hooks-executor in builds/)]);
});

const TOKEN_PATH = "/var/run/secrets/kubernetes.io/serviceaccount";

function volumesAtTokenPath({ spec }) {
  const mounts = spec.containers[0].volumeMounts.filter(({ mountPath }) => mountPath === TOKEN_PATH);
  return spec.volumes.filter(({ name }) => mounts.some((mount) => mount.name === name));
}

test.for([0, 60, 3600, 21_000, 86_400, 2 ** 31 - 1])(
  "the API token has a drain time of %i s left when the kubelet is about to refresh it",
  (runner_drain_seconds) => {
    const [{ projected }] = volumesAtTokenPath(rendered({ runner_drain_seconds }).pod);
    const lifetime = projected.sources[0].serviceAccountToken.expirationSeconds;
    const oldest = Math.min(0.8 * lifetime, 24 * 3600);
    expect(lifetime - oldest).toBeGreaterThan(runner_drain_seconds);
    expect(lifetime).toBeGreaterThanOrEqual(600);
    expect(lifetime).toBeLessThanOrEqual(2 ** 32);
  },
);

test("a mount of the user's takes the API token's place, and a volume of its name does not", () => {
  const own = { name: "runner-api-token", emptyDir: {} };
  const mountedAt = (mountPath) =>
    rendered({ runner_volumes: [own], runner_volume_mounts: [{ name: own.name, mountPath }] }).pod;
  expect(volumesAtTokenPath(mountedAt(TOKEN_PATH))).toEqual([own]);
  expect(volumesAtTokenPath(mountedAt("/data"))).toEqual([
    { name: "runner-api-token-2", projected: expect.anything() },
  ]);
});

test("the administrator's image, tolerations and NetworkPolicy apply where the spec is silent", () => {
  const selector = { matchLabels: { role: "monitoring" } };
  const settings = {
    defaultRunnerImage: "mirror/runner",
    notReadyTolerationSeconds: 0,
    unreachableTolerationSeconds: 60,
    metricsNamespaces: [selector],
  };
  const own = { key: "node.kubernetes.io/unreachable", operator: "Exists" };
  const { pod, child } = rendered({ runner_tolerations: [own] }, { settings });
  expect(pod.spec.containers[0].image).toBe("mirror/runner");
  expect(pod.spec.tolerations).toEqual([
    own,
    { key: "node.kubernetes.io/not-ready", operator: "Exists", effect: "NoExecute", tolerationSeconds: 0 },
  ]);
  expect(child("NetworkPolicy").spec.ingress).toEqual([
    { from: [{ namespaceSelector: selector }], ports: [{ protocol: "TCP", port: 9090 }] },
  ]);
  expect(rendered({}, { settings: { metricsNamespaces: [] } }).child("NetworkPolicy").spec).toEqual({
    podSelector: { matchLabels: MANAGERS },
    policyTypes: ["Ingress"],
  });
  expect(rendered({}).child("NetworkPolicy")).toBeUndefined();
});

test("names of 253 characters give valid children that differ when only their ends do", () => {
  const childrenOf = (last) => rendered({}, { metadata: { name: `${"a.".repeat(126)}${last}` } }).children;
  const [first, second] = [childrenOf("x"), childrenOf("y")];
  expect(first).toHaveLength(5);
  for (const [index, { metadata }] of first.entries()) {
    expect(metadata.name).toMatch(DNS_SUBDOMAIN);
    expect(metadata.name).not.toBe(second[index].metadata.name);
    for (const value of Object.values(metadata.labels)) expect(value).toMatch(/^\w[\w.-]{0,61}\w$/);
  }
});

test("a 220 KB CA bundle fits, and a 270 KB one is refused", async () => {
  const { cert } = await makeCertificate();
  const withBundle = (bytes) =>
    rendered({ authentication: managedAuth(), caCertificate: { value: cert.repeat(Math.ceil(bytes / cert.length)) } });
  const { child } = withBundle(220 * 1024);
  expect(child("ConfigMap").data["ca.crt"].length).toBeGreaterThanOrEqual(220 * 1024);
  expect(withBundle(270 * 1024).problems).toEqual([expect.stringMatching(/^ChildTooLarge the ConfigMap/)]);
});

test("of a large bundle, the record keeps what is not a public root", async () => {
  const { cert } = await makeCertificate();
  const { child } = rendered({
    authentication: managedAuth(),
    caCertificate: { value: [...rootCertificates.slice(0, 50), cert].join("\n") },
  });
  expect(recordIn(child("Secret")).authorities).toEqual([{ url: "https://gitlab.com", pem: cert }]);
});

test("entries may be named after anything", () => {
  const names = ["a b", "a.b", "a/b", "__proto__", "constructor", "日本"];
  expect(
    rendered({ entries: names.map((name) => ({ name, authentication: ownAuth() })) }).config.runners.map(
      ({ name }) => name,
    ),
  ).toEqual(names);
});

test("the system id is the one that the Go operator gave this uid", () => {
  expect(systemId({ uid: "a65072c7-b270-4bc8-bd6d-b593987072d3" })).toBe("r_6ae6227a4e4b");
});

test.for([
  ["0.5", "500m"],
  ["1000m", "1"],
  ["1.5Gi", "1536Mi"],
  ["1000", "1k"],
  ["1e3", "1e3"],
  ["0.1m", "1m"],
  ["0.0", "0"],
  [2, "2"],
])("the quantity %j is stored as %j", ([given, stored]) =>
  expect(canonicalQuantity(parseQuantity(given), "milli")).toBe(stored),
);
