import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../lib/core/time.ts";
import { TOKEN_FAULTS } from "../fakes/gitlab/gateway.ts";
import { API_TOKEN } from "../fakes/gitlab/gitlab.ts";
import { ask, slowWorld, timed } from "../fakes/world/slow.ts";
import { GITLAB_URL, START } from "../fakes/world/world.ts";
import { managedAuth, reasonOf } from "../helpers/manifests.ts";

beforeEach(() => vi.useFakeTimers({ now: START }));
afterEach(() => vi.useRealTimers());

const managed = (options = {}, token = undefined) => ({ authentication: managedAuth(options, token) });
const numbers = (count) => Array.from({ length: count }, (_, index) => index + 1);
const isFailing = (token) => token?.includes("failing") ?? false;
const inManyProjects = (token) => ({
  entries: numbers(60).map((project_id) => ({ name: `e${project_id}`, ...managed({ project_id }, token) })),
});

describe.for([...Object.keys(TOKEN_FAULTS), "no answer"])("beside neighbours whose tokens get %s", (fault) => {
  test.for([
    ["five Runners on one token", () => managed({}, "glpat-standin-failing")],
    ["five Runners on a token each", (index) => managed({}, `glpat-standin-failing-${index}`)],
    ["five large MultiRunners", (index) => inManyProjects(`glpat-standin-failing-${index}`)],
  ])("%s delay no other object", async ([, specOf]) => {
    const world = slowWorld(({ headers }) =>
      fault === "no answer" && isFailing(headers["private-token"]) ? HOUR : 10,
    );
    world.gitlab.fault = (_operation, { accessToken }) => (isFailing(accessToken) ? TOKEN_FAULTS[fault] : undefined);
    for (const round of numbers(12)) {
      for (const index of numbers(5)) ask(world, "/sync", `failing-${index}`, specOf(index));
      await vi.advanceTimersByTimeAsync(100);
      const { reply, took } = await timed(world, "/sync", `healthy-${round}`, managed());
      expect(reply.status.runner_id).toBe(round);
      expect(took).toBeLessThan(100);
      await vi.advanceTimersByTimeAsync(4 * SECOND);
    }
  });
});

test("a URL of a tenant's own that fails on GitLab's host does not count against that GitLab", async () => {
  const world = slowWorld(() => 0);
  world.around = (call, _replica, send) =>
    call.url.includes("/broken/") ? { status: 502, headers: {}, text: "" } : send();
  await timed(world, "/sync", "failing", { ...managed(), gitlab_instance_url: `${GITLAB_URL}/broken` });
  expect((await timed(world, "/sync", "healthy", managed())).reply.status.runner_id).toBe(1);
});

test("a rate limit holds back every call of its token, and no call of another", async () => {
  const world = slowWorld(() => 0);
  world.gitlab.failOnce("create", TOKEN_FAULTS[429]);
  await timed(world, "/sync", "first", managed());
  const calls = world.gitlab.calls.length;
  const { reply } = await timed(world, "/sync", "second", managed({ project_id: 8 }, API_TOKEN));
  expect({ reason: reasonOf(reply.status), calls: world.gitlab.calls.length, retry: reply.resyncAfterSeconds }).toEqual(
    {
      reason: "GitLabUnavailable",
      calls,
      retry: 60,
    },
  );
});

test.for([
  ["a 500", 0, 100],
  ["no answer", HOUR, 1100],
])("an entry whose create always gets %s does not delay a sibling on the same token", async ([, delay, longest]) => {
  const isDoomed = (body) => body?.description === "doomed";
  const world = slowWorld(({ body }) => (isDoomed(body) ? delay : 0));
  world.gitlab.fault = (_operation, { body }) => (isDoomed(body) ? { status: 500 } : undefined);
  const entries = [{ name: "doomed", ...managed({ description: "doomed" }) }];
  for (const round of numbers(12)) {
    entries.push({ name: `e${round}`, ...managed() });
    const { reply, took } = await timed(world, "/sync", "many", { entries });
    expect(reply.status.runner_ids[`e${round}`]).toBe(round);
    expect(took).toBeLessThan(longest);
    await vi.advanceTimersByTimeAsync(7 * SECOND);
  }
});

test.for([
  ["answers 502", 10],
  ["does not answer", HOUR],
])(
  "a GitLab that %s to anyone gets no call per object, holds no request, and is noticed to be back",
  async ([, delay]) => {
    let isDown = true;
    let calls = 0;
    const world = slowWorld(() => (++calls && isDown ? delay : 0));
    world.gitlab.fault = () => (isDown ? { status: 502 } : undefined);
    const specOf = (index) => {
      world.gitlab.accessTokens.set(`${API_TOKEN}-${index}`, { scopes: ["api"] });
      return managed({}, `${API_TOKEN}-${index}`);
    };
    await timed(world, "/sync", "first", specOf(0));
    const startedAt = Date.now();
    for (const index of numbers(200)) {
      expect(reasonOf((await timed(world, "/sync", `r${index}`, specOf(index))).reply.status)).toBe(
        "GitLabUnavailable",
      );
    }
    expect(calls).toBeLessThan(8);
    expect(Date.now() - startedAt).toBe(200 * 50);
    isDown = false;
    await vi.advanceTimersByTimeAsync(MINUTE);
    expect((await timed(world, "/sync", "r1", specOf(1))).reply.status.runner_id).toBe(1);
  },
);

test("a GitLab that is slow for everyone still gets its runner", async () => {
  const world = slowWorld(() => 6 * SECOND);
  for (const _ of numbers(10)) {
    await timed(world, "/sync", "a", managed());
    await vi.advanceTimersByTimeAsync(5 * SECOND);
  }
  expect(world.runnerIds).toEqual([1]);
});

test("a fleet on one silent token holds no request once the silence is known", async () => {
  const world = slowWorld(({ headers }) => (isFailing(headers["private-token"]) ? HOUR : 0));
  await timed(world, "/sync", "first", managed({}, "glpat-standin-failing"));
  const { reply, took } = await timed(world, "/sync", "second", managed({}, "glpat-standin-failing"));
  expect({ reason: reasonOf(reply.status), took }).toEqual({ reason: "GitLabUnavailable", took: 0 });
});

test("a long Retry-After in an outage does not shut others out once GitLab is back", async () => {
  const world = slowWorld(() => 0);
  world.gitlab.fault = () => ({ status: 503, headers: { "retry-after": "3600" } });
  await timed(world, "/sync", "first", managed());
  world.gitlab.fault = () => undefined;
  await vi.advanceTimersByTimeAsync(MINUTE);
  expect((await timed(world, "/sync", "second", managed({ project_id: 8 }))).reply.status.runner_id).toBe(1);
});

test("a retry after one 502 does not queue behind a silent token's calls", async () => {
  const world = slowWorld(({ headers }) => (isFailing(headers["private-token"]) ? HOUR : 0));
  ask(world, "/sync", "failing", inManyProjects("glpat-standin-failing"));
  world.gitlab.failOnce("list", { status: 502 });
  await timed(world, "/sync", "healthy", managed());
  await vi.advanceTimersByTimeAsync(SECOND);
  expect(await timed(world, "/sync", "healthy", managed())).toMatchObject({ reply: { status: { runner_id: 1 } } });
});
