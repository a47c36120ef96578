import { describe, expect, test } from "vitest";
import { writeMarker } from "../../lib/api/marker.ts";
import { HOUR, MINUTE } from "../../lib/core/time.ts";
import { API_TOKEN, CREATE_TOKEN, GROUP_ID, LOST, PROJECT_ID } from "../fakes/gitlab/gitlab.ts";
import { GITLAB_URL } from "../fakes/world/world.ts";
import { ClassWorld, teamSpec } from "../helpers/classes.ts";
import { fromSecret, managedAuth, ownAuth, parentWith, reasonOf, secretWith } from "../helpers/manifests.ts";
import { rendered } from "../helpers/offline.ts";

const TAKE_OVER = { take_over: fromSecret("by-hand"), update_strategy: "InPlace" };
const spec = (options = {}, token = API_TOKEN) => ({
  authentication: { ...managedAuth({ tag_list: ["new"], ...options }, token), ...TAKE_OVER },
});
const NOTHING_STORED = { failing: ["Secret", "status"] };

/** Runner 1 was made by hand, and its token is in the Secret `by-hand`. */
function worldWithRunner(fields = {}, tokenLifetime = undefined) {
  const world = new ClassWorld();
  world.gitlab.tokenLifetime = tokenLifetime;
  const runner = world.gitlab.addRunner({
    runner_type: "project_type",
    scopeId: PROJECT_ID,
    tag_list: ["old"],
    contacted: true,
    ...fields,
  });
  world.store.create(secretWith("by-hand", { token: runner.token }));
  return { world, runner, token: runner.token };
}

const stateOf = (world) => ({
  reason: world.reason,
  ids: world.runnerIds,
  token: world.tables[0]?.token,
  resets: world.gitlab.count("reset"),
  creates: world.gitlab.count("create"),
});
const takenOver = (token) => ({ reason: "Reconciled", ids: [1], token, resets: 0, creates: 0 });

async function pass(world, applied, time = HOUR) {
  world.apply(applied);
  await world.pass(time);
  return stateOf(world);
}

async function remove(world) {
  world.store.delete(world.parent);
  await world.pass(HOUR);
  expect(world.parent).toBeUndefined();
}

describe("a runner that is taken over", () => {
  test("keeps its id and token, gets the options and the marker, and is deleted with the object", async () => {
    const { world, runner, token } = worldWithRunner({ assignedTo: [8] });
    expect(await pass(world, spec(), 0)).toEqual(takenOver(token));
    expect({ ...runner, id: world.status.runner_id, warnings: world.warnings }).toMatchObject({
      id: 1,
      tag_list: ["new"],
      maintenance_note: writeMarker(world.parent.metadata.uid, "build", world.status.registration_hash),
      managers: new Set(),
      warnings: [],
    });
    await remove(world);
    expect(world.runnerIds).toEqual([]);
  });

  test("is rotated and healed like any other, although the field stays and its Secret goes", async () => {
    const { world, token } = worldWithRunner({}, 3 * HOUR);
    await pass(world, spec(), MINUTE);
    world.store.delete(world.store.get("Secret", "by-hand"));
    await world.pass(2.5 * HOUR);
    expect({ ...stateOf(world), working: world.workingIds }).toEqual({
      ...takenOver(expect.not.stringContaining(token)),
      resets: 1,
      working: [1],
    });
    world.gitlab.runners.delete(1);
    await world.pass(HOUR);
    expect({ reason: world.reason, working: world.workingIds }).toEqual({ reason: "Reconciled", working: [2] });
  });

  test("needs no call when the field is removed", async () => {
    const { world } = worldWithRunner();
    await pass(world, spec());
    const { take_over: _done, ...authentication } = spec().authentication;
    expect(await world.callsOf(() => world.apply({ authentication }))).toEqual([]);
  });

  test("may have been the entry's own, and may be handed back and taken again", async () => {
    const { world, token } = worldWithRunner();
    for (const applied of [{ authentication: ownAuth(token) }, spec(), { authentication: ownAuth(token) }, spec()])
      expect(await pass(world, applied)).toEqual(takenOver(token));
    expect(world.record).toMatchObject({ runners: [{ id: 1 }], retiring: [] });
    await remove(world);
    expect(world.runnerIds).toEqual([]);
  });

  test("may be a class's tenant's", async () => {
    const { world, token } = worldWithRunner({ runner_type: "group_type", scopeId: GROUP_ID });
    expect(await pass(world, teamSpec({ tag_list: [] }, { authentication: TAKE_OVER }))).toEqual(takenOver(token));
  });

  test.for([
    ["a lost reply", (world) => world.gitlab.failOnce("update", LOST), {}, false],
    ["a lost reply and a restart", (world) => world.gitlab.failOnce("update", LOST), {}, true],
    ["a Secret that is not written", () => {}, NOTHING_STORED, false],
    ["a Secret that is not written and a restart", () => {}, { failing: ["Secret"] }, true],
  ])("is not reset or replaced after %s", async ([_title, prepare, step, restarts]) => {
    const { world, token } = worldWithRunner();
    prepare(world);
    world.apply(spec());
    await world.step(step);
    if (restarts) world.restart();
    await world.pass(HOUR);
    expect(stateOf(world)).toEqual(takenOver(token));
  });

  test.for([false, true])("outlives a bad edit that comes before it is stored; restart: %s", async (restarts) => {
    const { world, token } = worldWithRunner();
    const entries = (fields) => ({
      entries: [
        { name: "taken", ...spec(), ...fields },
        { name: "own", authentication: ownAuth() },
      ],
    });
    world.apply(entries({}));
    await world.step({ failing: ["Secret"] });
    if (restarts) world.restart();
    await pass(world, entries({ limit: -1 }));
    expect(await pass(world, entries({}))).toEqual(takenOver(token));
  });
});

