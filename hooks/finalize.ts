import { keepChild } from "../lib/children/kept.ts";
import type { Problem } from "../lib/core/finding.ts";
import { kubernetesTime, MINUTE, SECOND } from "../lib/core/time.ts";
import { type CompositeReply, type CompositeRequest, resyncAt } from "../lib/protocol/messages.ts";
import { type EntryInput, entryInputs } from "../lib/registration/input.ts";
import { leftBehindOf } from "../lib/registration/outcome.ts";
import { admitAll } from "../lib/render/admission.ts";
import { drainingChildren, drainOf, isOrphaned, nextLook } from "../lib/render/drain.ts";
import { type RequestView, resolve } from "../lib/resolve/request.ts";
import { deriveStatus, type Report } from "../lib/status/derive.ts";
import { aboutEntry, unchangedReport } from "../lib/status/sync-report.ts";
import { type Context, logFieldsOf } from "./context.ts";
import { logStatus } from "./log-status.ts";
import { postponeIfTooSoon } from "./postponement.ts";

const RETRY_AFTER = 5 * SECOND;
/** An expired token cannot delete its runner, so one this close to its end is used before the drain is over. */
const EXPIRY_MARGIN = 5 * MINUTE;

/** Stops the manager, waits for its jobs, deregisters, and only then lets the object go. */
export async function finalize(request: CompositeRequest, context: Context): Promise<CompositeReply> {
  const { settings, clock, driver, log } = context;
  const view = resolve(request, settings);
  const { resolved, observed, previous } = view;
  const { parent } = resolved;
  if (isOrphaned(view, request.children)) {
    const runnerIds = observed.record.runners.map(({ id }) => id);
    log.warn(
      { ...logFieldsOf(parent), runnerIds },
      "orphan deletion: the manager and its runners are left as they are",
    );
    return finished(
      view,
      "the manager and its runners were left as they are",
      observed.children.map(keepChild),
      context,
    );
  }

  const drain = drainOf(view, clock());
  const since = previous.common.deregistration_started_at;
  const waitingSince = Math.min(since ? Date.parse(since) : clock(), drain.endsAt);
  const isExpiring = ({ stored, retiring }: EntryInput): boolean =>
    [stored, ...retiring].some(
      (runner) => runner?.expiresAt !== undefined && Date.parse(runner.expiresAt) - clock() < EXPIRY_MARGIN,
    );
  const due = entryInputs(view, driver.entriesOf(parent.uid).keys()).filter((one) => drain.isOver || isExpiring(one));
  const outcomes = await driver.run(
    due.map((input) => ({ ...input, deletion: { of: "parent", since: waitingSince } })),
  );
  const problems = outcomes.flatMap(({ entry, problems }) =>
    problems.map((problem) => aboutEntry(problem, entry, view)),
  );
  if (drain.isOver && problems.length === 0)
    return finished(view, "the manager has stopped and its runners are deregistered", [], context);

  const report = reportOf(view, drain.isOver ? problems : [{ reason: "Draining", message: drain.message }], context);
  const status = deriveStatus({
    ...report,
    extra: {
      ...report.extra,
      drain_started_at: drain.startedAt === undefined ? undefined : kubernetesTime(drain.startedAt),
      deregistration_started_at: drain.isOver ? (since ?? kubernetesTime(clock())) : undefined,
    },
  });
  const wakeAt = drain.isOver ? clock() + RETRY_AFTER : nextLook(drain, clock());
  const admitted = admitAll(drainingChildren(view, clock()), observed.children);
  const children = admitted.map(({ child }) => child);
  const reply = { status, children, finalized: false, ...resyncAt(wakeAt, clock()) };
  postponeIfTooSoon(reply, { view, admitted }, context);
  logStatus(view, status, context);
  return reply;
}

function reportOf(view: RequestView, problems: Problem[], { driver, clock }: Context): Report {
  const leftBehind = leftBehindOf(driver.entriesOf(view.resolved.parent.uid));
  return { ...unchangedReport(view, problems, clock()), warnings: [], leftBehind, threshold: 0 };
}

function finished(
  view: RequestView,
  message: string,
  children: CompositeReply["children"],
  context: Context,
): CompositeReply {
  const status = deriveStatus(reportOf(view, [{ reason: "Finalized", message }], context));
  logStatus(view, status, context);
  context.metrics.objectSeen(view.resolved.parent, undefined);
  return { status, children, finalized: true };
}
