// The jobs that failed through no fault of their script, from the managers' logs.

import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { groupBy, parseJson } from "../../core/json.ts";
import { age } from "../../core/time.ts";
import type { Cluster } from "../objects/cluster.ts";
import type { Reading } from "../objects/objects.ts";
import { type Finding, fault, note, unchecked } from "./findings.ts";
import type { Pod } from "./kinds.ts";
import type { ObjectState } from "./read-objects.ts";

const MOST_LOGS = 50;
const MOST_CAUSES = 3;
const LOG_FLAGS = ["--container=runner", "--since=1h", "--tail=5000", "--timestamps", "--request-timeout=20s"];
const TOO_MANY = `one run reads ${MOST_LOGS} logs at most; name this object`;
const SYSTEM_FAILURE =
  /Job failed( \(system failure\)|: prepare environment)|failure_reason\W+(image_pull|runner_(configuration|external))/;

/** A manager that cannot write to /tmp fails each job before it starts, and logs no "Job failed". */
const NO_TRACE = /create job trace: .*?(?="| \w+=|$)/;

/** The end of one job. */
interface Outcome {
  time: number;
  /** The start of the runner's token, which tells the entries apart. */
  runner: string | undefined;
  /** Only for a system failure. */
  cause: string | undefined;
}

export type Logs = Map<Pod, Reading<Outcome>>;

export async function readLogs(cluster: Cluster, states: ObjectState[]): Promise<Logs> {
  const started = states
    .flatMap(({ pods }) => pods.items)
    .filter(({ status }) => status.phase === "Running" && status.containerStatuses.length > 0);
  const read = async (pod: Pod, index: number): Promise<[Pod, Reading<Outcome>]> => {
    if (index >= MOST_LOGS) return [pod, { items: [], why: TOO_MANY }];
    const { name, namespace } = pod.metadata;
    const { output, error } = await cluster.send(["logs", `--namespace=${namespace}`, `pod/${name}`, ...LOG_FLAGS]);
    return [pod, { items: outcomesIn(output), why: error?.explain(`get pods/log in ${namespace}`) }];
  };
  return new Map(await Promise.all(started.map(read)));
}

function outcomesIn(log: string): Outcome[] {
  return log.split("\n").flatMap((stamped) => {
    const [, time = "", line = ""] = /^(\S+) (.*)/s.exec(stripVTControlCharacters(stamped)) ?? [];
    const message = messageOf(line);
    const [isEnd, failure] = /^Job (?:succeeded|failed[^:]*: (.*))/s.exec(message) ?? [];
    const unstarted = message.startsWith("Failed to process runner") ? NO_TRACE.exec(line)?.[0] : undefined;
    const cause = SYSTEM_FAILURE.test(line) ? failure : unstarted;
    // The fields follow the message, which may look like one.
    const runner = [...line.matchAll(/(?: runner=|"runner":)"?([\w-]+)/g)].at(-1)?.[1];
    return isEnd || unstarted ? { time: Date.parse(time), runner, cause } : [];
  });
}

/** In each `log_format`: json, text and runner. */
function messageOf(line: string): string {
  const quoted = /^(?:\{.*?"msg":|time=.*? msg=)("(?:[^"\\]|\\.)*")/.exec(line)?.[1];
  if (quoted !== undefined) return z.string().catch(quoted.slice(1, -1)).parse(parseJson(quoted));
  return line.replace(/^(ERROR|WARNING): /, "").replace(/ {2}\w+=.*/s, "");
}

/** A failure is a fault until a later job of the same runner gets as far as its script. */
export function checkLogs({ pods, config }: ObjectState, logs: Logs, now: number): Finding[] {
  const readings = pods.items.flatMap((pod) => logs.get(pod) ?? []);
  // Above `info` the log lacks the jobs that passed, so a failure cannot be told to be the latest.
  const isWhole = ["debug", "info"].includes(String(config?.globals.log_level ?? "info"));
  const why = isWhole ? readings.find((one) => one.why !== undefined)?.why : "its log_level leaves jobs out";
  const newestFirst = readings
    .flatMap(({ items }) => items)
    .toSorted((left, right) => left.time - right.time)
    .toReversed();
  const byRunner = [...groupBy(newestFirst, ({ runner }) => runner).values()];
  const latest = new Set(byRunner.map(([one]) => one));
  // Causes that differ only in a pod's name or a number are the same.
  const failures = groupBy(
    newestFirst.filter(({ cause }) => cause !== undefined),
    ({ cause }) => cause?.replace(/runner-[\w-]+|\d+/g, ""),
  );
  const findings = [...failures.values()].map((same) => {
    const jobs = same.length === 1 ? "a job" : `${same.length} jobs`;
    const message = `${jobs} failed outside the script, last ${age(same[0].time, now)} ago: ${same[0].cause}`;
    return isWhole && same.some((one) => latest.has(one))
      ? fault(
          "JobsFailing",
          message,
          "correct what the message names, wait until the object is Ready, and retry the job",
        )
      : note("JobsFailed", message);
  });
  return [
    ...findings.filter(({ level }, index) => level === "fault" || index < MOST_CAUSES),
    ...(why === undefined ? [] : [unchecked("Log", "the manager's log", why)]),
  ];
}
