import { EventEmitter } from "node:events";
import { startControlPlane } from "../support/cluster/control-plane.ts";
import { startGitLab } from "../support/gitlab/server.ts";
import { eventually } from "../support/loopback.ts";
import { stopLater } from "./cleanup.ts";
import { watchFleet } from "./fleet.ts";
import { cpuMs } from "./machine.ts";
import { multiRunner, runners } from "./objects.ts";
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

/** A fresh control plane and GitLab with one subject on it, warmed up so that no controller's start is timed. */
export async function startSession(subjectName, options) {
  const gitlab = await startObservedGitLab();
  const cluster = await startControlPlane();
  stopLater(cluster.stop);
  const subject = await SUBJECTS[subjectName].start(cluster, options);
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

  const warmUp = [...runners(gitlab.url, 1, "warm"), multiRunner(gitlab.url, 1, "warm")];
  await fleet.create(warmUp);
  await settle();
  await fleet.remove(warmUp);
  await settle();
  return { gitlab, cluster, fleet, settle, ...subject };
}
