import { existsSync } from "node:fs";
import { parseAllDocuments } from "yaml";
import { eventually, freePort } from "../loopback.ts";
import { isOnPath, start, startService } from "../processes.ts";
import { readManifests } from "./scenario-objects.ts";

const SERVICE_HOST = "gitlab-runner-hooks.gitlab-runner-hooks.svc:8080";
export const SERVICE_NAMESPACE = "gitlab-runner-hooks";

/** Why the tests that need the real Metacontroller cannot run, or undefined if they can. */
export function metacontrollerLack() {
  if (!isOnPath("metacontroller")) return "metacontroller is not on PATH";
  if (!existsSync(process.env.METACONTROLLER_CRDS ?? ""))
    return "METACONTROLLER_CRDS does not name Metacontroller's CRD file";
  return undefined;
}

export async function applyCrds(cluster, ...paths) {
  await cluster.kubectl(["apply", ...paths.flatMap((path) => ["-f", path])]);
  await eventually("the CRDs", () => cluster.kubectl(["wait", "--for=condition=Established", "crd", "--all"]));
}

/**
 * Applies the shipped kustomization with the hooks' address changed to loopback and the service's Deployment
 * left out, and starts kube-controller-manager, which fills in the bearer token.
 */
export async function installManifests(cluster, { startControllerManager = true } = {}) {
  await applyCrds(cluster, process.env.METACONTROLLER_CRDS, "metacontroller/crds");
  if (startControllerManager) cluster.startControllerManager();
  const port = await freePort();
  const rendered = (await cluster.kubectl(["kustomize", "metacontroller"])).replaceAll(
    SERVICE_HOST,
    `127.0.0.1:${port}`,
  );
  const items = parseAllDocuments(rendered)
    .map((document) => document.toJS())
    .filter(({ kind }) => kind !== "Deployment");
  await cluster.kubectl(["apply", "-f", "-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));
  const encoded = await eventually(
    "the bearer token",
    async () => (await cluster.api.get("Secret", SERVICE_NAMESPACE, "gitlab-runner-hooks-token")).data?.token,
  );
  const token = Buffer.from(encoded, "base64").toString();
  return { port, token, tokenFile: cluster.file("hook-token", token) };
}

/** Starts the service where the installed controllers expect it. */
export async function startHooks(cluster, { port, tokenFile }, { args = [], ...options } = {}) {
  return cluster.own(await startService({ port, args: [`--token-file=${tokenFile}`, ...args], ...options }));
}

const [{ commandArgs: TUNED }] = readManifests("tuning/helm-values.yaml");

/** Starts Metacontroller, by default with the shipped flags. */
export async function startMetacontroller(cluster, options = {}) {
  const { commandArgs = TUNED, args = [], kubeconfig = cluster.controllerKubeconfig, env } = options;
  const health = `127.0.0.1:${await freePort()}`;
  const flags = [
    ...commandArgs.filter((flag) => !flag.startsWith("--health-probe-bind-address")),
    `--kubeconfig=${kubeconfig}`,
    `--metrics-address=127.0.0.1:${await freePort()}`,
    `--health-probe-bind-address=${health}`,
    ...args,
  ];
  const metacontroller = cluster.own(start("metacontroller", flags, { env }));
  await eventually("Metacontroller", async () => (await fetch(`http://${health}/readyz`)).ok);
  return metacontroller;
}
