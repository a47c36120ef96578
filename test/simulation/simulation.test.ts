import { expect, test } from "vitest";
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
