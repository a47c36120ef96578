import { expect, test } from "vitest";
import { HOUR, MINUTE } from "../../lib/core/time.ts";
import { CREATE_TOKEN, GROUP_ID, LOST, PROJECT_ID } from "../fakes/gitlab/gitlab.ts";
import { ClassWorld } from "../helpers/classes.ts";
import { managedAuth } from "../helpers/manifests.ts";
import { rendered } from "../helpers/offline.ts";

const byPath = (options = {}, token = undefined) => ({
  authentication: managedAuth({ project_id: undefined, project_path: "teams/ci/app", ...options }, token),
});

/** No class is named: the world is used for its paths. */
async function worldWith(spec) {
  const world = new ClassWorld({ access_token: undefined });
  world.apply(spec);
  await world.settle();
  return world;
}

const scopeOfRunner = (world) => world.gitlab.runners.get(world.workingIds[0])?.scopeId;

test.for([
  [{}, { project_id: PROJECT_ID }],
  [
    { runner_type: "group_type", group_path: "teams/ci", project_path: undefined },
    { runner_type: "group_type", group_id: GROUP_ID, project_id: undefined },
  ],
])("changing between %j and the id keeps the runner and its hash", async ([path, id]) => {
  const world = await worldWith({ authentication: managedAuth(id) });
  const hash = world.status.registration_hash;
  expect(await world.callsOf(() => world.apply(byPath(path)))).toEqual(["lookUp"]);
  expect({ hash: world.status.registration_hash, reason: world.reason }).toEqual({ hash, reason: "Reconciled" });
  expect(await world.callsOf(() => world.apply({ authentication: managedAuth(id) }))).toEqual([]);
  expect(world.record.runners).toMatchObject([{ id: 1, hash }]);
  expect(world.record.runners[0].path).toBeUndefined();
});

test("a rename and a reused path move no runner, through a restart, a replacement and a wrong edit", async () => {
  const world = await worldWith(byPath());
  world.gitlab.paths.move("project", PROJECT_ID, "teams/ci/renamed");
  world.gitlab.paths.move("project", 8, "teams/ci/app");
  for (const options of [{}, { tag_list: ["a"] }, { project_path: "no/such" }, { tag_list: ["b"] }]) {
    world.restart();
    world.apply(byPath(options));
    await world.pass(10 * MINUTE);
    expect(scopeOfRunner(world)).toBe(PROJECT_ID);
  }
  world.store.delete(world.child("Secret"));
  await world.pass(10 * MINUTE);
  expect({ scope: scopeOfRunner(world), runners: world.runnerIds.length }).toEqual({ scope: PROJECT_ID, runners: 1 });
});

test("writing the new path after a rename keeps the runner, and another project's replaces it", async () => {
  const world = await worldWith(byPath());
  world.gitlab.paths.move("project", PROJECT_ID, "teams/ci/renamed");
  expect(await world.callsOf(() => world.apply(byPath({ project_path: "teams/ci/renamed" })))).toEqual(["lookUp"]);
  world.apply(byPath({ project_path: "others/group-8/project-8" }));
  await world.pass(HOUR);
  expect({ scope: scopeOfRunner(world), ids: world.runnerIds }).toEqual({ scope: 8, ids: [2] });
});

test("a project's old path is followed by the id in GitLab's redirect", async () => {
  const world = await worldWith(byPath({ project_path: "others/group-7/project-7" }));
  expect(scopeOfRunner(world)).toBe(PROJECT_ID);
});

test("a hundred entries with one path share one lookup", async () => {
  const entries = Array.from({ length: 100 }, (_, index) => ({ name: `entry ${index}` }));
  const world = await worldWith({ entries, entry_defaults: byPath() });
  expect({ reason: world.reason, lookups: world.gitlab.count("lookUp"), runners: world.runnerIds.length }).toEqual({
    reason: "Reconciled",
    lookups: 1,
    runners: 100,
  });
});

test("a runner whose create was lost is found by its path at deletion, after a restart", async () => {
  const world = await worldWith({ authentication: { token: { value: "glrt-own" } } });
  world.gitlab.failOnce("create", LOST);
  world.apply(byPath());
  await world.step();
  expect(world.runnerIds).toEqual([1]);
  world.restart();
  world.store.delete(world.parent);
  await world.pass(MINUTE);
  expect({ parent: world.parent, ids: world.runnerIds }).toEqual({ parent: undefined, ids: [] });
});

test.for([
  [byPath({}, CREATE_TOKEN), "AccessTokenRejected", "needs the read_api or api scope"],
  [
    byPath({ project_path: "no/such" }),
    "PathNotFound",
    "could not look up the path (HTTP 404: 404 Project Not Found); check the path",
  ],
])("a lookup that fails says why", async ([spec, reason, error]) => {
  const world = await worldWith(spec);
  expect({ reason: world.reason, error: world.status.error, ids: world.runnerIds }).toEqual({
    reason,
    error: expect.stringContaining(error),
    ids: [],
  });
});

test.for([
  [{ project_id: 7 }, "give a path or an id, not both"],
  [{ group_id: 7 }, "give a path or an id, not both"],
  [{ runner_type: "instance_type" }, "project_path needs runner_type project_type"],
  ...["7", "..", "a/../b", "/a/b", "a/b/", "a%2Fb", "a/b?c", "https://gitlab.example.com/a/b"].map((project_path) => [
    { project_path },
    "must be a full path",
  ]),
])("%j is refused", ([options, message]) => {
  expect(rendered(byPath(options)).problems).toEqual([expect.stringContaining(message)]);
});

test.for(["a/b", "7/8", "7up/x", "1.2/.gitlab", "_a/b-c.d/e_f"])("%s is a path", (project_path) => {
  expect(rendered(byPath({ project_path })).problems).toEqual([]);
});
