import { type RunnerInStatus, skipsGeneration } from "../api/previous-status.ts";
import { PROGRESSING } from "../children/manager-state.ts";
import type { Problem } from "../core/finding.ts";
import type { Outcome } from "../registration/outcome.ts";
import type { Desired } from "../render/render.ts";
import { entriesOf, type RequestView } from "../resolve/request.ts";
import type { Report } from "./derive.ts";
import { configMapVersion, isRegistrationStored } from "./progress.ts";

export interface SyncResult {
  desired: Desired;
  outcomes: Outcome[];
  /** The children that the request does not show as returned. */
  unapplied: string[];
  problems: Problem[];
}

/** The report for a request that changes nothing: the runners that status names stay named. */
export function unchangedReport(view: RequestView, problems: Problem[], now: number): Report {
  const { resolved, observed, previous, settings } = view;
  const { config_map_version } = previous.common;
  return {
    parent: resolved.parent,
    previous,
    problems,
    warnings: resolved.warnings,
    runners: previous.runners,
    leftBehind: [],
    pendingLookups: skipsGeneration(resolved.parent, previous)
      ? resolved.entries.filter(({ wanted }) => wanted).map(({ name }) => name)
      : previous.pendingLookups,
    extra: { config_map_version, replicas: observed.running.replicas },
    threshold: settings.readyThreshold,
    now,
  };
}

export function syncReport(view: RequestView, result: SyncResult, now: number): Report {
  const { resolved } = view;
  const { desired, outcomes } = result;
  const faults = [...resolved.problems, ...outcomes.flatMap((outcome) => outcome.problems), ...result.problems];
  const unchanged = unchangedReport(view, faults.length > 0 ? faults : progressProblems(view, result), now);
  return {
    ...unchanged,
    warnings: [...outcomes.flatMap((outcome) => outcome.warnings), ...resolved.warnings],
    runners: runnersForStatus(view, result),
    pendingLookups: outcomes.filter((outcome) => outcome.lookupPending).map(({ entry }) => entry),
    extra: { ...unchanged.extra, config_map_version: configMapVersion(desired.children) },
  };
}

/** Why an object without faults is not ready yet. */
function progressProblems({ resolved, observed }: RequestView, { desired, unapplied }: SyncResult): Problem[] {
  // An optional credential may be absent, but not when that leaves nothing to run or an edit unapplied.
  if (desired.config === undefined || desired.outdated.length > 0) {
    const absent = resolved.warnings.filter(({ reason }) => reason === "CredentialAbsent");
    return absent.length > 0 ? absent.map((warning) => ({ ...warning, reason: "CredentialMissing" })) : [PROGRESSING];
  }
  const isApplied = isRegistrationStored(desired, observed) && unapplied.every((child) => child.startsWith("Secret "));
  const problem = isApplied ? observed.running.problem : PROGRESSING;
  return problem === undefined ? [] : [problem];
}

function runnersForStatus(view: RequestView, { desired, outcomes }: SyncResult): Map<string, RunnerInStatus> {
  const { runners } = view.previous;
  const deleted = outcomes.filter((outcome) => outcome.isStatusIdDeleted).map(({ entry }) => entry);
  // Keep an id that only status knows while its entry may still be managed, so that the runner can be recovered.
  const inStatus = new Map<string, RunnerInStatus>();
  for (const { name, intent } of entriesOf(view, runners.keys())) {
    const runner = runners.get(name);
    if (runner && (intent === "managed" || intent === "blocked") && !deleted.includes(name)) inStatus.set(name, runner);
  }
  for (const { entry, id, hash, expiresAt } of desired.record.runners) inStatus.set(entry, { id, hash, expiresAt });
  return inStatus;
}
