import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../lib/core/time.ts";
import { API_TOKEN, CREATE_TOKEN, LOST } from "../fakes/gitlab/gitlab.ts";
import { OTHER_GITLAB_URL, World, worldWith } from "../fakes/world/world.ts";
import { base64, fromSecret, managedAuth, ownAuth, secretWith } from "../helpers/manifests.ts";

const managed = (options = {}, token = undefined) => ({ authentication: managedAuth(options, token) });
const contentOf = (world) => world.store.list().filter(({ kind }) => !kind.endsWith("Runner"));

describe("creating", () => {
  test.for([
    ["the reply is lost", () => {}],
    ["the service is killed", (world) => world.restart()],
  ])("leaves one runner when %s, and none after deletion", async ([, mishap]) => {
    const world = new World();
    world.gitlab.failOnce("create", LOST, () => mishap(world));
    world.apply(managed());
    await world.pass(2 * MINUTE);
    expect({ reason: world.reason, ids: world.runnerIds, workingIds: world.workingIds }).toEqual({
      reason: "Reconciled",
      ids: [1],
      workingIds: [1],
    });
    world.store.delete(world.parent);
    await world.settle();
    expect(world.runnerIds).toEqual([]);
  });

  test("leaves nothing when the reply is lost, the service restarts and the object is deleted", async () => {
    const world = new World();
    world.gitlab.failOnce("create", LOST, () => world.restart());
    world.apply(managed());
    await world.step();
    world.store.delete(world.parent);
    await world.settle();
    expect({ creates: world.gitlab.count("create"), ids: world.runnerIds }).toEqual({ creates: 1, ids: [] });
  });

  test("finds a lost runner although the edit that asked for it was undone during a restart", async () => {
    const world = await worldWith(managed());
    world.gitlab.failOnce("create", LOST, () => world.restart());
    world.edit(managed({ tag_list: ["new"] }));
    await world.step();
    expect(world.runnerIds).toEqual([1, 2]);
    world.edit(managed());
    await world.settle();
    expect(world.runnerIds).toEqual([1]);
  });

  test("does not verify a runner before it is stored, which would hide it from the search", async () => {
    const world = await worldWith(managed());
    world.now += HOUR;
    world.edit(managed({ tag_list: ["new"] }));
    await world.step({ failing: ["Secret", "status"] });
    world.restart();
    await world.pass(3 * MINUTE);
    expect({ ids: world.runnerIds, workingIds: world.workingIds }).toEqual({ ids: [2], workingIds: [2] });
  });

  test("takes no firewall's page for GitLab's refusal to list", async () => {
    const world = new World();
    world.gitlab.failOnce("create", LOST, () => {
      world.restart();
      world.gitlab.failOnce("list", { status: 403, text: "<html>blocked</html>" });
    });
    world.apply(managed());
    await world.pass(MINUTE);
    expect({ ids: world.runnerIds, workingIds: world.workingIds }).toEqual({ ids: [1], workingIds: [1] });
  });

  test("with create_runner alone, backs off steeply and says that a runner may be left behind", async () => {
    const world = new World();
    world.gitlab.fault = (operation) => (operation === "create" ? LOST : undefined);
    world.apply(managed({}, CREATE_TOKEN));
    await world.pass(HOUR);
    expect({ reason: world.reason, warnings: world.warnings, runners: world.runnerIds.length }).toEqual({
      reason: "CreateUnconfirmed",
      warnings: ["RunnerLeftBehind"],
      runners: 4,
    });
  });

  test("makes one runner under a full Secret quota, and points to the Events", async () => {
    const world = new World();
    world.store.isSecretQuotaFull = true;
    world.apply(managed({}, CREATE_TOKEN));
    await world.pass(HOUR);
    expect({ reason: world.reason, ids: world.runnerIds }).toEqual({ reason: "ChildNotApplied", ids: [1] });
    expect(world.status.error).toMatch(/Secret gitlab-runner-build .*Events/);
    world.store.isSecretQuotaFull = false;
    await world.settle();
    expect(world.workingIds).toEqual([1]);
  });

  test("on two replicas at once ends in one runner", async () => {
    const world = new World();
    world.deliver = async (path, request) => {
      const replies = [0, 1].map((index) => Object.assign(world, { serving: index }).call(path, request));
      return (await Promise.all(replies))[0];
    };
    world.apply(managed());
    await world.step();
    expect(world.runnerIds).toEqual([1, 2]);
    world.deliver = (path, request) => Object.assign(world, { serving: 1 }).call(path, request);
    await world.pass(3 * MINUTE);
    expect({ ids: world.runnerIds, workingIds: world.workingIds }).toEqual({ ids: [1], workingIds: [1] });
  });

  test("never touches a runner that only copies our description, or has a marker above its last line", async () => {
    const world = new World();
    const { uid } = world.apply(managed()).metadata;
    const maintenance_note = `gitlab-runner-hooks/1 uid=${uid} entry=build hash=0\nsomeone else's`;
    const { token } = world.gitlab.addRunner({
      description: "ci/build",
      runner_type: "project_type",
      scopeId: 7,
      maintenance_note,
    });
    await world.settle();
    world.store.delete(world.parent);
    await world.settle();
    expect({ ids: world.runnerIds, token: world.gitlab.runners.get(1).token }).toEqual({ ids: [1], token });
  });
});

