import { expect, test } from "vitest";
import { Postponement } from "../../hooks/postponement.ts";
import { MINUTE, SECOND } from "../../lib/core/time.ts";
import { worldWith } from "../fakes/world/world.ts";
import { ownAuth } from "../helpers/manifests.ts";

const setHistory = (world, revisionHistoryLimit) =>
  world.store.change(world.child("Deployment"), (stored) => ({
    ...stored,
    spec: { ...stored.spec, revisionHistoryLimit },
  }));

/** Edits the Deployment as a rival would, and returns the seconds for which the next sync is put off. */
async function editAndSync(world) {
  setHistory(world, 9);
  world.kubernetes.step();
  try {
    await world.step();
    return 0;
  } catch (error) {
    if (!(error instanceof Postponement)) throw error;
    return error.seconds;
  }
}

async function worldInConflict() {
  const world = await worldWith({ authentication: ownAuth() }, { syncPeriod: 1000 * MINUTE });
  for (let edit = 0; edit < 5; edit += 1) {
    expect(await editAndSync(world)).toBe(0);
    expect(world.warnings).toEqual([]);
  }
  // This sync tells of the conflict, which is never put off.
  await editAndSync(world);
  return world;
}

test("the pauses between writes that set a child back double, up to five minutes", async () => {
  const world = await worldInConflict();
  const pauses = [];
  for (let round = 0; round < 9; round += 1) {
    pauses.push(await editAndSync(world));
    world.now += pauses.at(-1) * SECOND;
    expect(await editAndSync(world)).toBe(0);
  }
  expect(pauses).toEqual([4, 8, 16, 32, 64, 128, 256, 300, 300]);
  expect(world.status).toMatchObject({
    ready: true,
    warnings: [{ message: expect.stringContaining("revisionHistoryLimit") }],
  });
});

test("an edit of the spec is not put off", async () => {
  const world = await worldInConflict();
  world.edit({ concurrent: 7 });
  expect(await editAndSync(world)).toBe(0);
  expect(world.child("ConfigMap").data["config.toml"]).toContain("concurrent = 7");
});

test("the warning ends ten minutes after the last such write", async () => {
  const world = await worldInConflict();
  setHistory(world, 2);
  await world.pass(9 * MINUTE);
  expect(world.warnings).toEqual(["ChildKeepsChanging"]);
  await world.pass(2 * MINUTE);
  expect(world.warnings).toEqual([]);
});

test("one edit counts once, however often the Deployment's status changes before it is undone", async () => {
  const world = await worldWith({ authentication: ownAuth() });
  setHistory(world, 9);
  for (let collisionCount = 0; collisionCount < 10; collisionCount += 1) {
    world.store.change(world.child("Deployment"), (stored) => ({
      ...stored,
      status: { ...stored.status, collisionCount },
    }));
    world.metacontroller.catchUp();
    await world.metacontroller.syncParents();
  }
  expect(world.warnings).toEqual([]);
});
