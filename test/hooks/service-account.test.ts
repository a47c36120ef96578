import { describe, expect, test } from "vitest";
import { HOUR, MINUTE } from "../../lib/core/time.ts";
import { worldWith } from "../fakes/world/world.ts";
import { ownAuth } from "../helpers/manifests.ts";

const OPEN = { buildNamespaces: [{ name: "builds", from: ["*"] }] };
const ABROAD = { authentication: ownAuth(), executor_config: { namespace: "builds" } };
const BUILD_LABEL = "build.gitlab.k8s.alekc.dev/builds";

const rightsIn = (world) => ({
  atHome: world.store.list("RoleBinding").flatMap(({ subjects }) => subjects.map(({ name }) => name)),
  abroad: world.child("ServiceAccount")?.metadata.labels[BUILD_LABEL],
  hasAccount: world.child("ServiceAccount") !== undefined,
});

describe("rights", () => {
  test("a manager whose jobs run elsewhere has its ServiceAccount and no rights at home", async () => {
    const world = await worldWith(ABROAD, OPEN);
    expect(world.reason).toBe("Reconciled");
    expect(rightsIn(world)).toEqual({ atHome: [], abroad: "executor", hasAccount: true });
  });

  test("an existing ServiceAccount is bound at home for jobs that run there", async () => {
    const world = await worldWith({ authentication: ownAuth(), runner_service_account: { name: "mine" } });
    expect(rightsIn(world)).toEqual({ atHome: ["mine"], hasAccount: false });
  });

  test("a stored binding at home that no job needs lingers for the drain time, also over a restart", async () => {
    const entries = [
      { name: "away", ...ABROAD },
      { name: "home", authentication: ownAuth() },
    ];
    const world = await worldWith({ entries }, OPEN);
    const { name } = world.child("ServiceAccount").metadata;
    world.edit({ entries: entries.slice(0, 1) });
    await world.pass(HOUR - MINUTE);
    world.restart();
    await world.settle();
    expect(rightsIn(world)).toEqual({ atHome: [name], abroad: "executor", hasAccount: true });
    await world.pass(2 * MINUTE);
    expect(rightsIn(world)).toEqual({ atHome: [], abroad: "executor", hasAccount: true });
  });

  test("the ServiceAccount outlasts its last right when its build namespace is withdrawn", async () => {
    const world = await worldWith(ABROAD, OPEN);
    world.settings = { ...world.settings, buildNamespaces: [] };
    world.restart();
    await world.pass(2 * HOUR);
    expect(world.reason).toBe("NamespaceNotAllowed");
    expect(rightsIn(world)).toEqual({ atHome: [], hasAccount: true });
  });

  test("our ServiceAccount outlasts its last right when the spec names it as an existing one", async () => {
    const world = await worldWith(ABROAD, OPEN);
    world.edit({ runner_service_account: { name: world.child("ServiceAccount").metadata.name } });
    await world.pass(2 * HOUR);
    expect(rightsIn(world)).toEqual({ atHome: [], hasAccount: true });
  });
});

describe("annotations", () => {
  const annotated = (annotations) => ({ authentication: ownAuth(), runner_service_account: { annotations } });
  const rolloutsIn = (world) => world.child("Deployment").metadata.generation;

  test.for([
    { edit: "adding one", before: {}, after: { role: "a" }, rolls: 1 },
    { edit: "changing one", before: { role: "a" }, after: { role: "b" }, rolls: 1 },
    { edit: "removing the last", before: { role: "a" }, after: {}, rolls: 1 },
    { edit: "reordering them", before: { a: "1", b: "2" }, after: { b: "2", a: "1" }, rolls: 0 },
  ])("$edit rolls the manager $rolls times", async ({ before, after, rolls }) => {
    const world = await worldWith(annotated(before));
    world.edit(annotated(after));
    await world.settle();
    expect({ reason: world.reason, rollouts: rolloutsIn(world) }).toEqual({
      reason: "Reconciled",
      rollouts: 1 + rolls,
    });
  });

  test("the new pod waits until the ServiceAccount has them", async () => {
    const world = await worldWith(annotated({ role: "a" }));
    world.edit(annotated({ role: "b" }));
    await world.settle({ failing: ["ServiceAccount"] });
    expect({ reason: world.reason, rollouts: rolloutsIn(world) }).toEqual({ reason: "Progressing", rollouts: 1 });
    await world.settle();
    expect({ reason: world.reason, rollouts: rolloutsIn(world) }).toEqual({ reason: "Reconciled", rollouts: 2 });
  });
});