describe("what works keeps running", () => {
  test.for([
    [
      "GitLab refuses the options",
      managed({ maximum_timeout: 60 }),
      "GitLabRefused",
      "needs to be at least 10 minutes",
    ],
    ["the access token is wrong", managed({ paused: true }, "glpat-standin-wrong"), "AccessTokenRejected", "401"],
    ["the access token is missing", managed({ paused: true }, fromSecret("gone")), "CredentialMissing", '"gone"'],
    ["the CA is missing", { caCertificate: { configMapKeyRef: { name: "gone" } } }, "CredentialMissing", '"gone"'],
    ["a value would fail every job", { executor_config: { pull_policy: ["Always"] } }, "InvalidSpec", "pull_policy[0]"],
    ["a type is wrong", { concurrent: "many" }, "InvalidSpec", "spec.concurrent"],
    ["the URL has a query", { gitlab_instance_url: "http://127.0.0.1:1?a" }, "InvalidSpec", "query"],
    [
      "the namespace is not allowed",
      { executor_config: { namespace: "kube-system" } },
      "NamespaceNotAllowed",
      "kube-system",
    ],
    [
      "a child would be too large",
      { ...managed({ paused: true }), pre_build_script: "x".repeat(200_000) },
      "ChildTooLarge",
      "256 KiB",
    ],
  ])("when %s", async ([, edit, reason, cause]) => {
    const world = await worldWith(managed());
    const before = contentOf(world);
    world.edit(edit);
    await world.pass(HOUR);
    expect(world.status.conditions[1]).toMatchObject({
      type: "Stalled",
      reason,
      message: expect.stringContaining(cause),
    });
    expect({ content: contentOf(world), ids: world.runnerIds, statusId: world.status.runner_id }).toEqual({
      content: before,
      ids: [1],
      statusId: 1,
    });
  });

  test("when one entry is bad, while the others take their edits", async () => {
    const entries = (cpu_limit, image) => [
      { name: "a", ...managed(), executor_config: { cpu_limit } },
      { name: "b", authentication: ownAuth(), executor_config: { image } },
    ];
    const world = await worldWith({ entries: entries("1", "old") });
    world.edit({ entries: entries("one", "new") });
    await world.settle();
    expect(world.tables.map(({ kubernetes }) => kubernetes.cpu_limit ?? kubernetes.image)).toEqual(["1", "new"]);
    expect(world.status.error).toContain("spec.entries[0].executor_config.cpu_limit");
  });

  test("when the only entry is renamed during an outage", async () => {
    const world = await worldWith({ entries: [{ name: "old", ...managed() }] });
    world.gitlab.fault = () => ({ status: 502 });
    world.edit({ entries: [{ name: "new", ...managed() }] });
    await world.pass(HOUR);
    expect({ reason: world.reason, workingIds: world.workingIds }).toEqual({
      reason: "GitLabUnavailable",
      workingIds: [1],
    });
    world.gitlab.fault = () => undefined;
    await world.pass(10 * MINUTE);
    expect({ ids: world.runnerIds, workingIds: world.workingIds }).toEqual({ ids: [2], workingIds: [2] });
  });

  test.for([{ status: 500 }, { status: 429 }, { status: 403, text: "<html>blocked</html>" }, { drop: true }])(
    "when the check meets %o, which is no rejection of the token",
    async (fault) => {
      const world = await worldWith(managed());
      const before = contentOf(world);
      world.gitlab.fault = (operation) => (operation === "verify" ? fault : undefined);
      await world.pass(HOUR);
      expect({ content: contentOf(world), workingIds: world.workingIds, ready: world.status.ready }).toEqual({
        content: before,
        workingIds: [1],
        ready: false,
      });
    },
  );

  test("when the record is of a newer format", async () => {
    const world = await worldWith(managed());
    world.store.change(world.child("Secret"), (secret) => ({
      ...secret,
      data: { ...secret.data, "registrations.json": base64('{"version":2}') },
    }));
    const [before, calls] = [contentOf(world), world.gitlab.calls.length];
    await world.pass(HOUR);
    expect({ reason: world.reason, content: contentOf(world), calls: world.gitlab.calls.length }).toEqual({
      reason: "RecordUnreadable",
      content: before,
      calls,
    });
  });

  test("and an edit that needs no GitLab call goes through without the access token", async () => {
    const world = new World();
    const secret = world.store.create(secretWith("access", { token: API_TOKEN }));
    world.apply(managed({}, fromSecret("access")));
    await world.settle();
    world.store.delete(secret);
    world.edit({ limit: 1 });
    await world.settle();
    expect({ reason: world.reason, limit: world.tables[0].limit }).toEqual({ reason: "CredentialMissing", limit: 1 });
  });
});

