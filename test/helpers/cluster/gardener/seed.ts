import { applyCrds } from "../install.ts";
import { runMetacontroller, runService, startServiceProxy } from "../release.ts";
import { createNamespace } from "../scenario-objects.ts";

export const EXTENSION_NAMESPACE = "extension-gitlab-runner-x7k2p";
export const METACONTROLLER_USER = `system:serviceaccount:${EXTENSION_NAMESPACE}:gitlab-runner-hooks-metacontroller`;

/** No controller for workloads: the test runs the chart's pods itself. */
const CONTROLLERS = "garbagecollector,namespace,serviceaccount,serviceaccount-token";

/** Makes a control plane a seed. It applies the objects that the chart rendered, and runs their two pods. */
export async function openSeed(cluster, rendered) {
  const isCrd = ({ kind }) => kind === "CustomResourceDefinition";
  const listOf = (name, items) => cluster.file(name, { apiVersion: "v1", kind: "List", items });
  await applyCrds(cluster, listOf("crds.json", rendered.filter(isCrd)), process.env.GARDENER_CRDS);
  cluster.startControllerManager({ controllers: CONTROLLERS });
  await createNamespace(cluster.api, EXTENSION_NAMESPACE);
  await cluster.kubectl([
    "apply",
    "-f",
    listOf(
      "chart.json",
      rendered.filter((one) => !isCrd(one)),
    ),
  ]);

  const runs = [await runService(cluster, EXTENSION_NAMESPACE)];
  const proxy = await startServiceProxy(cluster, EXTENSION_NAMESPACE, () => runs.at(-1));
  return {
    ...cluster,
    metacontroller: await runMetacontroller(cluster, EXTENSION_NAMESPACE, proxy),
    serviceOutput: () => runs.map((run) => run.output()).join(""),
    async restartService() {
      await runs.at(-1).stop();
      runs.push(await runService(cluster, EXTENSION_NAMESPACE));
    },
  };
}
