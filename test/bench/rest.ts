import { setTimeout as sleep } from "node:timers/promises";
import { TIME_TO_FIRST_CONTACT } from "../../lib/registration/schedule.ts";
import { DEFAULT_SETTINGS } from "../../lib/settings/settings.ts";
import { runners } from "./objects.ts";
import { startSession } from "./session.ts";
import { mostWithin, surplusCalls } from "./statistics.ts";

const EVENT_LAG_MS = 1000;

export const restPeriod = (rest) => Math.min(rest, DEFAULT_SETTINGS.syncPeriod);

export async function startReadyFleet(count, options) {
  const session = await startSession("ours", options);
  const objects = runners(session.gitlab.url, count);
  await session.fleet.create(objects);
  await session.fleet.makeReady(objects);
  return { ...session, objects };
}

/** Leaves a ready fleet alone, apart from restarting the service half way. */
export async function rest(options, record) {
  const period = restPeriod(options.rest);
  const serviceArgs = [`--sync-period=${period}ms`];
  const { gitlab, cluster, hook, startHook, settle } = await startReadyFleet(options.runners, {
    ...options,
    serviceArgs,
  });
  // With a short period the checks never pause, so the last writes are waited for instead of silence.
  await (period < DEFAULT_SETTINGS.syncPeriod ? sleep(3000) : settle());

  // No runner is checked until its manager has had time to make contact.
  await sleep(TIME_TO_FIRST_CONTACT);

  const calls = [];
  gitlab.events.on("call", ({ operation, body }) =>
    calls.push({ at: performance.now(), operation, token: body.token }),
  );
  const writesBefore = cluster.writes().length;
  const restartMidway = async () => {
    await sleep(options.rest / 2);
    const firstWrite = cluster.writes().length;
    await hook.end();
    const callsSoFar = calls.length;
    await startHook();
    await sleep(EVENT_LAG_MS);
    const events = cluster
      .writes()
      .slice(firstWrite)
      .filter(({ resource }) => resource === "events");
    return { callsBeforeRestart: callsSoFar, restartEvents: events.length };
  };
  const [{ callsBeforeRestart, restartEvents }] = await Promise.all([restartMidway(), sleep(options.rest)]);

  const writes = cluster.writes().slice(writesBefore);
  for (const write of writes.slice(0, 10)) console.error(`written at rest: ${JSON.stringify(write)}`);
  const times = calls.map(({ at }) => at);
  record("rest", "ours", {
    // Metacontroller reports a sync that finds the service away in an Event.
    writesAtRest: writes.length - restartEvents,
    restartEvents,
    callsPerPeriod: calls.length / options.runners / (options.rest / period),
    checkedShare: new Set(calls.flatMap(({ token }) => token ?? [])).size / options.runners,
    accessTokenCalls: calls.filter(({ operation }) => operation === "accessToken").length,
    callsAfterRestart: calls.length - callsBeforeRestart,
    surplusCalls: surplusCalls(calls, period),
    busiestTenth: mostWithin(times, period / 10),
  });
}
