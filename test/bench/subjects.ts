import { randomUUID } from "node:crypto";
import { startGoOperator } from "../helpers/cluster/go-operator.ts";
import {
  applyCrds,
  installManifests,
  metacontrollerLack,
  SERVICE_NAMESPACE,
  startMetacontroller,
} from "../helpers/cluster/install.ts";
import { eventually, freePort } from "../helpers/loopback.ts";
import { isOnPath } from "../helpers/processes.ts";
import { cannedReplies } from "./canned.ts";
import { BUILT_SERVICE, programPath, startProbedHook } from "./hook-process.ts";

// Of kube-controller-manager only the disruption controller runs. At 20 requests a second its garbage collector and
// its ReplicaSets would set the pace, and they would take CPU from the subject. So the bearer token is filled in here,
// no manager pod is made, and a deletion is over when the objects are gone, not when their children are collected.
async function install(cluster) {
  const data = { token: Buffer.from(randomUUID()).toString("base64") };
  const [installed] = await Promise.all([
    installManifests(cluster, { startControllerManager: false }),
    eventually("the token's Secret", () =>
      cluster.api.patch("Secret", SERVICE_NAMESPACE, "gitlab-runner-hooks-token", { data }),
    ),
  ]);
  return installed;
}

async function underMetacontroller(cluster, { metacontrollerFlag, profile }, hookCommand) {
  const installed = await install(cluster);
  const startHook = () => startProbedHook(cluster, installed, hookCommand());
  const hook = await startHook();
  const pprofAddress = profile && `127.0.0.1:${await freePort()}`;
  const args = [...metacontrollerFlag, ...(profile ? [`--pprof-address=${pprofAddress}`] : [])];
  const controller = await startMetacontroller(cluster, { args });
  return { hook, startHook, controller, pprofAddress, bearerToken: installed.token };
}

function startOurs(cluster, options) {
  const { profile, label, serviceArgs = [] } = options;
  let starts = 0;
  const profiling = () => [
    "--cpu-prof",
    `--cpu-prof-dir=${profile}`,
    `--cpu-prof-name=${label}${starts++ === 0 ? "" : "-restarted"}.cpuprofile`,
  ];
  return underMetacontroller(cluster, options, () => ({
    program: [...(profile ? profiling() : []), ...BUILT_SERVICE],
    args: serviceArgs,
  }));
}

const floor = (asksForRelated) => async (cluster, options) => {
  const canned = cluster.file("canned.json", await cannedReplies({ entries: options.entries, asksForRelated }));
  return underMetacontroller(cluster, options, () => ({
    program: [programPath("floor")],
    args: [`--canned=${canned}`],
  }));
};

async function startGo(cluster) {
  await applyCrds(cluster, "metacontroller/crds");
  return { controller: await startGoOperator(cluster) };
}

/** `lack` says why a subject cannot run here. `controller` is Metacontroller or the Go operator. */
export const SUBJECTS = {
  ours: { lack: metacontrollerLack, start: startOurs },
  floor: { lack: metacontrollerLack, start: floor(false) },
  go: { lack: () => (isOnPath("go-operator") ? undefined : "go-operator is not on PATH"), start: startGo },
  "floor-related": { lack: metacontrollerLack, start: floor(true) },
};