test("Retry-After is honoured", async () => {
  const world = new World();
  world.gitlab.failOnce("list", { status: 429, headers: { "retry-after": "90" } });
  world.apply(managed());
  await world.settle();
  const calls = world.gitlab.calls.length;
  await world.pass(89 * SECOND);
  expect(world.gitlab.calls.length).toBe(calls);
  await world.pass(2 * SECOND);
  expect(world.reason).toBe("Reconciled");
});

test("one access token's long rate limit holds up no other", async () => {
  const world = new World();
  world.gitlab.failOnce("accessToken", { status: 429, headers: { "retry-after": "1800" } });
  world.apply({
    entries: [
      { name: "limited", ...managed() },
      { name: "other", ...managed({}, CREATE_TOKEN) },
    ],
  });
  for (const wait of [0, 29 * MINUTE]) {
    await world.pass(wait);
    expect(Object.keys(world.status.runner_ids)).toEqual(["other"]);
  }
  await world.pass(2 * MINUTE);
  expect(world.reason).toBe("Reconciled");
});

test("one failed call does not end a deletion whose time ran out while the service was away", async () => {
  const world = await worldWith(managed({}, CREATE_TOKEN));
  world.store.delete(world.parent, { finalizer: "foregroundDeletion" });
  world.kubernetes.step();
  world.now += 2 * HOUR;
  world.restart();
  world.gitlab.failOnce("deleteByToken", { status: 502 });
  await world.step();
  await world.pass(MINUTE);
  expect({ parent: world.parent, ids: world.runnerIds }).toEqual({ parent: undefined, ids: [] });
});

test("runners of the same id at two GitLabs each leave their own trace", async () => {
  const world = await worldWith(managed());
  world.edit({ gitlab_instance_url: OTHER_GITLAB_URL });
  await world.settle();
  for (const gitlab of world.gitlabs.values()) gitlab.fault = () => ({ status: 503 });
  world.store.delete(world.parent);
  await world.pass(20 * MINUTE);
  const traces = world.logs.map((line) => JSON.parse(line)).filter(({ msg }) => msg.includes("left behind"));
  expect(traces.map(({ runnerId, url }) => `${runnerId} ${url}`).sort()).toEqual(
    [...world.gitlabs.keys()].map((url) => `1 ${url}`),
  );
});

