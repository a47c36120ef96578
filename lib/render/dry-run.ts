import { childName } from "../api/names.ts";
import type { Owner } from "../api/parent.ts";
import type { Runner } from "../api/record.ts";
import type { Problem } from "../core/finding.ts";
import { annotationBytes, MAX_CHILD_BYTES } from "../protocol/limits.ts";
import { type Child, findObject } from "../protocol/objects.ts";
import { retired } from "../registration/outcome.ts";
import type { Observed } from "../resolve/observed.ts";
import type { Draft } from "../resolve/spec.ts";
import { matches } from "../resolve/wanted.ts";
import type { Assembly, Registration } from "./render.ts";

/** Stands for a token that GitLab has yet to issue. */
export const PLACEHOLDER_TOKEN = "glrt-PLACEHOLDER";

/** Room in the Secret, per runner, for a real token and for a second runner while one replaces the other. */
const HEADROOM_PER_RUNNER = 700;

/** The entries that a request is about: those of the spec, then those that only the record still has. */
export function entryNames(draft: Draft, { record }: Observed): string[] {
  const recorded = [...record.runners, ...record.retiring].map(({ entry }) => entry);
  return [...new Set([...draft.entries.map(({ name }) => name), ...recorded])];
}

/** The registrations as they would be if GitLab gave every entry what it asks for. */
export function projectedRegistrations(draft: Draft, observed: Observed): Registration[] {
  return entryNames(draft, observed).map((entry) => {
    const { wanted, table } = draft.entries.find(({ name }) => name === entry) ?? {};
    const stored = observed.record.runners.find((runner) => runner.entry === entry);
    const retiring = observed.record.retiring.filter((runner) => runner.entry === entry);
    if (!wanted || !table || (stored && matches(stored, wanted))) return { entry, runner: stored, retiring };
    const { url, hash, scope } = wanted;
    const runner: Runner = {
      entry,
      id: 0,
      url,
      hash,
      scope,
      token: PLACEHOLDER_TOKEN,
      obtainedAt: new Date(0).toISOString(),
    };
    return { entry, runner, retiring: stored ? [...retiring, retired(stored)] : retiring };
  });
}

export function sizeProblems({ children, record }: Assembly): Problem[] {
  const headroom = Math.max(0, record.runners.length - record.retiring.length / 2) * HEADROOM_PER_RUNNER;
  return children.flatMap((child) => {
    const bytes = annotationBytes(child) + (child.kind === "Secret" ? headroom : 0);
    if (bytes <= MAX_CHILD_BYTES) return [];
    const message = `the ${child.kind} would take ${Math.ceil(bytes / 1024)} KiB and Metacontroller can apply ${MAX_CHILD_BYTES / 1024} KiB; shorten the spec or the CA bundle, or split the object`;
    return [{ reason: "ChildTooLarge", message }];
  });
}

export function conflictProblems(children: Child[], { foreign }: Observed, owner: Owner): Problem[] {
  // The Secret counts even when there is nothing to render, since the ids in status may be all that is left of it.
  const wanted = [{ kind: "Secret", metadata: { name: childName(owner) } }, ...children];
  const taken = wanted.filter(({ kind, metadata }) => findObject(foreign, kind, metadata.name));
  if (taken.length === 0) return [];
  const names = [...new Set(taken.map(({ kind, metadata }) => `${kind} ${metadata.name}`))].join(", ");
  const fix =
    "delete it, rename this object, or, if it is the Go operator's or a restored one, run gitlab-runner-hooks adopt";
  return [
    {
      reason: "NameConflict",
      message: `something that is not this object's child has the name of its ${names}; ${fix}`,
    },
  ];
}
