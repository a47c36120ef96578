import { eventually, freePort } from "../loopback.ts";
import { start } from "../processes.ts";

/** Starts the Go operator, which must be on PATH, as the user `controller`. The CRDs must be installed. */
export async function startGoOperator(cluster, { args = [] } = {}) {
  const health = `127.0.0.1:${await freePort()}`;
  const flags = [
    `--kubeconfig=${cluster.controllerKubeconfig}`,
    `--metrics-bind-address=127.0.0.1:${await freePort()}`,
    `--health-probe-bind-address=${health}`,
  ];
  const operator = cluster.own(start("go-operator", [...flags, ...args]));
  // Its probe answers before its caches are filled, so wait for the workers of both kinds as well.
  await eventually("the Go operator", async () => {
    const workers = operator.output().match(/Starting workers/g) ?? [];
    return workers.length >= 2 && (await fetch(`http://${health}/readyz`)).ok;
  }).catch((error) => {
    throw new Error(operator.output().slice(-2000), { cause: error });
  });
  return operator;
}