describe("two-hour tokens", () => {
  async function expiring(spec) {
    const world = new World();
    world.gitlab.tokenLifetime = 2 * HOUR;
    world.apply(spec);
    await world.pass(80 * MINUTE - SECOND);
    expect(world.gitlab.issuedTokens).toHaveLength(1);
    return world;
  }

  test("are reset after 80 minutes, keeping the runner and the pod", async () => {
    const world = await expiring(managed());
    expect(world.status.token_expires_at).toBe("2027-01-04T11:00:00Z");
    await world.pass(2 * SECOND);
    expect({ ids: world.runnerIds, workingIds: world.workingIds, podsStarted: world.kubernetes.podsStarted }).toEqual({
      ids: [1],
      workingIds: [1],
      podsStarted: 1,
    });
    expect(world.status.token_expires_at).toBe("2027-01-04T12:20:00Z");
    expect(Object.keys(world.tables[0])).not.toContain("token_expires_at");
  });

  test("replace the runner where the scope forbids a reset", async () => {
    const world = await expiring(managed({}, CREATE_TOKEN));
    await world.pass(3 * MINUTE);
    expect({ ids: world.runnerIds, workingIds: world.workingIds, warnings: world.warnings }).toEqual({
      ids: [2],
      workingIds: [2],
      warnings: [],
    });
  });

  test.for([
    ["InvalidSpec", { concurrent: 0 }],
    ["CredentialMissing", { caCertificate: { secretKeyRef: { name: "gone" } } }],
    ["NameConflict", { runner_replicas: 2 }],
  ])("are kept alive under %s", async ([reason, edit]) => {
    const world = await expiring(managed());
    world.store.create({
      apiVersion: "policy/v1",
      kind: "PodDisruptionBudget",
      metadata: { name: "gitlab-runner-build", namespace: "ci" },
    });
    world.edit(edit);
    await world.pass(5 * HOUR);
    expect({ reason: world.reason, workingIds: world.workingIds }).toEqual({ reason, workingIds: [1] });
  });

  test("are reset as soon as an access token may do so", async () => {
    const world = await expiring(managed({}, CREATE_TOKEN));
    world.edit(managed({ maximum_timeout: 60 }, CREATE_TOKEN));
    await world.pass(10 * MINUTE);
    world.edit(managed({ maximum_timeout: 60 }));
    await world.pass(HOUR);
    expect({ reason: world.reason, workingIds: world.workingIds }).toEqual({
      reason: "GitLabRefused",
      workingIds: [1],
    });
  });

  test("survive a reset whose reply is lost", async () => {
    const world = await expiring(managed());
    world.gitlab.failOnce("reset", LOST);
    await world.pass(5 * SECOND);
    expect(world.workingIds).toEqual([1]);
  });
});

describe("healing", () => {
  const resetToken = (world) => world.gitlab.issueToken(world.gitlab.runners.get(1));
  const deleteRunner = (world) => world.gitlab.runners.delete(1);
  const deleteSecret = (world) => world.store.delete(world.child("Secret"));

  test.for([
    ["a token reset in GitLab", API_TOKEN, resetToken, [1], []],
    ["a token reset in GitLab", CREATE_TOKEN, resetToken, [1, 2], ["RunnerLeftBehind"]],
    ["a runner deleted in GitLab", API_TOKEN, deleteRunner, [2], []],
    ["a Secret deleted by hand", API_TOKEN, deleteSecret, [2], []],
    ["a Secret deleted by hand", CREATE_TOKEN, deleteSecret, [2], []],
  ])("%s, with %s", async ([, token, harm, ids, warnings]) => {
    const world = await worldWith(managed({}, token));
    harm(world);
    await world.pass(15 * MINUTE);
    expect({
      reason: world.reason,
      ids: world.runnerIds,
      workingIds: world.workingIds,
      warnings: world.warnings,
    }).toEqual({ reason: "Reconciled", ids, workingIds: ids.slice(-1), warnings });
  });

  test("deletes by id a runner that the guard had to give up, when its Secret went during an edit", async () => {
    const world = await worldWith(managed());
    resetToken(world);
    deleteSecret(world);
    world.edit(managed({ tag_list: ["new"] }));
    await world.pass(15 * MINUTE);
    expect({ ids: world.runnerIds, workingIds: world.workingIds }).toEqual({ ids: [2], workingIds: [2] });
  });

  test("searches again at deletion once the guard has let go of a runner that it could not delete", async () => {
    const world = await worldWith(managed());
    resetToken(world);
    world.edit(managed({ tag_list: ["new"] }));
    world.edit({ concurrent: 3 });
    await world.step();
    world.store.delete(world.parent, { finalizer: "foregroundDeletion" });
    world.kubernetes.step();
    world.now += 2 * HOUR;
    world.gitlab.failOnce("deleteByToken", { drop: true });
    await world.step();
    await world.pass(MINUTE);
    expect({ parent: world.parent, ids: world.runnerIds }).toEqual({ parent: undefined, ids: [] });
  });

  test("keeps an old runner with a dead token on record until the missing access token is back", async () => {
    const world = new World();
    const access = secretWith("access", { token: API_TOKEN });
    const stored = world.store.create(access);
    world.apply(managed({}, fromSecret("access")));
    await world.settle();
    resetToken(world);
    world.edit(managed({ tag_list: ["new"] }, fromSecret("access")));
    await world.settle();
    world.store.delete(stored);
    await world.pass(HOUR);
    expect({ ids: world.runnerIds, deletesByToken: world.gitlab.count("deleteByToken") }).toEqual({
      ids: [1, 2],
      deletesByToken: 1,
    });
    world.store.create(access);
    await world.settle();
    expect({ ids: world.runnerIds, retiring: world.record.retiring }).toEqual({ ids: [2], retiring: [] });
  });

  test("waits out a cache that shows the status but not yet the Secret", async () => {
    const world = new World();
    world.apply(managed());
    await world.step();
    world.restart();
    await world.step({ stale: ["Secret"] });
    expect({ reason: world.reason, statusId: world.status.runner_id }).toEqual({
      reason: "RecordMissing",
      statusId: 1,
    });
    await world.pass(MINUTE);
    expect({ reason: world.reason, issuedTokens: world.gitlab.issuedTokens.length }).toEqual({
      reason: "Reconciled",
      issuedTokens: 1,
    });
  });

  test("slows down when it keeps being needed", async () => {
    const world = await worldWith(managed());
    world.gitlab.fault = (operation) =>
      operation === "verify" ? { status: 403, text: '{"message":"403 Forbidden"}' } : undefined;
    await world.pass(6 * HOUR);
    expect(world.gitlab.count("reset")).toBeGreaterThan(3);
    expect(world.gitlab.count("reset")).toBeLessThan(12);
  });
});

