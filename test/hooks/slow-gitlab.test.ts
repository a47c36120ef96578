import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { slowWorld, timed } from "../fakes/world/slow.ts";
import { GITLAB_URL, OTHER_GITLAB_URL, START } from "../fakes/world/world.ts";
import { managedAuth, reasonOf } from "../helpers/manifests.ts";

beforeEach(() => vi.useFakeTimers({ now: START }));
afterEach(() => vi.useRealTimers());

const MANAGED = { authentication: managedAuth() };
const isCreate = ({ url }) => url.endsWith("/user/runners");

test("a slow create is answered within Metacontroller's timeout, and its result is used later", async () => {
  const world = slowWorld((call) => (isCreate(call) ? 12_000 : 0));
  const { reply, took } = await timed(world, "/sync", "a", MANAGED);
  expect({ reason: reasonOf(reply.status), resyncAfterSeconds: reply.resyncAfterSeconds, took }).toEqual({
    reason: "Registering",
    resyncAfterSeconds: 1,
    took: 7000,
  });
  await vi.advanceTimersByTimeAsync(6000);
  expect((await timed(world, "/sync", "a", MANAGED)).reply.status.runner_id).toBe(1);
  expect(world.gitlab.count("create")).toBe(1);
});

test("finalize waits for a create that is under way", async () => {
  const world = slowWorld((call) => (isCreate(call) ? 12_000 : 0));
  await timed(world, "/sync", "a", MANAGED);
  expect((await timed(world, "/finalize", "a", MANAGED)).reply.finalized).toBe(false);
  await vi.advanceTimersByTimeAsync(6000);
  expect((await timed(world, "/finalize", "a", MANAGED)).reply.finalized).toBe(true);
  expect({ creates: world.gitlab.count("create"), ids: world.runnerIds }).toEqual({ creates: 1, ids: [] });
});

test("a silent GitLab holds up only the first requests, and none for another GitLab", async () => {
  const world = slowWorld(({ url }) => (url.startsWith(GITLAB_URL) ? 3_600_000 : 0));
  await timed(world, "/sync", "first", MANAGED);
  const later = await timed(world, "/sync", "second", MANAGED);
  expect(reasonOf(later.reply.status)).toBe("GitLabUnavailable");
  expect(later.took).toBeLessThan(100);
  const elsewhere = await timed(world, "/sync", "third", { ...MANAGED, gitlab_instance_url: OTHER_GITLAB_URL });
  expect(elsewhere.reply.status.runner_id).toBe(1);
});

test.for([
  ["one access token", 3, 1],
  ["many", 4, 12],
])("of four concurrentSyncs, %s can fill %i", async ([, most, tokens]) => {
  const world = slowWorld(() => 100, { concurrentSyncs: 4 });
  const { around } = world;
  const load = { now: 0, most: 0 };
  world.around = (...call) => {
    load.most = Math.max(load.most, ++load.now);
    return around(...call).finally(() => load.now--);
  };
  const entries = Array.from({ length: 12 }, (_, index) => {
    const token = `glpat-standin-${index % tokens}`;
    world.gitlab.accessTokens.set(token, { scopes: ["api"] });
    return { name: `e${index}`, authentication: managedAuth({}, token) };
  });
  await timed(world, "/sync", "many", { entries });
  expect({ most: load.most, runners: world.runnerIds.length }).toEqual({ most, runners: 12 });
});
