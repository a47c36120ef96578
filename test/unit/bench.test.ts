import { describe, expect, it } from "vitest";
import { plan } from "../bench/plan.ts";
import { report } from "../bench/report.ts";
import { mostWithin, ratioOf, spreadOf, surplusCalls, verdictOf } from "../bench/statistics.ts";

describe("the benchmark's statistics", () => {
  it.each([
    [[7], { median: 7, low: 7, high: 7 }],
    [[100, 9, 20], { median: 20, low: 9, high: 100 }],
    [[4, 1, 2, 10], { median: 3, low: 1, high: 10 }],
    [[], undefined],
  ])("give %j its median and range", (values, spread) => {
    expect(spreadOf(values)).toEqual(spread);
  });

  it.each([
    [[30, 40, 60], [4, 5, 6], { median: 8, low: 5, high: 15 }],
    [[], [1], undefined],
    [[1], [], undefined],
    [[1], [0, 1], undefined],
  ])("give %j over %j the widest spread, or no ratio at all", (top, bottom, ratio) => {
    expect(ratioOf(spreadOf(top), spreadOf(bottom))).toEqual(ratio);
  });

  it.each([
    [[1, 1.3], { is: "at most", bound: 1.3 }, "met"],
    [[1.4, 1.5], { is: "at most", bound: 1.3 }, "missed"],
    [[8, 9], { is: "at least", bound: 8 }, "met"],
    [[7, 8.5, 9], { is: "at least", bound: 8 }, "met, within the spread"],
    [[7, 7.5, 9], { is: "at least", bound: 8 }, "missed, within the spread"],
    [[150], { is: "under", bound: 150 }, "missed"],
    [[1, 1, 9], { is: "at most", bound: 8, always: true }, "missed"],
    [[], { is: "at most", bound: 8 }, "not measured"],
  ])("judge %j against %j as %s", (values, target, verdict) => {
    expect(verdictOf(spreadOf(values), target)).toBe(verdict);
  });

  it.each([
    [[], 0],
    [[0, 10, 20], 1],
    [[0, 18, 19, 21, 22, 40], 4],
  ])("find the busiest window of 10 in %j, also across a round boundary", (times, most) => {
    expect(mostWithin(times, 10)).toBe(most);
  });

  const call = (operation, seconds, token = undefined) => ({ operation, at: seconds * 1000, token });
  it.each([
    ["a check of each runner", [call("verify", 0, "a"), call("verify", 1, "b")], 0],
    ["a check that a rounded resync brings a second early", [call("verify", 0, "a"), call("verify", 599, "a")], 0],
    ["a second check in a period", [call("verify", 0, "a"), call("verify", 1, "b"), call("verify", 300, "a")], 1],
    ["a second look at the access token", [call("accessToken", 0), call("accessToken", 700)], 1],
    ["any other call", [call("list", 0), call("create", 1)], 2],
  ])("count the surplus at rest in %s", (_, calls, surplus) => {
    expect(surplusCalls(calls, 600_000)).toBe(surplus);
  });
});

describe("the benchmark's report", () => {
  const options = { runners: 100, subjects: ["ours", "floor", "go"] };
  const repeats = (work, subject, figure, values) =>
    values.map((value) => ({ work, subject, figures: { [figure]: value } }));
  const samples = [
    ...repeats("create", "ours", "seconds", [5, 4, 6]),
    ...repeats("create", "floor", "seconds", [2, 2, 2]),
    ...repeats("create", "ours", "hookCpuMs", [10]),
    ...repeats("large", "ours", "hookCpuMs", [12]),
    ...repeats("class", "ours", "seconds", [6]),
    ...repeats("class", "ours", "editRestarts", [0, 0, 1]),
    ...repeats("class", "ours", "editCalls", [0]),
    ...repeats("class", "ours", "accessTokenCalls", [100]),
    ...repeats("delete", "ours", "seconds", [2]),
    ...repeats("delete", "go", "seconds", [17]),
    ...repeats("jobs", "ours", "beforeMs", [10]),
    ...repeats("jobs", "ours", "afterMs", [35]),
    ...repeats("jobs", "go", "beforeMs", [1.5]),
    ...repeats("rest", "ours", "writesAtRest", [0]),
    ...repeats("rest", "ours", "checkedShare", [0.5]),
  ];
  const text = report(samples, { create: "C", class: "K", delete: "D", large: "L", jobs: "J", rest: "R" }, options);

  it.each([
    ["a time with its range", "| C | ours | 5 (4–6) |"],
    ["a miss against the floor", "| C | time, ours / floor | 2.5 (2–3) | at most 1.3 | missed |"],
    ["no figure for a missing subject", "| C | time, go / ours |  | at least 10 | not measured |"],
    [
      "a class against plain Runners",
      "| K | time, class / plain | 1.2 (1–1.5) | at most 1.3 | met, within the spread |",
    ],
    ["one restart in any repeat", "| K | edit of concurrent: managers restarted | 0 (0–1) | at most 0 | missed |"],
    ["a class edit that spares GitLab", "| K | edit of concurrent: GitLab calls | 0 | at most 0 | met |"],
    ["a look at the token per tenant", "| K | looks at the class's token, in all | 100 | at most 1 | missed |"],
    ["a lead over the Go operator", "| D | time, go / ours | 8.5 | at least 5 | met |"],
    ["growth with the fleet", "| L | hook CPU per Runner / the same at 100 | 1.2 | at most 1.5 | met |"],
    [
      "a rest in which the checks stopped",
      "| R | share of the runners that were checked | 0.5 | at least 0.9 | missed |",
    ],
    ["jobs that cost more after a deletion", "| J | ours: after / before | 3.5 | at most 1.4 | missed |"],
    ["what a job costs the Go operator", "| J | go: controller CPU per job before a deletion, ms | 1.5 |"],
    ["zero as a measurement", "| R | Kubernetes writes | 0 | at most 0 | met |"],
  ])("shows %s", (_, row) => {
    expect(text).toContain(row);
  });

  it("leaves out the works that were not asked for", () => {
    expect(report(samples, { rest: "R" }, options)).not.toMatch(/time,/i);
  });
});

it("starts each repeat with another subject, and leaves the Go operator out of the large fleet", () => {
  const runs = plan({ only: ["large"], repeats: 2 }, ["ours", "floor", "go"]);
  expect(runs.map(({ label }) => label)).toEqual(["large-ours-1", "large-floor-1", "large-floor-2", "large-ours-2"]);
});

it.each([
  [["ours"], ["create-ours-1", "class-ours-1", "class-ours-2", "create-ours-2"]],
  [["go"], ["create-go-1", "create-go-2"]],
])("lets the class take turns with the plain Runners, and only as ours, given %j", (subjects, labels) => {
  expect(plan({ only: ["create", "class"], repeats: 2 }, subjects).map(({ label }) => label)).toEqual(labels);
});
