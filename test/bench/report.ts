import { spreadOf, verdictOf } from "./statistics.ts";
import { comparisons } from "./targets.ts";

const COLUMNS = {
  seconds: "Time, s",
  gitlabCalls: "GitLab calls",
  writes: "Kubernetes writes",
  hookCalls: "Hook calls",
  syncs: "Of them /sync",
  hookCpuMs: "Hook CPU, ms",
  controllerCpuMs: "Controller CPU, ms",
  longestCallSeconds: "Longest hook call, s",
  hookMiB: "Hook RSS, MiB",
  controllerMiB: "Controller RSS, MiB",
};

export const rounded = (value) => String(value >= 100 ? Math.round(value) : Number(value.toPrecision(3)));

function show(spread) {
  if (spread === undefined) return "";
  const [median, low, high] = [spread.median, spread.low, spread.high].map(rounded);
  return low === high ? median : `${median} (${low}–${high})`;
}

const table = (header, rows) =>
  [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

/** `samples` are { work, subject, figures }; `titles` has one for each work that was asked for. */
export function report(samples, titles, options) {
  const of = (work, subject, figure) => {
    const repeats = samples.filter((sample) => sample.work === work && sample.subject === subject);
    return spreadOf(repeats.flatMap(({ figures }) => figures[figure] ?? []));
  };
  const timed = Object.keys(titles).flatMap((work) =>
    options.subjects
      .filter((subject) => of(work, subject, "seconds"))
      .map((subject) => [titles[work], subject, ...Object.keys(COLUMNS).map((name) => show(of(work, subject, name)))]),
  );
  const verdicts = comparisons(of, options)
    .filter(({ work, spread, target }) => work in titles && (spread || target))
    .map(({ work, what, spread, target }) => [
      titles[work],
      what,
      show(spread),
      ...(target ? [`${target.is} ${target.bound}`, verdictOf(spread, target)] : ["", ""]),
    ]);
  const costs = [
    "Figures are medians, with the range over the repeats. Calls, writes and CPU are per runner, until the subject has settled. RSS is the peak. The controller is Metacontroller or the Go operator.",
    table(["Work", "Subject", ...Object.values(COLUMNS)], timed),
  ];
  return [
    ...(timed.length > 0 ? costs : []),
    table(["Work", "Figure", "Measured", "Target", "Verdict"], verdicts),
  ].join("\n\n");
}
