import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { managedAuth, parentWith, reasonOf } from "../support/manifests.ts";
import { GITLAB_URL, OTHER_GITLAB_URL, World } from "../support/world/world.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function slowWorld(delayOf, settings = {}) {
  const world = new World(settings);
  Object.defineProperty(world, "now", { get: () => Date.now() });
  world.around = async (call, _replica, send) => {
    await new Promise((resolve) => setTimeout(resolve, delayOf(call)));
    return send();
  };
  return world;
}

/** The reply, and how much virtual time it took. */
async function timed(world, path, name, spec) {
  const startedAt = Date.now();
  let answer: unknown;
  world.call(path, { parent: parentWith({ gitlab_instance_url: GITLAB_URL, ...spec }, { name }) }).then((reply) => {
    answer = { reply, took: Date.now() - startedAt };
  });
  for (let tick = 0; answer === undefined && tick < 1000; tick += 1) await vi.advanceTimersByTimeAsync(50);
  return answer;
}
const MANAGED = { authentication: managedAuth() };
const isCreate = ({ url }) => url.endsWith("/user/runners");

test("a slow create is answered within Metacontroller's timeout, and its result is used later", async () => {
  const world = slowWorld((call) => (isCreate(call) ? 12_000 : 0));
  const { reply, took } = await timed(world, "/sync", "a", MANAGED);
  expect([reasonOf(reply.status), reply.resyncAfterSeconds, took]).toEqual(["Registering", 1, 7000]);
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
  expect([world.gitlab.count("create"), world.runnerIds]).toEqual([1, []]);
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

test("no more calls are in flight to a host than concurrentSyncs", async () => {
  const world = slowWorld(() => 100, { concurrentSyncs: 3 });
  const { around } = world;
  const load = { now: 0, most: 0 };
  world.around = (...call) => {
    load.most = Math.max(load.most, ++load.now);
    return around(...call).finally(() => load.now--);
  };
  const entries = Array.from({ length: 12 }, (_, index) => ({ name: `e${index}`, ...MANAGED }));
  await timed(world, "/sync", "many", { entries });
  expect([load.most, world.runnerIds.length]).toEqual([3, 12]);
});
