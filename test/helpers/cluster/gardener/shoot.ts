import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { startKubelet } from "../../../fakes/kubelet.ts";
import { configIn } from "../../manifests.ts";
import { resourcePath } from "../api.ts";
import { CONTROLLERS } from "../control-plane.ts";

const KINDS = [
  ...["Namespace", "ClusterRole", "ClusterRoleBinding", "RoleBinding", "ServiceAccount", "Secret", "ConfigMap"],
  ...["Deployment", "ReplicaSet", "Job", "Pod", "PodDisruptionBudget", "NetworkPolicy"],
];

const isOfJob = (pod) => pod.metadata.ownerReferences?.[0].kind === "Job";

/** Makes a control plane a shoot, in which nothing is installed. Its manager's objects are all named `name`. */
export function openShoot(cluster, name) {
  const { api } = cluster;
  cluster.startControllerManager({ controllers: `${CONTROLLERS},job` });
  /** Without nodes no pod starts, and a busy manager does not end. */
  const state = { hasNodes: false, isBusy: false };
  Object.assign(startKubelet(cluster), {
    // job.ts runs those.
    mayStart: (pod) => state.hasNodes && !isOfJob(pod),
    mayEnd: (pod) => !state.isBusy || isOfJob(pod),
  });
  const child = (kind) => api.get(kind, "kube-system", name);
  return {
    ...cluster,
    state,
    child,
    config: async () => configIn(await child("Secret")),
    managerPods: async () => (await api.list("Pod", "kube-system")).filter((pod) => !isOfJob(pod)),
    jobs: () => api.list("Job", "kube-system"),
    /** The version of every object of the kinds that the extension could bring, by `Kind namespace/name`. */
    async inventory() {
      const lists = KINDS.map(async (kind) =>
        (await api.list(kind)).map(({ metadata }) => [
          `${kind} ${[metadata.namespace, metadata.name].filter(Boolean).join("/")}`,
          metadata.resourceVersion,
        ]),
      );
      return Object.fromEntries((await Promise.all(lists)).flat());
    },
    /** Sends a dry run as a ServiceAccount of kube-system. Unlike an access review, it meets RBAC's escalation check. */
    async allows(account, method, { kind, metadata, ...rest }) {
      const path = resourcePath(kind, metadata.namespace, method === "POST" ? undefined : metadata.name);
      const { statusCode, body } = await api.http(path, {
        method,
        headers: {
          "impersonate-user": `system:serviceaccount:kube-system:${account}`,
          "content-type": method === "PATCH" ? "application/apply-patch+yaml" : "application/json",
        },
        searchParams: { dryRun: "All", fieldManager: "test", ...(method === "PATCH" && { force: true }) },
        json: ["POST", "PATCH"].includes(method) ? { kind, metadata, ...rest } : undefined,
      });
      if (statusCode >= 300 && statusCode !== 403) throw new Error(body);
      return statusCode !== 403;
    },
    /** etcd's log has every version of every object, of whatever kind. */
    hasEverStored(text) {
      const log = join(dirname(cluster.kubeconfig), "etcd/member/wal");
      return readdirSync(log).some((file) => file.endsWith(".wal") && readFileSync(join(log, file)).includes(text));
    },
  };
}