describe("before a take-over is stored, its runner outlives", () => {
  const entries = (options, fields) => ({
    entries: [
      { name: "taken", ...spec(options), ...fields },
      { name: "own", authentication: ownAuth() },
    ],
  });

  test.for([
    ["the Secret with its token", (world) => world.store.delete(world.store.get("Secret", "by-hand"))],
    ["an authentication that cannot be read", (world) => world.apply(entries({}, { authentication: {} }))],
  ])("%s", async ([_title, change]) => {
    const { world, runner, token } = worldWithRunner();
    world.apply(entries());
    await world.step({ failing: ["Secret"] });
    change(world);
    await world.pass(HOUR);
    expect(world.gitlab.runnerWithToken(token)).toBe(runner);
  });

  test("its token, a restart and an edit, and is recovered with the new options", async () => {
    const { world, runner } = worldWithRunner();
    world.apply(entries());
    await world.step(NOTHING_STORED);
    world.gitlab.issueToken(runner);
    world.restart();
    await pass(world, entries({ paused: true }), MINUTE);
    expect({ ...stateOf(world), paused: runner.paused }).toEqual({
      ...takenOver(runner.token),
      resets: 1,
      paused: true,
    });
  });
});

test("of two objects that name one runner at the same moment, one gets it", async () => {
  const { world, token } = worldWithRunner();
  const authentication = { ...spec().authentication, take_over: { value: token } };
  const sync = (name) =>
    world.call("/sync", { parent: parentWith({ gitlab_instance_url: GITLAB_URL, authentication }, { name }) });
  const replies = await Promise.all([sync("first"), sync("second")]);
  expect(replies.map(({ status }) => reasonOf(status)).sort()).toEqual(["Progressing", "TakeOverRefused"]);
});

test("an access token that may read the runner but not edit it verifies once, however often it is tried", async () => {
  const { world } = worldWithRunner();
  world.gitlab.accessTokens.get(API_TOKEN).scopes = ["create_runner", "read_api"];
  expect((await pass(world, spec())).reason).toBe("TakeOverRefused");
  expect(world.gitlab.count("verify")).toBe(1);
});

