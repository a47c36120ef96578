import { CA_KEY, CONFIG_KEY } from "../api/names.ts";
import type { RunnerInStatus } from "../api/previous-status.ts";
import type { KeptOptions } from "../api/record.ts";
import type { LeftBehind, MountedFiles, Status } from "../api/status.ts";
import { PROGRESSING } from "../children/manager-state.ts";
import type { Problem, Warning } from "../core/finding.ts";
import { isTable, sha256 } from "../core/json.ts";
import type { Outcome } from "../registration/outcome.ts";
import type { Admitted } from "../render/admission.ts";
import type { Checked } from "../render/check.ts";
import type { RepeatedWrites } from "../render/conflicts.ts";
import type { Desired } from "../render/render.ts";
import { unboundNamespaces } from "../resolve/build-bindings.ts";
import { entriesOf } from "../resolve/request.ts";
import type { RequestView } from "../resolve/view.ts";
import { deriveStatus, type StatusReport } from "./derive.ts";
import { mountedFiles, RELOADING } from "./reload.ts";
import { withSuspension } from "./suspension.ts";
import { notAppliedProblems, type Unapplied } from "./unapplied.ts";

/** What the stages of a sync have found, besides the request. */
export interface SyncResult {
  desired: Desired;
  outcomes: Outcome[];
  admitted: Admitted[];
  unapplied: Unapplied;
  repeated: RepeatedWrites;
  leftBehind: LeftBehind[];
}

export function syncStatus(view: Checked, result: SyncResult, now: number): Status {
  const { resolved, blockers } = view;
  const { admitted, repeated, leftBehind } = result;
  const unchanged = { problems: [...blockers, ...resolved.problems], warnings: resolved.warnings };
  const report = blockers.length > 0 ? unchanged : syncReport(view, result, now);
  const byWebhook = admitted.flatMap(({ conflict }) => (conflict?.by === "webhook" ? conflict.fields : []));
  const warnings = [...report.warnings, ...[...byWebhook, ...repeated.fields].map(keepsChangingWarning)];
  return deriveStatus(view, { ...report, problems: withSuspension(report.problems, view), warnings, leftBehind }, now);
}

function keepsChangingWarning(field: string): Warning {
  const fix = "exempt it from the webhook or controller that does so, or put the value that it wants in the spec";
  return { reason: "ChildKeepsChanging", message: `${field} is changed whenever it is applied; ${fix}` };
}

function syncReport(view: RequestView, result: SyncResult, now: number): StatusReport {
  const { resolved } = view;
  const { desired, outcomes } = result;
  const { overdue } = result.unapplied;
  const errors = [
    ...resolved.problems,
    ...outcomes.flatMap((outcome) => outcome.problems),
    ...notAppliedProblems(result.unapplied),
  ];
  const files = mountedFiles(view, now);
  const data = desired.children.find(({ kind }) => kind === "ConfigMap")?.data;
  return {
    problems: errors.length > 0 ? errors : progressProblems(view, result, files),
    warnings: [...outcomes.flatMap((outcome) => outcome.warnings), ...resolved.warnings],
    runners: runnersForStatus(view, result),
    keptOptions: keptOptionsForStatus(view, desired),
    pendingLookups: outcomes.filter((outcome) => outcome.lookupPending).map(({ entry }) => entry),
    extra: {
      config_map_version: isTable(data) ? sha256(`${data[CONFIG_KEY]}${data[CA_KEY] ?? ""}`).slice(0, 40) : undefined,
      mounted_files: files,
      ...(overdue && { unapplied_children: overdue }),
    },
  };
}

/** Why an object without errors is not ready yet. */
function progressProblems(
  { resolved, observed }: RequestView,
  { desired, unapplied: { children: unapplied } }: SyncResult,
  files: MountedFiles | undefined,
): Problem[] {
  // An optional credential may be absent, but not when that leaves nothing to run or an edit unapplied.
  if (desired.config === undefined || desired.outdated.length > 0) {
    const absent = resolved.warnings.filter(({ reason }) => reason === "CredentialAbsent");
    return absent.length > 0 ? absent.map((warning) => ({ ...warning, reason: "CredentialMissing" })) : [PROGRESSING];
  }
  const needsOnlyFiles = observed.secret && unapplied.every(({ kind }) => kind === "Secret" || kind === "ConfigMap");
  // The rest of the record does not affect Ready.
  const areRunnersStored = desired.record.runners.every(({ token, hash }) =>
    observed.record.runners.some((one) => one.token === token && one.hash === hash),
  );
  if (!needsOnlyFiles || !areRunnersStored) return [PROGRESSING];
  const { problem } = observed.running;
  const isStored = desired.config === observed.config && unapplied.every(({ kind }) => kind === "Secret");
  if (problem) return [isStored ? problem : PROGRESSING];
  const unbound = unboundNamespaces(desired.record.grants, resolved.parent, observed.buildBindings);
  if (unbound.length > 0) {
    const fix = "if that lasts, check that the namespace exists and look at its Events with kubectl describe namespace";
    const message = `waiting for the manager's RoleBinding in ${unbound.join(", ")}; ${fix}`;
    return [{ reason: "Progressing", message }];
  }
  return isStored && files?.changed_at === undefined ? [] : [RELOADING];
}

/** They stay while the entry is without a runner, for its next one. */
function keptOptionsForStatus(view: RequestView, { record }: Desired): Map<string, KeptOptions> {
  const { keptOptions } = view.previous;
  const recorded = new Map(record.runners.map(({ entry, kept }) => [entry, kept]));
  const pairs = entriesOf(view, keptOptions.keys()).flatMap(({ name, intent }): [string, KeptOptions][] => {
    const kept = recorded.get(name) ?? keptOptions.get(name);
    return kept && (intent === "managed" || intent === "blocked") ? [[name, kept]] : [];
  });
  return new Map(pairs);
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
  const newer = outcomes
    .filter(({ entry, keepsStatusId }) => keepsStatusId && inStatus.has(entry))
    .map(({ entry }) => entry);
  for (const { entry, id, hash, expiresAt } of desired.record.runners)
    if (!newer.includes(entry)) inStatus.set(entry, { id, hash, expiresAt });
  return inStatus;
}
