import { ratioOf } from "./statistics.ts";

const atMost = (bound) => ({ is: "at most", bound });
const atLeast = (bound) => ({ is: "at least", bound });
const always = (target) => ({ ...target, always: true });

/** The verdict table's rows. `of(work, subject, figure)` gives a spread; a row without a target only informs. */
export function comparisons(of, { runners, subjects }) {
  const times = (work, top, bottom, target) => ({
    work,
    what: `time, ${top} / ${bottom}`,
    spread: ratioOf(of(work, top, "seconds"), of(work, bottom, "seconds")),
    target,
  });
  const ours = (work, figure, what, target) => ({ work, what, spread: of(work, "ours", figure), target });
  const growth = (figure, what) => ({
    work: "large",
    what: `${what} per Runner / the same at ${runners}`,
    spread: ratioOf(of("large", "ours", figure), of("create", "ours", figure)),
    target: atMost(1.5),
  });
  const toFloor = (work, target) => times(work, "ours", "floor", target);
  const hookCpu = (work) => ours(work, "hookCpuMs", "hook CPU per Runner, ms", atMost(15));
  const toGo = (work, bound) => [times(work, "go", "ours", atLeast(bound)), times(work, "go", "floor")];
  const newRunnerCalls = (work) => ours(work, "gitlabCalls", "GitLab calls per new runner", always(atMost(3)));
  const jobCosts = (subject) => {
    const [update, before, after] = ["updateMs", "beforeMs", "afterMs"].map((figure) => of("jobs", subject, figure));
    return [
      { work: "jobs", what: `${subject}: controller CPU per update of another Deployment, ms`, spread: update },
      { work: "jobs", what: `${subject}: controller CPU per job before a deletion, ms`, spread: before },
      { work: "jobs", what: `${subject}: the same after it, ms`, spread: after },
      {
        work: "jobs",
        what: `${subject}: after / before`,
        spread: ratioOf(after, before),
        target: subject === "ours" ? atMost(1.4) : undefined,
      },
    ];
  };
  return [
    toFloor("create", atMost(1.3)),
    ...toGo("create", 10),
    hookCpu("create"),
    newRunnerCalls("create"),
    toFloor("delete"),
    ...toGo("delete", 5),
    {
      work: "class",
      what: "time, class / plain",
      spread: ratioOf(of("class", "ours", "seconds"), of("create", "ours", "seconds")),
      target: atMost(1.3),
    },
    ours("class", "lookups", "lookups of the group, in all"),
    ours("class", "editSeconds", "edit of concurrent: time until every config.toml has it, s"),
    ours("class", "editRestarts", "edit of concurrent: managers restarted", always(atMost(0))),
    ours("class", "editCalls", "edit of concurrent: GitLab calls", always(atMost(0))),
    ours("class", "accessTokenCalls", "looks at the class's token, in all", always(atMost(1))),
    toFloor("instant"),
    ...toGo("instant", 2),
    newRunnerCalls("instant"),
    toFloor("multi"),
    ...toGo("multi", 5),
    ours("multi", "longestCallSeconds", "longest hook call, s", always(atMost(8))),
    newRunnerCalls("multi"),
    toFloor("large", atMost(1.5)),
    times("large", "ours", "floor-related"),
    times("large", "floor-related", "floor"),
    hookCpu("large"),
    growth("hookCpuMs", "hook CPU"),
    growth("gitlabCalls", "GitLab calls"),
    ours("large", "hookMiB", "hook peak RSS, MiB", always({ is: "under", bound: 150 })),
    newRunnerCalls("large"),
    ...subjects.flatMap(jobCosts),
    ours("rest", "writesAtRest", "Kubernetes writes", always(atMost(0))),
    ours("rest", "restartEvents", "apart from those, writes of Events during the restart"),
    // Silence would meet every other target here. A few checks fall at the run's edges or into the restart.
    ours("rest", "checkedShare", "share of the runners that were checked", always(atLeast(0.9))),
    ours("rest", "accessTokenCalls", "looks at the access token; the restart allows one", always(atMost(1))),
    ours("rest", "callsPerPeriod", "GitLab calls per entry and period"),
    ours("rest", "callsAfterRestart", "GitLab calls after the restart, in all"),
    ours("rest", "surplusCalls", "GitLab calls beyond the promise", always(atMost(0))),
    // Three times an even share: checks placed at random bunch up to about twice that share.
    ours("rest", "busiestTenth", "most calls in a tenth of the period", always(atMost(Math.ceil((runners * 3) / 10)))),
    ours("sync", "requestKiB", "request, KiB"),
    ours("sync", "requestMs", "ours, ms"),
    { work: "sync", what: "echo, ms", spread: of("sync", "echo", "requestMs") },
    {
      work: "sync",
      what: "time, ours / echo",
      spread: ratioOf(of("sync", "ours", "requestMs"), of("sync", "echo", "requestMs")),
      target: atMost(3),
    },
    ours("commands", "diffSeconds", "diff of an edit to all of them, s", { is: "under", bound: 10 }),
    ours("commands", "doctorSeconds", "doctor -A with GitLab at 0 ms, s", { is: "under", bound: 10 }),
    ours("commands", "distantDoctorSeconds", "doctor -A with GitLab at 150 ms, s"),
    ours("startup", "listeningSeconds", "time until it listens, s"),
    ours("first-job", "takenSeconds", "from kubectl apply until the manager takes the job, s"),
    ours("first-job", "scriptSeconds", "from kubectl apply until the job's script starts, s"),
  ];
}