describe.for([API_TOKEN, CREATE_TOKEN])("with %s in a Secret", (token) => {
  test.for([
    ["namespace", (world) => Object.assign(world.store, { isTerminating: true })],
    ["foreground", (world) => world.store.delete(world.parent, { finalizer: "foregroundDeletion" })],
  ])("%s deletion leaves no runner, though the Secret goes first and the service restarts", async ([, remove]) => {
    const world = new World();
    world.store.create(secretWith("access", { token }));
    world.apply(managed({}, fromSecret("access")));
    await world.settle();
    world.restart();
    remove(world);
    world.kubernetes.step();
    world.metacontroller.catchUp();
    await world.metacontroller.syncGuard();
    expect({ secret: world.child("Secret"), ids: world.runnerIds }).toEqual({ secret: undefined, ids: [] });
    await world.settle();
    expect(world.parent).toBeUndefined();
  });
});

test("a restart neither skips a check nor brings one forward", async () => {
  const world = await worldWith(managed());
  world.now = world.metacontroller.resyncs.get(world.parent.metadata.uid);
  for (const wait of [0, MINUTE]) {
    world.now += wait;
    world.restart();
    await world.settle();
    expect(world.gitlab.count("verify")).toBe(1);
  }
});

test("a manager that does not run is not ready, with the Deployment's reason, and its runner is not verified", async () => {
  const world = new World();
  world.kubernetes.podsCanRun = false;
  world.apply(managed());
  await world.pass(HOUR);
  expect({ reason: world.reason, verifies: world.gitlab.count("verify") }).toEqual({
    reason: "ManagerUnavailable",
    verifies: 0,
  });
  expect(world.status.error).toContain("MinimumReplicasUnavailable");
});

test("an access token's end is told two weeks ahead, at one call a day, and a new token clears the warning", async () => {
  const world = new World();
  world.kubernetes.podsCanRun = false;
  world.gitlab.accessTokens.get(API_TOKEN).expires_at = "2027-01-20";
  world.apply({ entries: ["a", "b"].map((name) => ({ name, ...managed() })) });
  await world.pass(DAY + HOUR);
  expect({ warnings: world.warnings, accessTokenReads: world.gitlab.count("accessToken") }).toEqual({
    warnings: [],
    accessTokenReads: 2,
  });
  await world.pass(DAY - 2 * HOUR);
  world.restart();
  await world.settle();
  expect(world.warnings).toEqual(["AccessTokenExpiring", "AccessTokenExpiring"]);
  world.edit({ entries: ["a", "b"].map((name) => ({ name, ...managed({}, CREATE_TOKEN) })) });
  await world.settle();
  expect(world.warnings).toEqual([]);
});

