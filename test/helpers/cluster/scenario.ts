import { startKubelet } from "../../fakes/kubelet.ts";
import { startControlPlane } from "./control-plane.ts";
import { installManifests, startHooks, startMetacontroller } from "./install.ts";
import { readManifests } from "./scenario-objects.ts";
import { openStage } from "./scenario-stage.ts";

/**
 * The whole product on loopback: the shipped manifests, the service and the real Metacontroller, which has only
 * the rights of metacontroller/narrow-role. `startService` may put something between the last two.
 */
export async function startScenario({ args = [], config = {}, startService = startHooks } = {}) {
  const cluster = await startControlPlane({ controllerIsAdmin: false });
  try {
    await bindNarrowRole(cluster.api);
    const installed = await installManifests(cluster);
    const flags = [`--config=${cluster.file("config.yaml", config)}`, ...args];
    const hooks = await restartable(() => startService(cluster, installed, { args: flags }));
    const metacontroller = await startMetacontroller(cluster);
    const stages = [];
    const stage = async (namespace, shared = {}) => {
      const opened = await openStage(cluster, namespace, shared);
      stages.push(opened);
      return opened;
    };
    return { cluster, hooks, metacontroller, bearerToken: installed.token, stage, stages, ...holdablePods(cluster) };
  } catch (error) {
    await cluster.stop();
    throw error;
  }
}

/** A service that comes back at the same address with nothing in memory. Its output is that of every run. */
async function restartable(start) {
  const runs = [await start()];
  return {
    url: runs[0].url,
    output: () => runs.map((run) => run.output()).join(""),
    async restart() {
      await runs.at(-1).stop();
      runs.push(await start());
    },
  };
}

/** Pods of a namespace in `pending` do not start, and those of one in `busy` do not end. */
function holdablePods(cluster) {
  const [pending, busy] = [new Set(), new Set()];
  Object.assign(startKubelet(cluster), {
    mayStart: (pod) => !pending.has(pod.metadata.namespace),
    mayEnd: (pod) => !busy.has(pod.metadata.namespace),
  });
  return { pending, busy };
}

async function bindNarrowRole(api) {
  const [role] = readManifests("narrow-role/cluster-role.yaml");
  await api.create(role);
  await api.create({
    apiVersion: role.apiVersion,
    kind: "ClusterRoleBinding",
    metadata: role.metadata,
    roleRef: { kind: role.kind, name: role.metadata.name },
    subjects: [{ kind: "User", name: "controller" }],
  });
}
