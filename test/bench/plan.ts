import { editClass, installClass } from "./class.ts";
import { commands, namespaceCount } from "./commands.ts";
import { firstJob } from "./first-job.ts";
import { jobEvents } from "./jobs.ts";
import { classRunners, multiRunner, runners } from "./objects.ts";
import { provision } from "./provisioning.ts";
import { rest } from "./rest.ts";
import { settledSync, startUp } from "./service.ts";

const LATENCY = 150;

/** Who runs each work that has a comparison. The Go operator would take several minutes for each repeat of `large`. */
const SUBJECTS_OF = {
  create: ["ours", "floor", "go"],
  class: ["ours"],
  instant: ["ours", "floor", "go"],
  multi: ["ours", "floor", "go"],
  large: ["ours", "floor", "floor-related"],
  jobs: ["ours", "go"],
};

export const TITLES = {
  create: (options) => `${options.runners} Runners, GitLab at ${LATENCY} ms`,
  delete: (options) => `Deleting ${options.runners} Runners, ${LATENCY} ms`,
  class: (options) => `${options.runners} Runners of one class, GitLab at ${LATENCY} ms`,
  instant: (options) => `${options.runners} Runners, GitLab at 0 ms`,
  multi: (options) => `One MultiRunner of ${options.entries} entries, ${LATENCY} ms`,
  large: (options) => `${options.large} Runners in one group, ${LATENCY} ms`,
  jobs: (options) => `CI jobs and updates of other Deployments beside ${options.beside} Runners`,
  rest: (options) => `${options.runners} Runners at rest for ${options.rest / 1000} s`,
  commands: (options) => `diff and doctor for ${options.fleet} Runners in ${namespaceCount(options.fleet)} namespaces`,
  sync: () => "One settled sync over HTTP",
  startup: () => "Start-up",
  "first-job": () => `A new Runner's first job on a real node, GitLab at ${LATENCY} ms`,
};

const rotated = (items, steps) => items.map((_, index) => items[(index + steps) % items.length]);

/**
 * The runs, in order, as { label, run(options, record) }. Subjects take turns within a repeat, each time with
 * another one first, so that a machine that slows down does so for all. The class takes its turns among those of
 * create, which it is compared with. The rest is one run: it counts, and has no timing to average.
 */
export function plan(options, subjects) {
  const wants = (work) => options.only.includes(work);
  const fleetOf = (count) => (url) => runners(url, count);
  const plain = { work: "create", latency: LATENCY, objectsAt: fleetOf(options.runners), thenDelete: wants("delete") };
  const ofClass = {
    work: "class",
    latency: LATENCY,
    objectsAt: (url) => classRunners(url, options.runners),
    before: installClass,
    after: editClass,
  };
  const provisionings = [
    { work: "instant", latency: 0, objectsAt: fleetOf(options.runners) },
    { work: "multi", latency: LATENCY, objectsAt: (url) => [multiRunner(url, options.entries)] },
    { work: "large", latency: LATENCY, objectsAt: fleetOf(options.large) },
  ].filter(({ work }) => wants(work));
  const repeats = Array.from({ length: options.repeats }, (_, index) => index + 1);
  const inTurns = (players) =>
    repeats.flatMap((repeat) =>
      rotated(
        players.filter(({ work, subject }) => SUBJECTS_OF[work].includes(subject)),
        repeat - 1,
      ).map(({ work, subject, run }) => ({
        label: `${work}-${subject}-${repeat}`,
        run: (settings, record) => run(subject, settings, record),
      })),
    );
  const playersOf = (one) =>
    subjects.map((subject) => ({
      work: one.work,
      subject,
      run: (_, settings, record) => provision({ ...one, subject }, settings, record),
    }));
  const turns = [
    [...(wants("create") || wants("delete") ? playersOf(plain) : []), ...(wants("class") ? playersOf(ofClass) : [])],
    ...provisionings.map(playersOf),
    wants("jobs") ? subjects.map((subject) => ({ work: "jobs", subject, run: jobEvents })) : [],
  ].flatMap(inTurns);
  const oursAlone = [
    ...repeats.map((repeat) => ({ work: "startup", label: `startup-${repeat}`, run: (_, record) => startUp(record) })),
    { work: "sync", label: "sync", run: settledSync },
    { work: "commands", label: "commands", run: (settings, record) => commands(settings, record, LATENCY) },
    { work: "first-job", label: "first-job", run: (settings, record) => firstJob(settings, record, LATENCY) },
    { work: "rest", label: "rest", run: rest },
  ];
  return [...turns, ...oursAlone.filter(({ work }) => wants(work) && subjects.includes("ours"))];
}
