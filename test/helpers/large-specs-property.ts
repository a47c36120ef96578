// A program, so that test/hooks/limits.test.ts can run it with a small heap.
import assert from "node:assert/strict";
import fc from "fast-check";
import { GITLAB_URL, World } from "../fakes/world/world.ts";
import { ENTRY_SHAPES, largeSpec, SHARED_SHAPES } from "./large-specs.ts";
import { parentWith } from "./manifests.ts";

/** etcd stores no larger object. */
const MOST_BYTES = 1.5 * 1024 * 1024;
const SIZES = fc.tuple(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 0, max: 4 })).map(([a, b]) => a * 10 ** b);
const reasons = new Set();

for (const [index, shape] of Object.keys({ ...ENTRY_SHAPES, ...SHARED_SHAPES }).entries()) {
  const isAnswered = async (n, wanted) => {
    const fitting = Math.floor(MOST_BYTES / JSON.stringify(largeSpec(shape, n, 1)).length);
    const spec = largeSpec(shape, n, Math.max(1, Math.min(wanted, fitting)));
    const parent = parentWith({ gitlab_instance_url: GITLAB_URL, ...spec });
    const world = new World();
    const { status } = await world.call("/sync", { parent });
    reasons.add(status.conditions[0].reason);
    assert.ok(JSON.stringify(status).length < 100_000, `${shape}: the status is too large to store`);
    const metadata = { ...parent.metadata, deletionTimestamp: "2027-01-01T00:00:00Z" };
    assert.equal((await world.call("/finalize", { parent: { ...parent, metadata } })).finalized, true, shape);
  };
  await fc.assert(fc.asyncProperty(SIZES, fc.constantFrom(1, 10, 100), isAnswered), {
    seed: index,
    numRuns: 3,
    endOnFailure: true,
  });
}
console.log(JSON.stringify([...reasons].sort()));
