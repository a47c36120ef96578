import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../lib/core/time.ts";
import { nextCheck } from "../../lib/registration/schedule.ts";
import { API_TOKEN, CREATE_TOKEN } from "../fakes/gitlab/gitlab.ts";
import { World } from "../fakes/world/world.ts";
import { ClassWorld, teamSpec } from "../helpers/classes.ts";
import { managed } from "../helpers/managed-specs.ts";

const EXPIRY = "access_token_expiry_timestamp_seconds";
const JANUARY_10 = 1_799_539_200;
const MARCH_1 = 1_803_859_200;
const NOTHING = { ready: {}, warning: {}, expiry: {} };

/** Each series' value, by its label values. */
async function seriesOf(world, name) {
  const { values } = await world.replica.context.metrics.registry.getSingleMetric(`gitlab_runner_hooks_${name}`).get();
  return Object.fromEntries(values.map(({ labels, value }) => [Object.values(labels).join("/"), value]));
}

async function scrape(world) {
  return {
    ready: await seriesOf(world, "object_ready"),
    warning: await seriesOf(world, "object_warning"),
    expiry: await seriesOf(world, EXPIRY),
  };
}

async function expiringOn(day, spec = managed(), world = new World()) {
  world.gitlab.accessTokens.get(API_TOKEN).expires_at = day;
  world.apply(spec);
  await world.settle();
  return world;
}

describe("a Runner", () => {
  test("shows its warning and its token's expiry until the token is replaced", async () => {
    const world = await expiringOn("2027-01-10");
    const ready = { "Runner/ci/build/Reconciled": 1 };
    expect(await scrape(world)).toEqual({
      ready,
      warning: { "Runner/ci/build/AccessTokenExpiring": 1 },
      expiry: { "Runner/ci/build": JANUARY_10 },
    });
    world.edit(managed({}, CREATE_TOKEN));
    await world.settle();
    expect(await scrape(world)).toEqual({ ...NOTHING, ready });
  });

  test("shows a warning in place of the expiry once GitLab rejects the token", async () => {
    const world = await expiringOn("2027-01-10");
    world.gitlab.accessTokens.clear();
    await world.pass(DAY + HOUR);
    const { warning, expiry } = await scrape(world);
    expect({ warning, expiry }).toEqual({ warning: { "Runner/ci/build/AccessTokenInvalid": 1 }, expiry: {} });
  });

  test("has no series once it is finalized", async () => {
    const world = await expiringOn("2027-01-10");
    world.store.delete(world.parent);
    await world.pass(MINUTE);
    expect({ parent: world.parent, ...(await scrape(world)) }).toEqual({ parent: undefined, ...NOTHING });
  });

  test.for([
    [10 * MINUTE, 30 * MINUTE],
    [10 * SECOND, 10 * MINUTE],
  ])("with a sync period of %i ms has no series %i ms after its last sync", async ([syncPeriod, lifetime]) => {
    const world = await expiringOn("2027-01-10", managed(), new World({ syncPeriod }));
    world.now += lifetime - 1;
    expect(await seriesOf(world, EXPIRY)).toEqual({ "Runner/ci/build": JANUARY_10 });
    world.now += 1;
    expect(await scrape(world)).toEqual(NOTHING);
  });
});

test("a MultiRunner shows the earliest expiry, and each reason once", async () => {
  const world = new World();
  world.gitlab.accessTokens.get(CREATE_TOKEN).expires_at = "2027-01-10";
  const entries = [API_TOKEN, CREATE_TOKEN, CREATE_TOKEN].map((token, at) => ({
    name: `e${at}`,
    ...managed({}, token),
  }));
  expect(await scrape(await expiringOn("2027-03-01", { concurrent: 4, entries }, world))).toEqual({
    ready: { "MultiRunner/ci/build/Reconciled": 1 },
    warning: { "MultiRunner/ci/build/AccessTokenExpiring": 1 },
    expiry: { "MultiRunner/ci/build": JANUARY_10 },
  });
});

test("a class's token shows on the class alone, and a deleted class ends after three sync periods", async () => {
  const world = await expiringOn("2027-01-10", teamSpec(), new ClassWorld());
  await world.pass(HOUR);
  expect(await scrape(world)).toEqual({
    ready: { "Runner/ci/build/Reconciled": 1, "RunnerClass//team/Reconciled": 1 },
    warning: { "RunnerClass//team/AccessTokenExpiring": 1 },
    expiry: { "RunnerClass//team": JANUARY_10 },
  });
  world.store.delete(world.runnerClass);
  await world.pass(30 * MINUTE);
  expect(await scrape(world)).toEqual({ ...NOTHING, ready: { "Runner/ci/build/ClassMissing": 0 } });
});

describe("after a restart", () => {
  /** The new process starts a minute after one of the object's checks, and has had no request yet. */
  async function restarted() {
    const world = await expiringOn("2027-03-01");
    await world.pass(HOUR);
    const checkAt = nextCheck(world.parent.metadata.uid, world.settings, world.now + 10 * MINUTE);
    await world.pass(checkAt - 9 * MINUTE - world.now);
    world.restart();
    expect(await scrape(world)).toEqual(NOTHING);
    return { world, checkAt };
  }

  test.for([0, 30 * SECOND])("the expiry is back if the first request comes %i ms after the check", async (delay) => {
    const { world, checkAt } = await restarted();
    world.now = checkAt + delay;
    await world.step();
    expect(await seriesOf(world, EXPIRY)).toEqual({ "Runner/ci/build": MARCH_1 });
  });

  test("an earlier request does not ask GitLab, and the token then costs one call a day", async () => {
    const { world } = await restarted();
    const seen = async () => ({ expiry: await seriesOf(world, EXPIRY), reads: world.gitlab.count("accessToken") });
    await world.settle();
    expect(await seen()).toEqual({ expiry: {}, reads: 1 });
    await world.pass(10 * MINUTE);
    expect(await seen()).toEqual({ expiry: { "Runner/ci/build": MARCH_1 }, reads: 2 });
    await world.pass(23 * HOUR);
    expect(await seen()).toEqual({ expiry: { "Runner/ci/build": MARCH_1 }, reads: 2 });
  });

  test("an answer that comes after the reply shows without another sync", async () => {
    const { world, checkAt } = await restarted();
    const held = [];
    world.around = (call, _replica, send) =>
      call.url.endsWith("/self") ? new Promise((release) => held.push(release)).then(send) : send();
    world.now = checkAt;
    await world.step();
    expect(await seriesOf(world, EXPIRY)).toEqual({});
    for (const release of held) release();
    await expect.poll(() => seriesOf(world, EXPIRY)).toEqual({ "Runner/ci/build": MARCH_1 });
  });
});
