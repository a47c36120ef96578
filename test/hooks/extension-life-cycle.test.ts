import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../lib/core/time.ts";
import { Landscape, landscapeWith } from "../fakes/gardener/landscape.ts";
import { API_TOKEN, CREATE_TOKEN } from "../fakes/gitlab/gitlab.ts";
import { goDown, kindsIn, managed, writesTo } from "../helpers/extension.ts";
import { ownAuth } from "../helpers/manifests.ts";

describe("while the shoot is hibernated", () => {
  test("an edit succeeds once it is stored, tokens are renewed, and the shoot gets both when it wakes up", async () => {
    const world = new Landscape();
    world.gitlab.tokenLifetime = 2 * HOUR;
    world.apply(managed());
    await world.settle();
    world.shoot.hibernated = true;
    world.edit({ limit: 1 });
    await world.pass(DAY / 4);
    expect(world).toMatchObject({ notReady: undefined, health: "True Hibernated" });
    expect({ verified: world.gitlab.count("verify"), limit: world.tables[0].limit }).toEqual({
      verified: 0,
      limit: undefined,
    });
    world.reconcile({ hibernated: false });
    await world.settle();
    expect(world).toMatchObject({ notReady: undefined, workingIds: [1], tables: [{ limit: 1 }] });
  });

  test("a removal deregisters at once and only once, and the shoot is cleaned when it wakes up", async () => {
    const world = await landscapeWith(managed());
    world.prepare({ hibernated: true });
    world.remove();
    await world.settle();
    const calls = world.gitlab.calls.length;
    world.restart();
    await world.pass(DAY);
    expect(world).toMatchObject({
      runnerIds: [],
      lastOperation: "Delete Processing",
      gitlab: { calls: { length: calls } },
    });
    world.prepare({ hibernated: false });
    await world.settle();
    expect({ extension: world.extension, left: kindsIn(world) }).toEqual({ extension: undefined, left: ["Namespace"] });
  });

  test("a removal after a migration cleans the shoot too, although this seed has never applied anything", async () => {
    const world = await landscapeWith(managed());
    world.reconcile({ hibernated: true });
    await world.migrate();
    world.remove();
    await world.settle();
    expect(world.runnerIds).toEqual([]);
    world.prepare({ hibernated: false, operation: "Reconcile" });
    await world.pass(MINUTE);
    expect({ extension: world.extension, kinds: kindsIn(world) }).toEqual({
      extension: undefined,
      kinds: ["Namespace"],
    });
  });
});

describe("a deletion", () => {
  /** The shoot moves while it is hibernated, so the new seed has applied nothing when the shoot begins to refuse. */
  async function removedAfterMigration(refusal) {
    const world = await landscapeWith(managed());
    world.reconcile({ hibernated: true });
    await world.migrate();
    world.seed.resourceManager.refusal = refusal;
    world.prepare({ hibernated: false, operation: "Reconcile" });
    world.remove();
    return world;
  }

  test("lets jobs finish with their rights, deregisters, and leaves only the jobs' namespace", async () => {
    const world = await landscapeWith({ ...managed(), runner_replicas: 2 });
    world.startJob(20 * MINUTE);
    world.remove();
    await world.pass(19 * MINUTE);
    expect(world).toMatchObject({ runnerIds: [1], lastOperation: "Delete Processing", reason: "Draining" });
    expect(kindsIn(world)).toEqual(expect.arrayContaining(["Pod", "ServiceAccount", "ClusterRole", "Secret"]));
    await world.pass(2 * MINUTE);
    expect({ extension: world.extension, ids: world.runnerIds, left: kindsIn(world) }).toEqual({
      extension: undefined,
      ids: [],
      left: ["Namespace"],
    });
  });

  test("counts the drain time from when the manager is told to stop", async () => {
    const world = await landscapeWith({ ...managed(), runner_drain_seconds: 600 });
    world.seed.resourceManager.isRunning = false;
    world.remove();
    await world.pass(HOUR);
    world.startJob(9 * MINUTE);
    world.seed.resourceManager.isRunning = true;
    await world.pass(8 * MINUTE);
    expect(world.runnerIds).toEqual([1]);
    await world.pass(2 * MINUTE);
    expect(world.runnerIds).toEqual([]);
  });

  test.for([
    ["from the start", 0],
    ["since an edit", HOUR + MINUTE],
  ])("ends although the shoot has refused the objects %s", async ([, wait]) => {
    const world = wait ? await landscapeWith(managed()) : new Landscape();
    world.seed.resourceManager.refusal = "denied";
    world.apply({ ...managed(), limit: 1 });
    await world.settle();
    world.remove();
    await world.pass(wait + MINUTE);
    expect(world).toMatchObject({ extension: undefined, runnerIds: [] });
  });

  test("after a migration says so while the shoot refuses the objects, and then removes them", async () => {
    const world = await removedAfterMigration("denied by policy.example.com");
    await world.pass(MINUTE);
    expect(world.extension.status.lastError.description).toContain("policy.example.com");
    world.seed.resourceManager.refusal = undefined;
    await world.pass(MINUTE);
    expect({ ids: world.runnerIds, kinds: kindsIn(world) }).toEqual({ ids: [], kinds: ["Namespace"] });
  });

  test("after a migration deregisters in the end, if the shoot never takes the objects", async () => {
    const world = await removedAfterMigration("denied");
    await world.pass(20 * MINUTE);
    expect(world).toMatchObject({ extension: undefined, runnerIds: [] });
  });

  test("and adding the extension again gives one new runner", async () => {
    const world = await landscapeWith(managed());
    world.remove();
    await world.settle();
    world.reconcile();
    await world.settle();
    expect(world).toMatchObject({ runnerIds: [2], workingIds: [2], lastOperation: "Create Succeeded" });
  });

  test("of the Shoot stops the manager first, and does not wait for it", async () => {
    const world = await landscapeWith(managed());
    world.startJob(50 * MINUTE);
    world.prepare({ operation: "Delete", deletedAt: world.now });
    await world.settle();
    expect(world.child("Deployment").metadata.deletionTimestamp).toBeDefined();
    expect(world.runnerIds).toEqual([1]);
    world.remove();
    await world.settle();
    expect(world.runnerIds).toEqual([]);
  });

  test("by force ends within gardenlet's five minutes, with GitLab and the shoot both away", async () => {
    const world = await landscapeWith(managed());
    goDown(world);
    world.prepare({ operation: "Delete", deletedAt: world.now, forced: true });
    world.seed.resourceManager.isRunning = false;
    world.remove();
    await world.pass(2 * MINUTE);
    expect(world.lastOperation).toBe("Delete Error");
    await world.pass(3 * MINUTE - SECOND);
    expect(world.extension).toBeUndefined();
    expect(world.logs.join()).toContain("left behind");
  });

  test("that a migration meets goes on, since the next seed will not know of it", async () => {
    const world = await landscapeWith(managed());
    world.startJob(MINUTE);
    world.remove();
    await world.settle();
    world.prepare({ operation: "Migrate" });
    world.seed.gardenlet.ask("migrate");
    await world.pass(2 * MINUTE);
    expect(world).toMatchObject({ extension: undefined, runnerIds: [] });
  });
});

