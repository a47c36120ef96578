import { startKubelet } from "../../../fakes/kubelet.ts";
import { configIn } from "../../manifests.ts";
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
  const state = { hasNodes: true, isBusy: false };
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
    /** Every object of the kinds that the extension could bring, as `Kind namespace/name`. */
    async inventory() {
      const titles = KINDS.map(async (kind) =>
        (await api.list(kind)).map(
          ({ metadata }) => `${kind} ${[metadata.namespace, metadata.name].filter(Boolean).join("/")}`,
        ),
      );
      return (await Promise.all(titles)).flat();
    },
  };
}
