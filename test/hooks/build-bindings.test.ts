import { expect, test } from "vitest";
import { World } from "../fakes/world/world.ts";
import { ClassWorld, teamSpec } from "../helpers/classes.ts";
import { grouped, NAMESPACE, ownAuth, parentWith } from "../helpers/manifests.ts";

const OPEN = { buildNamespaces: [{ name: "builds", from: [NAMESPACE] }] };
const inBuilds = { executor_config: { namespace: "builds" } };
const own = { authentication: ownAuth() };

async function started(world, spec) {
  world.store.create({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default", namespace: NAMESPACE } });
  world.apply(spec);
  await world.settle();
  return world;
}

/** Plays the Namespace decorator. */
async function bind(world, change = (binding) => binding) {
  const related = grouped(world.store.list("ServiceAccount"));
  const object = { kind: "Namespace", metadata: { name: "builds" } };
  for (const binding of (await world.call("/namespace/sync", { object, related })).attachments)
    world.store.create(change(binding));
  await world.settle();
}

test.for([
  ["its spec", () => started(new World(OPEN), { ...own, ...inBuilds })],
  ["an entry", () => started(new World(OPEN), { entries: [{ name: "a", ...own, ...inBuilds }] })],
  ["entry_defaults", () => started(new World(OPEN), { entries: [{ name: "a", ...own }], entry_defaults: inBuilds })],
  ["its class", () => started(new ClassWorld({ defaults: inBuilds }, OPEN), teamSpec())],
])("an object is Ready only once it is bound in the build namespace that %s names", async ([, start]) => {
  const world = await start();
  expect(world.status.ready).toBe(false);
  expect(world.status.conditions[0].message).toContain("RoleBinding in builds");
  await bind(world);
  expect(world.status.ready).toBe(true);
});

test.for([
  ["in another namespace", (binding) => ({ ...binding, metadata: { ...binding.metadata, namespace: "other" } })],
  ["for another account", (binding) => ({ ...binding, subjects: [{ name: "other", namespace: NAMESPACE }] })],
  ["to another role", (binding) => ({ ...binding, roleRef: { name: "view" } })],
])("a binding of the right name %s does not count", async ([, change]) => {
  const world = await started(new ClassWorld({ defaults: inBuilds }, OPEN), teamSpec());
  await bind(world, change);
  expect(world.reason).toBe("Progressing");
});

test("an object stays Ready while Metacontroller keeps a customize reply that asked for no binding", async () => {
  const world = new World(OPEN);
  world.deliver = (path, request) =>
    world.call(path, path === "/customize" ? { parent: { ...request.parent, spec: own } } : request);
  await started(world, { ...own, ...inBuilds });
  expect(world.status.ready).toBe(true);
});

test("an existing ServiceAccount is owed no binding", async () => {
  const world = await started(new World(OPEN), { ...own, ...inBuilds, runner_service_account: { name: "mine" } });
  expect(world.status.ready).toBe(true);
});

test.for([
  ["jobs at home", own, OPEN, []],
  ["a class, where no build namespace is open", teamSpec(), {}, []],
  ["one build namespace", { ...own, ...inBuilds }, OPEN, ["builds"]],
])("for %s, Metacontroller looks for no more bindings than it must", async ([, spec, settings, namespaces]) => {
  const { relatedResources } = await new World(settings).call("/customize", { parent: parentWith(spec) });
  const rules = relatedResources.filter(({ resource }) => resource === "rolebindings");
  expect(rules.map(({ namespace }) => namespace)).toEqual(namespaces);
});
