import { type MirroredRunner, skipsGeneration } from "../api/previous-status.ts";
import { PROGRESSING } from "../children/manager-state.ts";
import type { Finding, Problem, Warning } from "../core/finding.ts";
import type { Outcome } from "../registration/outcome.ts";
import type { Assembly } from "../render/render.ts";
import type { RequestView } from "../resolve/request.ts";
import type { Report } from "./derive.ts";
import { configMapVersion, isRegistrationStored } from "./progress.ts";

export interface SyncResult {
  assembly: Assembly;
  outcomes: Outcome[];
  /** The children that the request does not show as returned. */
  unapplied: string[];
  problems: Problem[];
  warnings: Warning[];
}

/** The report for a request that changes nothing: the runners that status names stay named. */
export function standingReport(
  { draft, observed, previous, settings }: RequestView,
  problems: Problem[],
  now: number,
): Report {
  const { config_map_version } = previous.common;
  return {
    owner: draft.owner,
    previous,
    problems,
    warnings: draft.warnings,
    runners: previous.runners,
    leftBehind: [],
    pendingLookups: skipsGeneration(draft.owner, previous)
      ? draft.entries.filter(({ wanted }) => wanted).map(({ name }) => name)
      : previous.pendingLookups,
    extra: { config_map_version, replicas: observed.running.replicas },
    threshold: settings.readyThreshold,
    now,
  };
}

export function syncReport(view: RequestView, result: SyncResult, now: number): Report {
  const { draft } = view;
  const { assembly, outcomes } = result;
  const ofEntries = <Reason>(pick: (outcome: Outcome) => Finding<Reason>[]): Finding<Reason>[] =>
    outcomes.flatMap((outcome) => pick(outcome).map((finding) => aboutEntry(finding, outcome.entry, view)));
  const faults = [...draft.problems, ...ofEntries((outcome) => outcome.problems), ...result.problems];
  const standing = standingReport(view, faults.length > 0 ? faults : progressProblems(view, result), now);
  return {
    ...standing,
    warnings: [...result.warnings, ...ofEntries((outcome) => outcome.warnings), ...draft.warnings],
    runners: mirroredRunners(view, result),
    leftBehind: outcomes.flatMap((outcome) => outcome.leftBehind),
    pendingLookups: outcomes.filter((outcome) => outcome.lookupPending).map(({ entry }) => entry),
    extra: { ...standing.extra, config_map_version: configMapVersion(assembly.children) },
  };
}

export function aboutEntry<Reason>(finding: Finding<Reason>, entry: string, { draft }: RequestView): Finding<Reason> {
  return draft.owner.kind === "Runner"
    ? finding
    : { ...finding, message: `entry ${JSON.stringify(entry)}: ${finding.message}` };
}

/** Why an object without faults is not ready yet. */
function progressProblems({ draft, observed }: RequestView, { assembly, unapplied }: SyncResult): Problem[] {
  // An optional credential may be absent, but not when that leaves nothing to run or an edit unapplied.
  if (assembly.config === undefined || assembly.outdated.length > 0) {
    const absent = draft.warnings.filter(({ reason }) => reason === "CredentialAbsent");
    return absent.length > 0 ? absent.map((warning) => ({ ...warning, reason: "CredentialMissing" })) : [PROGRESSING];
  }
  const isApplied = isRegistrationStored(assembly, observed) && unapplied.every((child) => child.startsWith("Secret "));
  const problem = isApplied ? observed.running.problem : PROGRESSING;
  return problem === undefined ? [] : [problem];
}

function mirroredRunners(
  { draft, previous }: RequestView,
  { assembly, outcomes }: SyncResult,
): Map<string, MirroredRunner> {
  const mirrored = new Map<string, MirroredRunner>();
  // An id that nothing else holds stays for as long as its entry may want it back.
  for (const [entry, runner] of previous.runners) {
    const drafted = draft.entries.find(({ name }) => name === entry);
    const isWanted =
      drafted === undefined ? draft.manager === undefined : drafted.wanted !== undefined || drafted.table === undefined;
    if (isWanted && !outcomes.some((outcome) => outcome.entry === entry && outcome.statusIdIsGone))
      mirrored.set(entry, runner);
  }
  for (const { entry, id, hash, expiresAt } of assembly.record.runners) mirrored.set(entry, { id, hash, expiresAt });
  return mirrored;
}
