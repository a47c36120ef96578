import { describe, expect, test } from "vitest";
import { HOUR, MINUTE } from "../../lib/core/time.ts";
import { CREATE_TOKEN, LOST } from "../fakes/gitlab/gitlab.ts";
import { World, worldWith } from "../fakes/world/world.ts";
import { managed } from "../helpers/managed-specs.ts";
import { ownAuth } from "../helpers/manifests.ts";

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
    // Deleting the Secret would delete its runners, so status must never advise that.
    expect(world.status.error).not.toContain("delete");
    expect(world.status.error).toMatch(/Secret gitlab-runner-build; .*Events/);
    world.store.isSecretQuotaFull = false;
    await world.settle();
    expect(world.workingIds).toEqual([1]);
  });

  test("goes on reporting a refused child through a restart, also behind another error", async () => {
    const world = new World();
    world.store.isSecretQuotaFull = true;
    const entries = [
      { name: "sound", authentication: ownAuth() },
      { name: "invalid", authentication: ownAuth(), executor_config: { service_account: "Jobs" } },
    ];
    world.apply({ concurrent: 3, entries });
    await world.pass(HOUR);
    const { status } = world;
    expect([world.reason, status.unapplied_children]).toEqual(["InvalidSpec", ["Secret gitlab-mrunner-build"]]);
    world.restart();
    await world.step();
    expect(world.status).toEqual(status);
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

  test("never touches a runner that only copies our description, or has our marker in the text before its own", async () => {
    const world = new World();
    const { uid } = world.apply(managed()).metadata;
    const maintenance_note = `gitlab-runner-hooks/1 uid=${uid} entry=build hash=0\ngitlab-runner-hooks/1 uid=another entry=build hash=0`;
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
