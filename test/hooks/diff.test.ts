import { expect, test } from "vitest";
import { stringify } from "yaml";
import { diffFiles } from "../../lib/cli/diff/diff.ts";
import { reportText } from "../../lib/cli/diff/text.ts";
import { kubectlOver } from "../fakes/kubectl.ts";
import { GITLAB_URL, World, worldWith } from "../fakes/world/world.ts";
import { TEAM_CLASS, TENANT, teamSpec, tenantWith } from "../helpers/classes.ts";
import { classWith, fromSecret, managedAuth, ownAuth, parentWith, secretWith } from "../helpers/manifests.ts";
import { scratchFile } from "../helpers/scratch.ts";

const runner = (spec) => parentWith({ gitlab_instance_url: GITLAB_URL, authentication: managedAuth(), ...spec });

function diff(world, objects, forbids = undefined) {
  const file = scratchFile("new.yaml", objects.map((object) => stringify(object)).join("---\n"));
  return diffFiles(
    [file],
    {},
    kubectlOver(() => world.store.list(), forbids),
  );
}

test("a switch to the managed runner's own token deletes nothing, and one to another token does", async () => {
  const world = await worldWith({ authentication: managedAuth() });
  const [copied, other] = [world.tables[0].token, "glrt-other"].map((token) =>
    runner({ authentication: ownAuth(token) }),
  );
  expect((await diff(world, [copied])).effects).toEqual([]);
  expect((await diff(world, [other])).effects).toEqual(["reload", "delete"]);
  world.apply(copied.spec);
  await world.pass(600_000);
  expect(world.runnerIds).toEqual([1]);
});

test("a take-over of another entry's runner is an error", async () => {
  const first = { name: "first", authentication: managedAuth() };
  const world = await worldWith({ entries: [first] });
  const second = { name: "second", authentication: { ...managedAuth(), take_over: { value: world.tables[0].token } } };
  const { errors } = await diff(world, [parentWith({ gitlab_instance_url: GITLAB_URL, entries: [first, second] })]);
  expect(errors).toEqual([expect.stringContaining('take_over of entry "second" has the token of entry "first"')]);
});

test("a take-over that was refused before is not blamed on an edit to a Secret", async () => {
  const first = { name: "first", authentication: managedAuth() };
  const own = { name: "own", authentication: { token: fromSecret("tokens") } };
  const world = await worldWith({ entries: [first, own] });
  world.store.create(secretWith("tokens", { token: "glrt-one" }));
  await world.settle();
  const second = { name: "second", authentication: { ...managedAuth(), take_over: { value: world.tables[0].token } } };
  world.edit({ entries: [first, own, second] });
  await world.settle();
  expect((await diff(world, [secretWith("tokens", { token: "glrt-two" })])).errors).toEqual([]);
});

test("a take-over is an update, and the hook then makes just that", async () => {
  const { gitlabs, gitlab, tables } = await worldWith({ authentication: managedAuth() });
  gitlab.runners.get(1).maintenance_note = "";
  const world = Object.assign(new World(), { gitlabs, gitlab });
  world.apply({ authentication: ownAuth(tables[0].token) });
  await world.settle();
  const next = runner({ authentication: { ...managedAuth(), take_over: { value: tables[0].token } } });
  expect((await diff(world, [next])).effects).toEqual(["update"]);
  const before = world.tables;
  world.apply(next.spec);
  await world.settle();
  expect({ tables: world.tables, updates: gitlab.count("update"), ids: world.runnerIds }).toEqual({
    tables: before,
    updates: 1,
    ids: [1],
  });
});

test("the id of a path that the record keeps is known, so writing it changes nothing", async () => {
  const world = await tenantWith(teamSpec(), { tenants: [{ ...TENANT, groups: ["teams/ci", 12] }] });
  const { effects, objects } = await diff(world, [parentWith(teamSpec({ runner_type: "group_type", group_id: 12 }))]);
  expect({ effects, assumptions: objects[0].assumptions }).toEqual({ effects: [], assumptions: [] });
});

test("a Secret alone reaches the objects that name it, if it changes", async () => {
  const world = await worldWith({ authentication: { token: fromSecret("tokens") } });
  world.store.create(secretWith("tokens", { token: "glrt-one" }));
  await world.settle();
  expect((await diff(world, [secretWith("tokens", { token: "glrt-one" })])).objects).toEqual([]);
  expect((await diff(world, [secretWith("tokens", { token: "glrt-two" })])).effects).toEqual(["reload"]);
});

test("fixing an invalid spec is compared with what still runs", async () => {
  const world = await worldWith({ authentication: managedAuth(), concurrent: 2 });
  world.edit({ global_extra_config: "not toml" });
  await world.settle();
  expect((await diff(world, [runner({ concurrent: 2 })])).effects).toEqual([]);
  expect((await diff(world, [runner({ concurrent: 3, runner_image: "runner:2" })])).effects).toEqual([
    "reload",
    "roll",
  ]);
});

test("a class alone shows the objects that it reaches, and says where it could not look", async () => {
  const report = await diff(
    await tenantWith(),
    [classWith({ ...TEAM_CLASS, defaults: { runner_image: "runner:2" } })],
    ({ verb, namespace }) => verb === "list" && namespace === undefined,
  );
  expect(reportText(report)).toBe(
    "Runner ci/build: changed\n  roll     RunnerClass team: spec.defaults.runner_image\n\nEffects: roll\n",
  );
  expect(report.warnings).toEqual([
    "you may not list Runners and MultiRunners in all namespaces, so of the objects that a class reaches only those in ci are shown",
  ]);
});

test("a class that would stall an object is an error", async () => {
  const { errors } = await diff(await tenantWith(), [
    classWith({ ...TEAM_CLASS, tenants: [{ namespaces: ["other"] }] }),
  ]);
  expect(errors).toEqual([
    "namespace ci: error: Runner/build: spec.class_name: RunnerClass team grants nothing to the namespace ci; ask for it to be added to the class's tenants",
  ]);
});

test("a tenant who may read neither Secrets nor the class gets a prediction, and its assumptions", async () => {
  const forbidden = ({ resource }) => ["secrets", "runnerclasses"].includes(resource);
  const { effects, objects } = await diff(await tenantWith(), [parentWith(teamSpec({ tag_list: ["ci"] }))], forbidden);
  expect({ effects, assumptions: objects[0].assumptions }).toEqual({
    effects: ["reload", "replace"],
    assumptions: [
      "the runners and config.toml are as the live spec, its status and its ConfigMap show, since you may not read the Secrets",
      "RunnerClass team grants all, keeps the URL and has no defaults, not even update_strategy, since you may not read it; add its manifest",
    ],
  });
});

test("a new object is an error if something else has the name of any of its children", async () => {
  const world = new World();
  world.store.create({
    apiVersion: "v1",
    kind: "ServiceAccount",
    metadata: { name: "gitlab-runner-build", namespace: "ci" },
  });
  expect((await diff(world, [runner()])).errors).toEqual([
    expect.stringContaining("are not this object's children: ServiceAccount gitlab-runner-build"),
  ]);
});
