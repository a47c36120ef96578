import { dirname } from "node:path";
import { eventually, freePort } from "../../loopback.ts";
import { start } from "../../processes.ts";
import { makeCertificate } from "../../scratch.ts";

/** gardenlet lets it apply namespaced objects in these namespaces of a shoot, and in no other. */
const TARGET_NAMESPACES = ["kube-system", "kubernetes-dashboard", "kube-node-lease"];

/** Starts the gardener-resource-manager of the shoot whose namespace in the seed is `namespace`. */
export async function startResourceManager(seed, shoot, namespace) {
  const { cert, key } = await makeCertificate();
  seed.file("tls.key", key);
  const serverCertDir = dirname(seed.file("tls.crt", cert));
  const address = async () => ({ bindAddress: "127.0.0.1", port: await freePort() });
  const healthProbes = await address();
  const config = seed.file("resource-manager.json", {
    apiVersion: "resourcemanager.config.gardener.cloud/v1alpha1",
    kind: "ResourceManagerConfiguration",
    sourceClientConnection: { namespaces: [namespace] },
    targetClientConnection: { namespaces: TARGET_NAMESPACES },
    leaderElection: { leaderElect: false },
    server: { healthProbes, metrics: await address(), webhooks: { ...(await address()), tls: { serverCertDir } } },
    // As gardenlet sets it. Each round then sends every object again.
    controllers: { managedResources: { alwaysUpdate: true } },
  });
  const env = { KUBECONFIG: seed.kubeconfig, SOURCE_KUBECONFIG: seed.kubeconfig, TARGET_KUBECONFIG: shoot.kubeconfig };
  const program = seed.own(start("gardener-resource-manager", [`--config=${config}`], { env }));
  const isReady = async () => (await fetch(`http://127.0.0.1:${healthProbes.port}/readyz`)).ok;
  await eventually("gardener-resource-manager", isReady).catch((error) => {
    throw new Error(program.output().slice(-2000), { cause: error });
  });
  return program;
}
