import { expect, test } from "vitest";
import { simulate } from "./simulate.ts";

test.for([1, 2])("a hundred histories of seed %i keep the promises", async (seed) => {
  const { failed, errorInstance, counterexamplePath, numRuns } = await simulate({
    seed,
    numRuns: 100,
    endOnFailure: true,
  });
  expect(failed, `${errorInstance}\nreplay: npm run simulate -- --seed ${seed} --path ${counterexamplePath}`).toBe(
    false,
  );
  expect(numRuns).toBe(100);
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
