import { isDeepStrictEqual } from "node:util";
import type { Problem } from "../lib/core/finding.ts";
import { type CompositeReply, type CompositeRequest, resyncAt } from "../lib/protocol/messages.ts";
import type { Outcome } from "../lib/registration/outcome.ts";
import { reconcileAll } from "../lib/registration/reconcile.ts";
import { nextCheck } from "../lib/registration/schedule.ts";
import { type Admitted, admitAll } from "../lib/render/admission.ts";
import type { Prepared } from "../lib/render/check.ts";
import { type Assembly, assemble, keptAssembly } from "../lib/render/render.ts";
import { situationsOf } from "../lib/resolve/request.ts";
import { thresholdEnd } from "../lib/status/conditions.ts";
import { deriveStatus, type Report } from "../lib/status/derive.ts";
import { APPLY_PATIENCE, keepsChangingWarning, notAppliedProblem, unappliedChildren } from "../lib/status/progress.ts";
import { aboutEntry, standingReport, syncReport } from "../lib/status/sync-report.ts";
import { watchAccessToken } from "./access-tokens.ts";
import { type Context, workbenchFor } from "./context.ts";
import { noteStatus } from "./note-status.ts";
import { postponeIfTooSoon } from "./postponement.ts";

export async function sync(request: CompositeRequest, context: Context): Promise<CompositeReply> {
  const { preparer, clock, memo } = context;
  const prepared = preparer.prepare(request, clock());
  const { draft, observed, previous, obstacles } = prepared;
  const { owner } = draft;
  if (obstacles.length > 0) {
    const admitted = admitAll(keptAssembly(observed).children, observed.children);
    const report = standingReport(prepared, [...obstacles, ...draft.problems], clock());
    return reply(prepared, { report, admitted, wakeTimes: [] }, context);
  }

  const situations = situationsOf(prepared, memo.of(owner.uid).entries.keys());
  const [warnings, outcomes] = await Promise.all([
    Promise.all(
      situations.map(async (situation) =>
        (await watchAccessToken(situation, previous, context)).map((warning) =>
          aboutEntry(warning, situation.entry, prepared),
        ),
      ),
    ),
    reconcileAll(situations.map((situation) => [situation, workbenchFor(context, owner, situation.entry)])),
  ]);

  const assembly = assemblyFor(prepared, outcomes, clock());
  const admitted = admitAll(assembly.children, observed.children);
  const unapplied = unappliedChildren(
    admitted.map(({ child }) => child),
    observed,
  );
  const { problems, patienceEnds } = watchApplying(prepared, unapplied, context);
  const report = syncReport(prepared, { assembly, outcomes, unapplied, problems, warnings: warnings.flat() }, clock());
  const grantEnds = assembly.record.grants.flatMap(({ until }) => (until === undefined ? [] : [Date.parse(until)]));
  const wakeTimes = [
    ...outcomes.map(({ wakeAt }) => wakeAt),
    ...grantEnds.filter((end) => end > clock()),
    patienceEnds,
  ];
  return reply(prepared, { report, admitted, wakeTimes }, context);
}

function assemblyFor({ draft, observed, settings, projection }: Prepared, outcomes: Outcome[], now: number): Assembly {
  // A Secret written now would lack the runners that the real one may turn out to hold.
  if (observed.secret === undefined && outcomes.some(({ awaitsRecord }) => awaitsRecord)) return keptAssembly(observed);
  const registrations = outcomes.map(({ entry, runner, retiring }) => ({ entry, runner, retiring }));
  if (isDeepStrictEqual(registrations, projection.registrations)) return projection.assembly;
  return assemble({ draft, observed, registrations, settings, now });
}

function watchApplying(
  { draft, previous }: Prepared,
  unapplied: string[],
  { memo, clock }: Context,
): { problems: Problem[]; patienceEnds: number } {
  const own = memo.of(draft.owner.uid);
  const children = `${draft.owner.generation} ${unapplied.join()}`;
  if (own.unapplied?.children !== children) own.unapplied = { children, since: clock() };
  if (unapplied.length === 0) return { problems: [], patienceEnds: Number.POSITIVE_INFINITY };
  const problem = notAppliedProblem(unapplied);
  const patienceEnds = own.unapplied.since + APPLY_PATIENCE;
  const wasTold = previous.generation === draft.owner.generation && previous.common.error?.includes(problem.message);
  if (!wasTold && clock() < patienceEnds) return { problems: [], patienceEnds };
  return { problems: [problem], patienceEnds: Number.POSITIVE_INFINITY };
}

interface Result {
  report: Report;
  admitted: Admitted[];
  wakeTimes: number[];
}

function reply(prepared: Prepared, { report, admitted, wakeTimes }: Result, context: Context): CompositeReply {
  const { settings, clock, conflicts } = context;
  const { uid } = prepared.draft.owner;
  const now = clock();
  const repeated = conflicts.repeated(uid, now);
  const rewritten = admitted.flatMap(({ conflict }) => (conflict?.by === "webhook" ? conflict.fields : []));
  const changing = [...rewritten, ...repeated.fields];
  const status = deriveStatus({ ...report, warnings: [...report.warnings, ...changing.map(keepsChangingWarning)] });
  const graceEnds = thresholdEnd(status.conditions ?? [], settings.readyThreshold) || Number.POSITIVE_INFINITY;
  const wakeAt = Math.min(nextCheck(uid, settings, now), graceEnds, repeated.until, ...wakeTimes);
  const content = { status, children: admitted.map(({ child }) => child), ...resyncAt(wakeAt, now) };
  postponeIfTooSoon(content, { view: prepared, admitted }, context);
  noteStatus(prepared, status, context);
  return content;
}