describe("update_strategy InPlace", () => {
  const inPlace = (options, token = undefined) => ({
    authentication: { ...managedAuth(options, token), update_strategy: "InPlace" },
  });

  test("keeps the id and token, and undoes a field that is removed", async () => {
    const world = await worldWith(inPlace({ tag_list: ["a"], maximum_timeout: 900, paused: true }));
    const hash = world.status.registration_hash;
    world.edit(inPlace({ tag_list: ["b"], description: "new" }));
    await world.settle();
    expect(world.gitlab.runners.get(1)).toMatchObject({
      tag_list: ["b"],
      description: "new",
      paused: false,
      maximum_timeout: null,
    });
    expect({ reason: world.reason, issuedTokens: world.gitlab.issuedTokens.length }).toEqual({
      reason: "Reconciled",
      issuedTokens: 1,
    });
    expect(world.status.registration_hash).not.toBe(hash);
  });

  test("undoes drift, and sees none in how GitLab spells tags", async () => {
    const world = await worldWith(inPlace({ tag_list: ["b, a", "a"] }));
    await world.pass(HOUR);
    expect(world.gitlab.count("update")).toBe(0);
    world.gitlab.runners.get(1).paused = true;
    const calls = world.gitlab.calls.length;
    await world.pass(10 * MINUTE);
    expect({ paused: world.gitlab.runners.get(1).paused, newCalls: world.gitlab.calls.length - calls }).toEqual({
      paused: false,
      newCalls: 2,
    });
  });

  test("warns of drift that GitLab will not let it undo, within two calls a period", async () => {
    const world = await worldWith(inPlace({}));
    world.gitlab.runners.get(1).paused = true;
    world.gitlab.fault = (operation) =>
      operation === "update" ? { status: 403, text: '{"message":"403 Forbidden - No access granted"}' } : undefined;
    const calls = world.gitlab.calls.length;
    await world.pass(HOUR);
    expect({
      warnings: world.warnings,
      newCalls: world.gitlab.calls.length - calls,
      verifies: world.gitlab.count("verify"),
    }).toEqual({ warnings: ["InPlaceUnavailable"], newCalls: 12, verifies: 5 });
  });

  test("still replaces the runner for another scope", async () => {
    const world = await worldWith(inPlace({}));
    world.edit(inPlace({ project_id: 8 }));
    await world.pass(3 * MINUTE);
    expect(world.runnerIds).toEqual([2]);
  });

  test("says so when the token's scope forbids it", async () => {
    const world = await worldWith(inPlace({}, CREATE_TOKEN));
    expect(world.warnings).toEqual(["InPlaceUnavailable"]);
    world.edit(inPlace({ paused: true }, CREATE_TOKEN));
    await world.pass(HOUR);
    expect({ reason: world.reason, workingIds: world.workingIds }).toEqual({
      reason: "UpdateForbidden",
      workingIds: [1],
    });
  });
});

describe("at the stated sizes", () => {
  test("100 entries share one listing and become ready", async () => {
    const world = await worldWith({
      entries: Array.from({ length: 100 }, (_, index) => ({ name: `e${index}`, ...managed() })),
    });
    expect({
      reason: world.reason,
      workingRunners: new Set(world.workingIds).size,
      calls: world.gitlab.calls.length,
    }).toEqual({ reason: "Reconciled", workingRunners: 100, calls: 102 });
  });

  test.for([
    [true, 2],
    [false, 42],
  ])("a lost create is found among 2,000 runners (in contact: %s)", async ([contacted, listCalls]) => {
    const world = new World();
    for (let count = 0; count < 2000; count += 1)
      world.gitlab.addRunner({ runner_type: "project_type", scopeId: 7, contacted });
    world.gitlab.failOnce("create", LOST, () => world.restart());
    world.apply(managed());
    await world.settle();
    await world.settle();
    expect({ workingIds: world.workingIds, runners: world.runnerIds.length }).toEqual({
      workingIds: [2001],
      runners: 2001,
    });
    expect(world.gitlab.count("list")).toBeLessThanOrEqual(listCalls);
  });
});
