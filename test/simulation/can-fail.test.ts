import { expect, test } from "vitest";
import { simulate } from "./simulate.ts";

test("without the marker the simulation of extensions fails", async () => {
  const batch = { of: "extensions", without: "marker", seed: 1, numRuns: 300, endOnFailure: true };
  expect((await simulate(batch)).errorInstance?.message).toMatch(/^promise 1: .*(more than one runner|outlives)/);
});

test.for([
  ["record", "promise 4: the writes never end"],
  ["marker", "promise 1: an entry has more than one runner"],
  ["memo", "promise 1: a runner outlives its object"],
  ["marker-check", "the class's token wrote to a runner without this object's marker"],
  ["scope-check", "outside the grant"],
])("without the %s the simulation fails, and the failure replays", async ([without, check]) => {
  const first = await simulate({ without, only: check, seed: 1, numRuns: 300, endOnFailure: true });
  expect(first.errorInstance?.message).toContain(check);
  const replay = await simulate({ without, seed: 1, path: first.counterexamplePath, numRuns: 1, endOnFailure: true });
  expect(replay.errorInstance?.message).toBe(first.errorInstance.message);
});
