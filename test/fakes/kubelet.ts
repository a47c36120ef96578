import { setTimeout as sleep } from "node:timers/promises";
import { resourcePath } from "../helpers/cluster/api.ts";

/**
 * Plays scheduler and kubelet: pods become ready, and terminating ones go. A test overrides `mayStart` and
 * `mayEnd` to keep a pod pending or draining. It is stopped with the cluster.
 */
export function startKubelet(cluster) {
  const { api } = cluster;
  let isRunning = true;
  const kubelet = {
    mayStart: (_pod) => true,
    mayEnd: (_pod) => true,
    async stop() {
      isRunning = false;
    },
  };

  const tend = async (pod) => {
    const { name, namespace, deletionTimestamp } = pod.metadata;
    if (deletionTimestamp) {
      if (kubelet.mayEnd(pod)) await api.delete("Pod", namespace, name, { gracePeriodSeconds: 0 });
      return;
    }
    if (pod.status.phase === "Running" || !kubelet.mayStart(pod)) return;
    if (!pod.spec.nodeName) {
      const json = { apiVersion: "v1", kind: "Binding", metadata: { name }, target: { kind: "Node", name: "node" } };
      await api.send("POST", resourcePath("Pod", namespace, `${name}/binding`), { json });
    }
    const conditions = [{ type: "Ready", status: "True", lastTransitionTime: new Date().toISOString() }];
    await api.patch("Pod", namespace, `${name}/status`, { status: { phase: "Running", conditions } });
  };

  (async () => {
    while (isRunning) {
      // A pod may go, or the cluster stop, between the list and a write; the next round sorts that out.
      await Promise.allSettled((await api.list("Pod").catch(() => [])).map(tend));
      await sleep(200);
    }
  })();
  return cluster.own(kubelet);
}
