import { describe, expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../lib/core/time.ts";
import { CREATE_TOKEN } from "../fakes/gitlab/gitlab.ts";
import { OTHER_GITLAB_URL, World, worldWith } from "../fakes/world/world.ts";
import { fromSecret, managedAuth, OWN_TOKEN, ownAuth, secretWith } from "../helpers/manifests.ts";

const managed = (options = {}, token = undefined) => ({ authentication: managedAuth(options, token) });
const THREE = {
  entries: [
    { name: "a", ...managed() },
    { name: "b c/d.e", ...managed() },
    { name: "own", authentication: ownAuth() },
  ],
};

describe.for([
  ["a managed Runner", managed(), 1],
  ["a create_runner Runner", managed({}, CREATE_TOKEN), 1],
  ["a bring-your-own Runner", { authentication: ownAuth() }, 0],
  ["a three-entry MultiRunner", THREE, 2],
])("%s", ([, spec, runners]) => {
  test("becomes ready, rests for free, takes an edit without a restart and leaves nothing", async () => {
    const world = await worldWith(spec);
    expect({ reason: world.reason, runners: world.runnerIds.length }).toEqual({ reason: "Reconciled", runners });

    const [writes, calls] = [world.metacontroller.writes.length, world.gitlab.calls.length];
    await world.pass(HOUR);
    expect(world.metacontroller.writes.slice(writes)).toEqual([]);
    expect(world.gitlab.calls.slice(calls).map(({ operation }) => operation)).toEqual(
      Array(6 * runners).fill("verify"),
    );

    world.edit({ concurrent: 9 });
    await world.pass(world.settings.retireAfter);
    expect(world.child("ConfigMap").data["config.toml"]).toContain("concurrent = 9");
    expect({ reason: world.reason, podsStarted: world.kubernetes.podsStarted }).toEqual({
      reason: "Reconciled",
      podsStarted: 1,
    });

    world.store.delete(world.parent);
    await world.settle();
    expect({ objects: world.store.list(), ids: world.runnerIds }).toEqual({ objects: [], ids: [] });
    expect(world.gitlab.calls.length > 0).toBe(runners > 0);
  });
});

test("status mirrors each managed entry, and GitLab gets a description that says whose it is", async () => {
  const world = await worldWith(THREE);
  expect(world.status.runner_ids).toEqual({ a: 1, "b c/d.e": 2 });
  expect(Object.keys(world.status.registration_hashes)).toEqual(["a", "b c/d.e"]);
  expect([...world.gitlab.runners.values()].map(({ description }) => description)).toEqual([
    "ci/build/a",
    "ci/build/b c/d.e",
  ]);
  expect(world.gitlab.runners.get(1).systemId).toBeUndefined();
  await world.pass(10 * MINUTE);
  expect(world.gitlab.runners.get(1).systemId).toBe(world.child("ConfigMap").data[".runner_system_id"]);
});

test.for([
  ["new options", managed({ tag_list: ["new"] })],
  ["a new URL", { gitlab_instance_url: OTHER_GITLAB_URL }],
  ["a token of one's own", { authentication: ownAuth() }],
])("after %s the old runner lives on until the new record has been stored for two minutes", async ([, edit]) => {
  const world = await worldWith(managed());
  const [{ token }] = world.tables;
  world.edit(edit);
  await world.step({ failing: ["Secret"] });
  world.now += HOUR;
  await world.pass(2 * MINUTE - SECOND);
  expect(world.tables[0].token).not.toBe(token);
  expect(world.gitlab.runnerWithToken(token)).toBeDefined();
  await world.pass(2 * SECOND);
  expect({ oldRunner: world.gitlab.runnerWithToken(token), retiring: world.record.retiring }).toEqual({
    oldRunner: undefined,
    retiring: [],
  });
});

test("a removed entry's runner is retired and the others are left alone", async () => {
  const world = await worldWith(THREE);
  world.edit({ entries: THREE.entries.slice(1) });
  await world.pass(3 * MINUTE);
  expect({ ids: world.runnerIds, statusIds: world.status.runner_ids }).toEqual({
    ids: [2],
    statusIds: { "b c/d.e": 2 },
  });
});

test("a managed token that the user takes over as their own is never deleted", async () => {
  const world = await worldWith(managed());
  world.edit({ authentication: ownAuth(world.tables[0].token) });
  await world.pass(HOUR);
  world.store.delete(world.parent);
  await world.settle();
  expect(world.runnerIds).toEqual([1]);
});

test("nor is it taken back by its marker while the managed entry lives on", async () => {
  const world = await worldWith({ entries: [THREE.entries[0]] });
  world.edit({ entries: [THREE.entries[0], { name: "mine", authentication: ownAuth(world.tables[0].token) }] });
  await world.pass(HOUR);
  expect(world.workingIds).toEqual([2, 1]);
  world.restart();
  world.edit({ concurrent: 2 });
  world.store.delete(world.parent);
  await world.settle();
  expect(world.runnerIds).toEqual([1]);
});

test("a referenced token is trimmed, and editing its Secret takes effect without a restart", async () => {
  const world = await worldWith({ authentication: { token: fromSecret("mine", { key: "runner" }) } });
  expect(world.status.error).toContain('Secret "mine" is not in this namespace');
  const secret = world.store.create(secretWith("mine", { runner: ` ${OWN_TOKEN}\r\n` }));
  await world.settle();
  expect(world.tables[0].token).toBe(OWN_TOKEN);
  world.store.update({ ...secret, data: secretWith("mine", { runner: `${OWN_TOKEN}-2` }).data });
  await world.settle();
  expect({ token: world.tables[0].token, podsStarted: world.kubernetes.podsStarted }).toEqual({
    token: `${OWN_TOKEN}-2`,
    podsStarted: 1,
  });
});

test("an optional token that is absent skips its entry, unless nothing else would run", async () => {
  const absent = { authentication: { token: fromSecret("later", { optional: true }) } };
  const world = await worldWith({ concurrent: 3, entries: [{ name: "a", ...absent }, THREE.entries[2]] });
  expect({ reason: world.reason, warnings: world.warnings, tables: world.tables.length }).toEqual({
    reason: "Reconciled",
    warnings: ["CredentialAbsent"],
    tables: 1,
  });
  expect((await worldWith(absent)).reason).toBe("CredentialMissing");
});

test("an object with a child's name is reported before any GitLab call, and the ids in status stay", async () => {
  const world = new World();
  const squatter = world.store.create(secretWith("gitlab-runner-build", { a: "b" }));
  const known = { runner_id: 131, registration_hash: "70bc", token_expires_at: "2027-02-01T00:00:00Z" };
  world.store.update({ ...world.apply(managed()), status: known });
  await world.pass(HOUR);
  expect(world.status).toMatchObject(known);
  expect({ reason: world.reason, calls: world.gitlab.calls, objects: world.store.list().length }).toEqual({
    reason: "NameConflict",
    calls: [],
    objects: 2,
  });
  expect(world.store.latest(squatter)).toBe(squatter);
});

test.for([
  ["apps/v1", "Deployment", "gitlab-runner-build"],
  ["rbac.authorization.k8s.io/v1", "RoleBinding", "gitlab-runner-build-executor"],
  ["policy/v1", "PodDisruptionBudget", "gitlab-runner-build"],
])("another's %s %s with a child's name is left alone, reported, and replaced once it is gone", async (taken) => {
  const [apiVersion, kind, name] = taken;
  const world = new World();
  const squatter = world.store.create({ apiVersion, kind, metadata: { name, namespace: "ci" }, spec: { replicas: 0 } });
  world.apply({ ...managed(), runner_replicas: 2 });
  await world.pass(HOUR);
  expect([world.reason, world.status.unapplied_children]).toEqual(["ChildNotApplied", [`${kind} ${name}`]]);
  expect(world.status.error).toContain(`${kind} ${name} probably exists and is not this object's`);
  expect(world.store.latest(squatter).spec).toEqual(squatter.spec);

  world.store.delete(squatter);
  await world.pass(MINUTE + SECOND);
  expect({ reason: world.reason, ids: world.runnerIds }).toEqual({ reason: "Reconciled", ids: [1] });
});

describe("deletion", () => {
  async function draining(spec, jobTime) {
    const world = await worldWith(spec);
    world.startJob(jobTime);
    world.store.delete(world.parent);
    await world.settle();
    return world;
  }

  test("drops the Deployment, keeps what jobs need, and deregisters after the last job", async () => {
    const world = await draining(managed(), 30 * MINUTE);
    await world.pass(29 * MINUTE);
    expect(
      world.store
        .list()
        .map(({ kind }) => kind)
        .sort(),
    ).toEqual(["ConfigMap", "Pod", "PodDisruptionBudget", "RoleBinding", "Runner", "Secret", "ServiceAccount"]);
    expect({ reason: world.reason, ids: world.runnerIds }).toEqual({ reason: "Draining", ids: [1] });
    await world.pass(2 * MINUTE);
    expect({ objects: world.store.list(), ids: world.runnerIds }).toEqual({ objects: [], ids: [] });
  });

  test("waits no longer than the drain time for a pod that never goes", async () => {
    const world = await draining({ ...managed(), runner_drain_seconds: 120 }, HOUR);
    world.store.change(world.store.list("Pod")[0], (pod) => ({
      ...pod,
      metadata: { ...pod.metadata, finalizers: ["stuck"] },
    }));
    await world.pass(121 * SECOND);
    expect({ parent: world.parent, ids: world.runnerIds }).toEqual({ parent: undefined, ids: [] });
  });

  test("gives a pod its drain time though the service came late and a stale view shows no start", async () => {
    const world = await worldWith(managed());
    world.store.delete(world.parent);
    world.now += 2 * HOUR;
    world.startJob(MINUTE);
    await world.step();
    await world.step({ stale: ["parent", "PodDisruptionBudget"] });
    expect({ reason: world.reason, binding: world.child("RoleBinding")?.kind }).toEqual({
      reason: "Draining",
      binding: "RoleBinding",
    });
  });

  test("uses a token before it expires in the middle of the drain", async () => {
    const world = new World();
    world.gitlab.tokenLifetime = 2 * HOUR;
    world.apply(managed({}, CREATE_TOKEN));
    await world.pass(79 * MINUTE);
    world.startJob(59 * MINUTE);
    world.store.delete(world.parent);
    await world.pass(HOUR);
    expect({ parent: world.parent, ids: world.runnerIds }).toEqual({ parent: undefined, ids: [] });
  });

  test("gives up on a GitLab that stays away, and logs the id", async () => {
    const world = await worldWith(managed());
    world.gitlab.fault = () => ({ status: 503 });
    world.store.delete(world.parent);
    await world.pass(14 * MINUTE);
    expect(world.reason).toBe("GitLabUnavailable");
    await world.pass(2 * MINUTE);
    expect(world.parent).toBeUndefined();
    expect(world.logs.join()).toMatch(/"runnerId":1,.*left behind/);
  });

  test.for([true, false])(
    "with --cascade=orphan leaves the runner working (collector first: %s)",
    async (isCollectorFirst) => {
      const world = await worldWith(managed());
      world.store.delete(world.parent, { finalizer: "orphan" });
      if (isCollectorFirst) world.kubernetes.step();
      await world.pass(HOUR);
      expect({ parent: world.parent, workingIds: world.workingIds, pods: world.store.list("Pod").length }).toEqual({
        parent: undefined,
        workingIds: [1],
        pods: 1,
      });
      world.store.delete(world.child("Secret"));
      await world.settle();
      expect({ secret: world.child("Secret"), ids: world.runnerIds }).toEqual({ secret: undefined, ids: [1] });
    },
  );
});

describe("rights that an edit drops", () => {
  const settings = { buildNamespaces: [{ name: "builds", from: ["ci"] }] };
  const abroad = { authentication: ownAuth(), executor_config: { namespace: "builds", pod_disruption_budget: true } };
  const asked = (world) => world.child("ServiceAccount").metadata.labels["build.gitlab.k8s.alekc.dev/builds"];

  test("stay for the drain time", async () => {
    const world = await worldWith(abroad, settings);
    world.edit({ executor_config: {} });
    await world.pass(59 * MINUTE);
    expect(asked(world)).toBe("executor.pdb");
    await world.pass(2 * MINUTE);
    expect(asked(world)).toBeUndefined();
  });

  test("stay although the Secret, and so the record of them, was deleted", async () => {
    const world = await worldWith(abroad, settings);
    world.store.delete(world.child("Secret"));
    world.edit({ executor_config: {} });
    await world.pass(59 * MINUTE);
    expect(asked(world)).toBe("executor.pdb");
  });

  test.for([
    ["in a build namespace", abroad.executor_config, (world) => asked(world), "executor.pdb"],
    ["at home", { pod_disruption_budget: true }, (world) => world.store.list("RoleBinding").length, 2],
  ])("stay %s although a stale Secret has no record of them", async ([, executor_config, rightsIn, rights]) => {
    const world = await worldWith({ authentication: ownAuth() }, settings);
    world.edit({ executor_config });
    await world.step();
    world.edit({ executor_config: {} });
    await world.step({ stale: ["Secret"] });
    expect(rightsIn(world)).toBe(rights);
  });

  test("do not come back through a stale ServiceAccount once their time is over", async () => {
    const world = await worldWith(abroad, settings);
    world.edit({ executor_config: {} });
    await world.settle();
    world.now += 61 * MINUTE;
    await world.step();
    await world.step({ stale: ["ServiceAccount"] });
    await world.settle();
    expect({ label: asked(world), grants: world.record.grants.length }).toEqual({ label: undefined, grants: 1 });
  });

  test("go at once when the administrator withdraws the namespace", async () => {
    const world = await worldWith(abroad, settings);
    world.settings = { ...world.settings, buildNamespaces: [] };
    world.restart();
    await world.settle();
    expect({ reason: world.reason, label: asked(world) }).toEqual({ reason: "NamespaceNotAllowed", label: undefined });
  });

  test("stay whole for as long as the pod that uses them has no successor", async () => {
    const annotations = { "iam.example/role": "cache" };
    const world = await worldWith({ authentication: ownAuth(), runner_service_account: { annotations } });
    world.kubernetes.podsCanRun = false;
    world.edit({ runner_service_account: { name: "mistyped" } });
    await world.pass(3 * HOUR);
    expect(world.child("ServiceAccount").metadata.annotations).toMatchObject(annotations);
    expect(world.child("RoleBinding").subjects).toHaveLength(2);
  });

  test("include our ServiceAccount, when an existing one takes its place", async () => {
    const world = await worldWith({ authentication: ownAuth() });
    const subjects = () => world.child("RoleBinding").subjects.map(({ name }) => name);
    world.edit({ runner_service_account: { name: "mine" } });
    await world.pass(59 * MINUTE);
    expect({ subjects: subjects(), account: world.child("ServiceAccount")?.kind }).toEqual({
      subjects: ["mine", "gitlab-runner-build"],
      account: "ServiceAccount",
    });
    await world.pass(2 * MINUTE);
    expect({ subjects: subjects(), account: world.child("ServiceAccount") }).toEqual({
      subjects: ["mine"],
      account: undefined,
    });
  });
});

test("scaling keeps the registration and the running pod", async () => {
  const world = await worldWith(managed());
  world.edit({ runner_replicas: 3 });
  await world.settle();
  expect({
    replicas: world.status.replicas,
    podsStarted: world.kubernetes.podsStarted,
    budget: world.child("PodDisruptionBudget")?.kind,
  }).toEqual({ replicas: 3, podsStarted: 3, budget: "PodDisruptionBudget" });
  world.edit({ runner_replicas: 0 });
  await world.pass(HOUR);
  expect({ reason: world.reason, workingIds: world.workingIds, verifies: world.gitlab.count("verify") }).toEqual({
    reason: "ScaledToZero",
    workingIds: [1],
    verifies: 0,
  });
});

test("with a threshold, Ready reads as progressing for that long before it turns false", async () => {
  const world = await worldWith({ authentication: ownAuth() }, { readyThreshold: MINUTE });
  world.edit({ executor_config: { pull_policy: ["Always"] } });
  await world.pass(59 * SECOND);
  expect(world.status.conditions).toMatchObject([
    { status: "Unknown", reason: "Progressing" },
    { type: "Stalled", reason: "InvalidSpec" },
  ]);
  await world.pass(2 * SECOND);
  expect(world.status.conditions[0]).toMatchObject({ status: "False", reason: "InvalidSpec" });
});
