import { expect, test } from "vitest";
import { Run } from "./run.ts";
import { simulate } from "./simulate.ts";

test.for([
  { of: "runners", seed: 1, numRuns: 100 },
  { of: "runners", seed: 2, numRuns: 100 },
  { of: "extensions", seed: 1, numRuns: 50 },
])("$numRuns histories of $of from seed $seed keep the promises", async (batch) => {
  const { failed, errorInstance, counterexamplePath, numRuns } = await simulate({ ...batch, endOnFailure: true });
  const replay = `npm run simulate -- --of ${batch.of} --seed ${batch.seed} --path ${counterexamplePath}`;
  expect(failed, `${errorInstance}\nreplay: ${replay}`).toBe(false);
  expect(numRuns).toBe(batch.numRuns);
});

test("a runner that stays in config.toml for want of a successor gets its full wait once there is one", async () => {
  const sync = (delivery) => ({ type: "sync", replica: 0, stale: [], failing: [], delivery });
  const life = [
    sync("once"),
    { type: "edit object", what: "url" },
    sync("lost"),
    { type: "edit entry", entry: 0, what: "refused options" },
    sync("twice at once"),
    sync("lost"),
    { type: "wait", seconds: 5000 },
  ];
  const object = { kind: "Runner", scopes: ["api"], role: "owner", takeOver: "eligible", inPlace: true };
  const run = new Run({ ...object, replicas: 1, life, calm: true, deletion: "background", death: [] });
  expect(await run.play()).toEqual([]);
});
