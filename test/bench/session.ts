import { EventEmitter } from "node:events";
import { startGitLab } from "../fakes/gitlab/server.ts";
import { startControlPlane } from "../helpers/cluster/control-plane.ts";
import { eventually } from "../helpers/loopback.ts";
import { stopLater } from "./cleanup.ts";
import { watchFleet } from "./fleet.ts";
import { cpuMs } from "./machine.ts";
import { multiRunner, NAMESPACE, runners } from "./objects.ts";
import { SUBJECTS } from "./subjects.ts";

const QUIET_FOR_MS = 1000;
const IDLE_CPU_MS = 30;

async function startObservedGitLab() {
  const gitlab = Object.assign(await startGitLab(), { events: new EventEmitter() });
  stopLater(gitlab.close);
  const exchange = gitlab.exchange.bind(gitlab);
  gitlab.exchange = (request) => {
    const answer = exchange(request);
    gitlab.events.emit("call", gitlab.calls.at(-1));
    return answer;
  };
  return gitlab;
}

/**
 * Our deletions wait for the disruption controller. It runs for every subject, at its default rate limit, so that all
 * share the machine with it. It is up once it has counted a budget.
 */
async function startDisruptionController({ api, startControllerManager }) {
  startControllerManager({ controllers: "disruption" });
  const metadata = { name: "probe", namespace: NAMESPACE };
  await api.create({ apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata, spec: { minAvailable: 0 } });
  await eventually(
    "the disruption controller",
    async () => (await api.get("PodDisruptionBudget", NAMESPACE, metadata.name)).status.observedGeneration,
  );
  await api.delete("PodDisruptionBudget", NAMESPACE, metadata.name);
}

/** A fresh control plane and GitLab with one subject on it. The warm-up keeps a controller's start out of the times. */
export async function startSession(subjectName, options, { warmsUp = true } = {}) {
  const gitlab = await startObservedGitLab();
  const cluster = await startControlPlane();
  stopLater(cluster.stop);
  const [subject] = await Promise.all([
    SUBJECTS[subjectName].start(cluster, options),
    startDisruptionController(cluster),
  ]);
  const fleet = await watchFleet(cluster, gitlab, options.timeout);

  /** Waits for the syncs that trail the last timed event. */
  const settle = () => {
    let before = { cpu: Number.NEGATIVE_INFINITY };
    const isQuiet = () => {
      const now = { calls: gitlab.calls.length, cpu: cpuMs(subject.controller) };
      const isIdle = now.calls === before.calls && now.cpu - before.cpu <= IDLE_CPU_MS;
      before = now;
      return isIdle;
    };
    return eventually(`${subjectName} to settle`, isQuiet, { timeout: options.timeout, interval: QUIET_FOR_MS });
  };

  if (warmsUp) {
    const warmUp = [...runners(gitlab.url, 1, "warm"), multiRunner(gitlab.url, 1, "warm")];
    await fleet.create(warmUp);
    await settle();
    await fleet.remove(warmUp);
    await settle();
  }
  return { gitlab, cluster, fleet, settle, ...subject };
}
