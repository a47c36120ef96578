import { jobEvents } from "./jobs.ts";
import { multiRunner, runners } from "./objects.ts";
import { provision } from "./provisioning.ts";
import { rest } from "./rest.ts";
import { settledSync, startUp } from "./service.ts";

const LATENCY = 150;

/** No target names this pairing, and each repeat of it would take several minutes. */
export const LEFT_OUT = { work: "large", subject: "go" };

export const TITLES = {
  create: (options) => `${options.runners} Runners, GitLab at ${LATENCY} ms`,
  delete: (options) => `Deleting ${options.runners} Runners, ${LATENCY} ms`,
  instant: (options) => `${options.runners} Runners, GitLab at 0 ms`,
  multi: (options) => `One MultiRunner of ${options.entries} entries, ${LATENCY} ms`,
  large: (options) => `${options.large} Runners in one group, ${LATENCY} ms`,
  jobs: (options) => `Pod and Secret events of CI jobs beside ${options.beside} Runners`,
  rest: (options) => `${options.runners} Runners at rest for ${options.rest / 1000} s`,
  sync: () => "One settled sync over HTTP",
  startup: () => "Start-up",
};

const rotated = (items, steps) => items.map((_, index) => items[(index + steps) % items.length]);

/**
 * The runs, in order, as { label, run(options, record) }. Subjects take turns within a repeat, each time with
 * another one first, so that a machine that slows down does so for all. The rest is one run: it counts, and has no
 * timing to average.
 */
export function plan(options, subjects) {
  const wants = (work) => options.only.includes(work);
  const fleetOf = (count) => (url) => runners(url, count);
  const provisionings = [
    { work: "create", latency: LATENCY, objectsAt: fleetOf(options.runners), thenDelete: wants("delete") },
    { work: "instant", latency: 0, objectsAt: fleetOf(options.runners) },
    { work: "multi", latency: LATENCY, objectsAt: (url) => [multiRunner(url, options.entries)] },
    { work: "large", latency: LATENCY, objectsAt: fleetOf(options.large) },
  ].filter(({ work, thenDelete }) => wants(work) || thenDelete);
  const repeats = Array.from({ length: options.repeats }, (_, index) => index + 1);
  const inTurns = (work, run) =>
    repeats.flatMap((repeat) =>
      rotated(subjects, repeat - 1)
        .filter((subject) => work !== LEFT_OUT.work || subject !== LEFT_OUT.subject)
        .map((subject) => ({
          label: `${work}-${subject}-${repeat}`,
          run: (settings, record) => run(subject, settings, record),
        })),
    );
  const turns = [
    ...provisionings.flatMap((one) =>
      inTurns(one.work, (subject, settings, record) => provision({ ...one, subject }, settings, record)),
    ),
    ...(wants("jobs") ? inTurns("jobs", jobEvents) : []),
  ];
  const oursAlone = [
    ...repeats.map((repeat) => ({ work: "startup", label: `startup-${repeat}`, run: (_, record) => startUp(record) })),
    { work: "sync", label: "sync", run: settledSync },
    { work: "rest", label: "rest", run: rest },
  ];
  return [...turns, ...oursAlone.filter(({ work }) => wants(work) && subjects.includes("ours"))];
}
