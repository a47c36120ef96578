import { describe, expect, test } from "vitest";
import { HOUR, MINUTE } from "../../lib/core/time.ts";
import { API_TOKEN, LOST } from "../fakes/gitlab/gitlab.ts";
import { GITLAB_URL, OTHER_GITLAB_URL, World } from "../fakes/world/world.ts";
import { base64, managedAuth, ownAuth } from "../helpers/manifests.ts";

const managed = (tag) => ({ authentication: managedAuth({ tag_list: [tag] }) });
const NOTHING_STORED = { failing: ["Secret", "status"] };
const touchSecret = (world) => world.store.change(world.child("Secret"), (secret) => secret);

/** Runner 1 works, and an edit is about to ask for runner 2. */
async function editedWorld(scopes = "api") {
  const world = new World();
  world.gitlab.accessTokens.get(API_TOKEN).scopes = scopes.split(" ");
  world.apply(managed("old"));
  await world.settle();
  world.edit(managed("new"));
  return world;
}

describe("what each scope buys", () => {
  test.for([
    ["create_runner", [2, 3], ["RunnerLeftBehind"]],
    ["create_runner manage_runner", [2, 3], ["RunnerLeftBehind"]],
    ["create_runner read_api", [2, 3], ["RunnerLeftBehind"]],
    ["create_runner manage_runner read_api", [2], []],
    ["api", [2], []],
  ])("after a lost create, with %s", async ([scopes, ids, warnings]) => {
    const world = await editedWorld(scopes);
    world.gitlab.failOnce("create", LOST);
    await world.pass(20 * MINUTE);
    expect({ ids: world.runnerIds, workingIds: world.workingIds, warnings: [...new Set(world.warnings)] }).toEqual({
      ids,
      workingIds: ids.slice(-1),
      warnings,
    });
  });

  test.for([
    ["create_runner", 3],
    ["create_runner read_api", 3],
    ["create_runner manage_runner", 2],
    ["create_runner manage_runner read_api", 2],
  ])("after a token is reset outside, with %s runner %i works", async ([scopes, id]) => {
    const world = await editedWorld(scopes);
    await world.settle();
    world.gitlab.issueToken(world.gitlab.runners.get(2));
    await world.pass(20 * MINUTE);
    expect(world.workingIds).toEqual([id]);
  });

  test("an unrecorded runner that may be seen but not deleted is given up once, however often it is found", async () => {
    const world = await editedWorld("create_runner read_api");
    world.gitlab.failOnce("create", LOST);
    await world.step();
    world.gitlab.fault = (operation) => (operation === "create" ? { status: 400 } : undefined);
    await world.pass(HOUR);
    const writes = world.metacontroller.writes.length;
    await world.pass(HOUR);
    expect({ warnings: world.warnings, newWrites: world.metacontroller.writes.slice(writes) }).toEqual({
      warnings: ["RunnerLeftBehind"],
      newWrites: [],
    });
  });
});

describe("a runner that only the entry state knows while the Secret changes", () => {
  async function worldWithUnstoredRunner(failing = NOTHING_STORED) {
    const world = await editedWorld();
    await world.step(failing);
    touchSecret(world);
    return world;
  }

  test.for([
    ["nothing names it", NOTHING_STORED],
    ["status names it, until an outage", { failing: ["Secret"] }],
  ])("is found after a restart when %s", async ([, failing]) => {
    const world = await worldWithUnstoredRunner(failing);
    await world.step(failing);
    world.restart();
    world.now += MINUTE;
    await world.step(failing);
    world.now += MINUTE;
    world.gitlab.failOnce("list", { status: 503 });
    await world.step();
    world.restart();
    await world.pass(5 * MINUTE);
    expect({ ids: world.runnerIds, workingIds: world.workingIds }).toEqual({ ids: [2], workingIds: [2] });
  });

  test.for([
    ["the entry stops being managed", { authentication: ownAuth() }],
    ["the URL changes", { gitlab_instance_url: OTHER_GITLAB_URL }],
  ])("is deleted although the reset of its token was lost and %s", async ([, edit]) => {
    const world = await worldWithUnstoredRunner();
    world.gitlab.failOnce("reset", LOST);
    await world.step(NOTHING_STORED);
    world.edit(edit);
    for (const _ of [1, 2]) {
      world.now += MINUTE;
      await world.step(NOTHING_STORED);
    }
    await world.pass(5 * MINUTE);
    expect({ resets: world.gitlab.count("reset"), ids: world.runnerIds }).toEqual({ resets: 1, ids: [] });
  });

  test("keeps the token that another replica has stored for it", async () => {
    const world = await editedWorld();
    world.metacontroller.catchUp();
    touchSecret(world);
    await world.step({ stale: ["Secret"], failing: ["status"] });
    await Object.assign(world, { serving: 1 }).step();
    await Object.assign(world, { serving: 0 }).step({ stale: ["Secret"] });
    expect(world.workingIds).toEqual([2]);
  });
});

test("a runner that was given up for want of its token is deleted once the record has the token", async () => {
  const world = await editedWorld("create_runner read_api");
  world.gitlab.failOnce("create", LOST);
  await world.pass(20 * MINUTE);
  const retiring = [{ entry: "build", id: 2, url: GITLAB_URL, token: world.gitlab.runners.get(2).token }];
  const record = base64(JSON.stringify({ ...world.record, retiring }));
  world.store.change(world.child("Secret"), (secret) => ({
    ...secret,
    data: { ...secret.data, "registrations.json": record },
  }));
  world.store.delete(world.parent, { finalizer: "foregroundDeletion" });
  await world.pass(MINUTE);
  expect(world.runnerIds).toEqual([]);
});

test("a runner that replaced a deleted one and was never stored is found at deletion, after a restart", async () => {
  const world = new World();
  world.apply(managed("old"));
  await world.settle();
  world.gitlab.runners.delete(1);
  while (world.runnerIds.length === 0) {
    world.now += 10 * MINUTE;
    await world.step(NOTHING_STORED);
  }
  world.restart();
  world.store.delete(world.parent);
  await world.pass(MINUTE);
  expect({ parent: world.parent, ids: world.runnerIds }).toEqual({ parent: undefined, ids: [] });
});
