import { join } from "node:path";
import { cpuMs, peakMiB } from "./machine.ts";
import { entryCount } from "./objects.ts";
import { withPprof } from "./pprof.ts";
import { startSession } from "./session.ts";

/** The time is that of `act`. Costs are per entry and run on until the subject has settled. */
async function measure(session, entries, act) {
  const { gitlab, cluster, hook, controller } = session;
  const totals = () => ({
    gitlabCalls: gitlab.calls.length,
    writes: cluster.writes().length,
    controllerCpuMs: cpuMs(controller),
    ...(hook && { hookCpuMs: cpuMs(hook) }),
  });
  await hook?.readProbe();
  const before = totals();
  const seconds = await act();
  await session.settle();
  const costs = Object.entries(totals()).map(([name, total]) => [name, (total - before[name]) / entries]);
  const sample = { seconds, ...Object.fromEntries(costs), controllerMiB: peakMiB(controller) };
  if (hook === undefined) return sample;
  const hookMiB = peakMiB(hook);
  const { calls, syncs, longestMs } = await hook.readProbe();
  return {
    ...sample,
    hookMiB,
    hookCalls: calls / entries,
    syncs: syncs / entries,
    longestCallSeconds: longestMs / 1000,
  };
}

/**
 * Times the creation of `objectsAt(gitlabUrl)` as `work`, and on the same cluster their deletion if asked. `before`
 * and `after` are given the session and are not timed; `after` returns further figures.
 */
export async function provision({ work, subject, latency, objectsAt, thenDelete, before, after }, options, record) {
  const session = await startSession(subject, options);
  await before?.(session);
  const { gitlab, fleet, pprofAddress } = session;
  const objects = objectsAt(gitlab.url);
  const entries = entryCount(objects);
  const step = (name, act) => {
    const measured = () => measure(session, entries, () => act(objects));
    if (!pprofAddress) return measured();
    const stem = join(options.profile, `${options.label}-metacontroller-${name}`);
    return withPprof({ address: pprofAddress, stem, timeout: options.timeout }, measured);
  };

  gitlab.latency = latency;
  const created = await step("creating", fleet.create);
  // Speed counts for nothing if it came from leaving runners out or behind.
  if (gitlab.runners.size !== entries) throw new Error(`GitLab has ${gitlab.runners.size} runners, not ${entries}`);
  record(work, subject, { ...created, ...(await after?.(session, objects, options)) });
  if (thenDelete) record("delete", subject, await step("deleting", fleet.remove));
}