describe("when the record is lost", () => {
  test("a runner whose token has been renewed is recovered by its marker", async () => {
    const { world, runner } = worldWithRunner();
    world.apply(spec());
    await world.step(NOTHING_STORED);
    world.gitlab.issueToken(runner);
    world.restart();
    await world.pass(HOUR);
    expect(stateOf(world)).toEqual({ ...takenOver(runner.token), resets: 1 });
  });

  test.for(["by the guard", "in GitLab"])(
    "and the runner is deleted %s, the entry stalls until the field is removed",
    async (where) => {
      const { world } = worldWithRunner();
      await pass(world, spec());
      if (where === "in GitLab") world.gitlab.runners.delete(1);
      world.store.delete(world.child("Secret"));
      await world.pass(HOUR);
      expect({ ...stateOf(world), error: world.status.error }).toMatchObject({
        reason: "TakeOverRefused",
        ids: [],
        creates: 0,
        error: expect.stringContaining("remove take_over to get a new runner"),
      });
      expect(await pass(world, { authentication: managedAuth() })).toMatchObject({ reason: "Reconciled", ids: [2] });
    },
  );
});

describe("a runner that is refused", () => {
  const asTenant = (options) =>
    teamSpec({ runner_type: "project_type", project_path: "teams/ci/app", ...options }, { authentication: TAKE_OVER });

  test.for([
    [
      "in another project",
      { scopeId: 8 },
      spec(),
      "TakeOverRefused",
      "no runner 1 in the scope that create_options names",
    ],
    [
      "in a group with the project's id",
      { runner_type: "group_type" },
      spec(),
      "TakeOverRefused",
      "no runner 1 in the scope",
    ],
    ["of the instance", { runner_type: "instance_type" }, asTenant(), "TakeOverRefused", "no runner 1 in the scope"],
    [
      "with another's marker",
      { maintenance_note: `${writeMarker("other", "build", "0")}\nand a remark` },
      spec(),
      "TakeOverRefused",
      "has the marker of another object",
    ],
    [
      "shared into the class's grant",
      { scopeId: 50, assignedTo: [PROJECT_ID] },
      asTenant(),
      "NotGranted",
      "runner 1 lies outside the grant",
    ],
    [
      "that the access token may not edit",
      {},
      spec({}, CREATE_TOKEN),
      "TakeOverRefused",
      "needs the api or manage_runner scope",
    ],
  ])("%s is verified once and never touched again", async ([_title, fields, applied, reason, error]) => {
    const { world, runner, token } = worldWithRunner(fields);
    expect(await pass(world, applied)).toEqual({ reason, ids: [1], token: undefined, resets: 0, creates: 0 });
    expect(world.status.error).toContain(error);
    await remove(world);
    const writes = world.gitlab.calls
      .map(({ operation }) => operation)
      .filter((one) => !["read", "list", "lookUp", "accessToken"].includes(one));
    expect({ writes, runner: world.gitlab.runnerWithToken(token) }).toEqual({ writes: ["verify"], runner });
  });

  test.for([
    [{ value: "glrt-unknown" }, "TakeOverRefused", "GitLab rejects the token in take_over"],
    [
      fromSecret("absent", { optional: true }),
      "CredentialMissing",
      'spec.authentication.take_over: Secret "absent" is not in this namespace',
    ],
    [{ value: API_TOKEN }, "CredentialInvalid", "is an access token"],
  ])("with take_over %j nothing is created in its place", async ([take_over, reason, error]) => {
    const { world } = worldWithRunner();
    expect(await pass(world, { authentication: { ...spec().authentication, take_over } })).toMatchObject({
      reason,
      creates: 0,
    });
    expect({ error: world.status.error, isOneVerify: world.gitlab.count("verify") <= 1 }).toEqual({
      error: expect.stringContaining(error),
      isOneVerify: true,
    });
  });
});

test.for([
  [
    { authentication: { ...managedAuth(), take_over: { value: "glrt-a" } } },
    [],
    ["ReplacedOnEdit spec.authentication.take_over: the first edit"],
  ],
  [{ authentication: { ...ownAuth(), take_over: { value: "glrt-a" } } }, ["take_over goes with create_options"], []],
  [
    {
      concurrent: 3,
      entries: [
        { name: "a", authentication: ownAuth("glrt-a") },
        { name: "b", authentication: { ...spec().authentication, take_over: { value: "glrt-a" } } },
      ],
    },
    ['entry "b" cannot take over a runner that entry "a" names too'],
    [],
  ],
])("offline, %j", ([written, problems, warnings]) => {
  const containing = (texts) => texts.map((text) => expect.stringContaining(text));
  expect(rendered(written)).toMatchObject({ problems: containing(problems), warnings: containing(warnings) });
});