describe("a migration", () => {
  test.for([API_TOKEN, CREATE_TOKEN])("keeps the runner, its token and the manager, twice over (%s)", async (token) => {
    const world = new Landscape();
    world.shoot.secrets = { access: { token } };
    world.apply(managed());
    await world.settle();
    const before = { tables: world.tables, writes: writesTo(world).length, objects: world.store.list() };
    for (const _ of [1, 2]) {
      await world.migrate();
      expect(world).toMatchObject({ notReady: undefined, lastOperation: "Restore Succeeded", warnings: [] });
    }
    expect({ tables: world.tables, writes: writesTo(world).length, objects: world.store.list() }).toEqual(before);
  });

  test("changes no token once the Shoot is on its way", async () => {
    const world = new Landscape();
    world.gitlab.tokenLifetime = 2 * HOUR;
    world.apply(managed());
    await world.settle();
    world.prepare({ operation: "Migrate" });
    await world.pass(100 * MINUTE);
    expect(world.gitlab.count("reset")).toBe(0);
  });

  test("waits for a saved bundle that is not there yet, and registers nothing", async () => {
    const world = await landscapeWith(managed());
    let saved = [];
    await world.migrate((state) => {
      saved = state.objects;
      return { ...state, objects: [] };
    });
    await world.pass(HOUR);
    expect(world).toMatchObject({ lastOperation: "Restore Processing", runnerIds: [1], workingIds: [1] });
    world.seed.store.create(saved[0]);
    await world.settle();
    expect(world).toMatchObject({ notReady: undefined, runnerIds: [1], workingIds: [1] });
  });

  test("from an empty state finds the runner that has been in contact", async () => {
    const world = await landscapeWith(managed());
    await world.pass(HOUR);
    await world.migrate(() => ({ objects: [] }));
    expect(world).toMatchObject({ notReady: undefined, runnerIds: [1], workingIds: [1] });
  });

  test("from a stale state ends with one runner", async () => {
    const world = await landscapeWith(managed());
    const stale = world.seed.gardenlet.saveState();
    world.edit(managed({ locked: true }));
    await world.pass(HOUR);
    await world.migrate(() => stale);
    await world.pass(HOUR);
    expect(world).toMatchObject({ notReady: undefined, runnerIds: [2], workingIds: [2] });
  });

  test("of a bring-your-own runner needs no call", async () => {
    const world = await landscapeWith({ authentication: ownAuth() });
    await world.migrate();
    expect(world).toMatchObject({ notReady: undefined, gitlab: { calls: [] }, kubernetes: { podsStarted: 1 } });
  });
});
