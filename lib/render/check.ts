import { childName } from "../api/names.ts";
import { retired } from "../api/record.ts";
import { asWritten } from "../children/secret-data.ts";
import { readStoredConfig } from "../config/runner-config.ts";
import { invalid, type Problem } from "../core/finding.ts";
import { annotationBytes, MAX_CHILD_BYTES } from "../protocol/limits.ts";
import { type Child, findObject, isBeingDeleted } from "../protocol/objects.ts";
import { recordedByEntry } from "../registration/input.ts";
import type { ResolvedEntry } from "../resolve/entry.ts";
import { entriesOf } from "../resolve/request.ts";
import { blockedSpec, type ResolvedSpec } from "../resolve/spec.ts";
import type { RequestView } from "../resolve/view.ts";
import { editEffect } from "../resolve/wanted.ts";
import { type Desired, type Registration, render } from "./render.ts";

/** Stands for a token that GitLab has yet to issue. */
export const PLACEHOLDER_TOKEN = "glrt-PLACEHOLDER";
/** Room in the Secret, per runner, for a real token and for a second runner while one replaces the other. */
const HEADROOM_PER_RUNNER = 700;

export interface Checked extends RequestView {
  /** The children if every call to GitLab succeeds. */
  dryRun: Desired;
  /** While there is one of these, no child is changed and GitLab is not called. */
  blockers: Problem[];
}

/** Finds out, before GitLab is called, whether the children could be applied. If not, the edit is blocked. */
export function check(given: RequestView, now: number): Checked {
  const view = { ...given, resolved: withoutNewRefused(given) };
  const { resolved, observed } = view;
  const dryRun = render(view, expectedRegistrations(view), now);
  const tooLarge = resolved.manager === undefined ? [] : sizeProblems(dryRun, view);
  const conflicts = nameConflicts(tooLarge.length > 0 ? [] : dryRun.children, view);
  // What already runs still needs its tokens renewed and its class's limits applied, so a conflict blocks only the edit.
  const isRunning = observed.record.runners.length > 0 || observed.deployment !== undefined;
  const againstEdit = isRunning ? [...tooLarge, ...conflicts] : tooLarge;
  const blockers = isRunning ? [] : conflicts;
  if (observed.recordProblem) blockers.push(observed.recordProblem);
  if (isBeingDeleted(observed.secret))
    blockers.push({
      reason: "RecordMissing",
      message: "the Secret is being deleted; its runners are replaced once it is gone",
    });
  const checked = { ...withTakeOverProblems(view), warnings: [...resolved.warnings, ...dryRun.warnings] };
  return {
    ...view,
    resolved: againstEdit.length > 0 ? blockedSpec(checked, againstEdit) : checked,
    dryRun,
    blockers,
  };
}

/** A field that the class does not allow is left out of what already runs. What is new does not start with one. */
function withoutNewRefused({ resolved, observed, renamed }: RequestView): ResolvedSpec {
  if (!resolved.problems.some(({ reason }) => reason === "FieldNotAllowed")) return resolved;
  const tables = readStoredConfig(observed.config || observed.maskedConfig)?.runners ?? [];
  const running = new Set([
    ...tables.map(({ name }) => renamed?.get(name) ?? name),
    ...observed.record.runners.map(({ entry }) => entry),
  ]);
  if (resolved.hasRefusedFields && running.size === 0) return blockedSpec(resolved, []);
  const entries = resolved.entries.map(
    (entry): ResolvedEntry =>
      entry.hasRefusedFields && !running.has(entry.name) ? { ...entry, intent: "blocked" } : entry,
  );
  return { ...resolved, entries };
}

/** `take_over` counts only for an entry that has no runner yet, which the spec alone does not show. */
function withTakeOverProblems({ resolved, observed }: RequestView): ResolvedSpec {
  const recordedFor = recordedByEntry(observed.record);
  const problems: Problem[] = [];
  const entries = resolved.entries.map((entry): ResolvedEntry => {
    const { name, takeOver } = entry;
    if (takeOver === undefined || recordedFor(name).stored) return entry;
    const rival = resolved.entries.find(
      (other) => other !== entry && takeOver.token && [other.ownToken, other.takeOver?.token].includes(takeOver.token),
    );
    const message = `entry ${JSON.stringify(name)} cannot take over a runner that entry ${JSON.stringify(rival?.name)} names too; give each entry its own runner`;
    const own = rival ? [invalid([], message)] : takeOver.problems;
    problems.push(...own);
    return own.length > 0 ? { ...entry, intent: "blocked" } : entry;
  });
  return problems.length > 0 ? { ...resolved, entries, problems: [...resolved.problems, ...problems] } : resolved;
}

function expectedRegistrations(view: RequestView): Registration[] {
  const recordedFor = recordedByEntry(view.observed.record);
  return entriesOf(view).map(({ name: entry, intent, wanted }) => {
    const { stored, retiring } = recordedFor(entry);
    if (intent !== "managed" || !wanted) return { entry, runner: stored, retiring };
    if (stored && editEffect(stored, wanted) === "none")
      return { entry, runner: { ...stored, className: undefined }, retiring };
    const { url, hash, scope } = wanted;
    const runner = { entry, id: 0, url, hash, scope, token: PLACEHOLDER_TOKEN, obtainedAt: new Date(0).toISOString() };
    return { entry, runner, retiring: stored ? [...retiring, retired(stored)] : retiring };
  });
}

function sizeProblems({ children, record }: Desired, { bundle }: RequestView): Problem[] {
  const headroom = "x".repeat(Math.max(0, record.runners.length - record.retiring.length / 2) * HEADROOM_PER_RUNNER);
  const grown = children.map((child) => (child.kind === "Secret" ? { ...child, headroom } : child));
  return (bundle ? [bundle(grown)] : grown).flatMap((child) => {
    const bytes = Math.max(annotationBytes(child), child.kind === "Secret" ? annotationBytes(asWritten(child)) : 0);
    if (bytes <= MAX_CHILD_BYTES) return [];
    const message = `the ${child.kind}${bundle ? " that bundles the shoot's objects" : ""} would take ${Math.ceil(bytes / 1024)} KiB and Metacontroller can apply ${MAX_CHILD_BYTES / 1024} KiB; shorten the spec or the CA bundle${bundle ? "" : ", or split the object"}`;
    return [{ reason: "ChildTooLarge", message }];
  });
}

function nameConflicts(children: Child[], { resolved, observed }: RequestView): Problem[] {
  // The Secret's name is always checked: a Secret of another operator or from a backup holds runners to be adopted.
  const wanted = [{ kind: "Secret", metadata: { name: childName(resolved.parent) } }, ...children];
  const taken = wanted.filter(({ kind, metadata }) => findObject(observed.foreign, kind, metadata.name));
  const names = [...new Set(taken.map(({ kind, metadata }) => `${kind} ${metadata.name}`))];
  const message = `these exist already and are not this object's children: ${names.join(", ")}; if they come from the Go operator or a backup, run gitlab-runner-hooks adopt; otherwise delete them or rename this object`;
  return taken.length === 0 ? [] : [{ reason: "NameConflict", message, taken: names }];
}
