// The hook never sees the API server refuse a child, nor Metacontroller skip one whose name is taken. It can only
// notice that the child does not appear as returned.
import { LRUCache } from "lru-cache";
import { SPEC_HASH_ANNOTATION } from "../api/names.ts";
import { atMost } from "../core/cache.ts";
import type { Problem } from "../core/finding.ts";
import { isTable } from "../core/json.ts";
import { MINUTE, SECOND } from "../core/time.ts";
import { type Child, findObject, type ObservedObject } from "../protocol/objects.ts";
import type { Admitted } from "../render/admission.ts";
import type { Checked } from "../render/check.ts";

/** How long Metacontroller may take to apply a child before status says that something is in the way. */
const APPLY_TIMEOUT = 30 * SECOND;
const SHORTEST_PAUSE = 2 * SECOND;
const LONGEST_PAUSE = MINUTE;

export interface Unapplied {
  /** The children that the request does not show as they are returned. */
  children: Child[];
  /** Their kinds and names, once they have taken too long. */
  overdue?: string[];
  /** When to look at them again. */
  lookAt?: number;
}

/** Remembers since when each object has been waiting for the same children. */
export class UnappliedChildren {
  readonly #waiting = new LRUCache<string, { key: string; since: number }>(atMost(5000));

  watch({ resolved: { parent }, observed, previous, blockers }: Checked, admitted: Admitted[], now: number): Unapplied {
    const returned = blockers.length > 0 ? [] : admitted.map(({ child }) => child);
    const children = returned.filter(
      (one) => !isApplied(one, findObject(observed.children, one.kind, one.metadata.name)),
    );
    if (children.length === 0) {
      this.#waiting.delete(parent.uid);
      return { children };
    }
    const names = children.map(({ kind, metadata }) => `${kind} ${metadata.name}`);
    const key = `${parent.generation} ${names.join()}`;
    const earlier = this.#waiting.get(parent.uid);
    const since = earlier?.key === key ? earlier.since : now;
    this.#waiting.set(parent.uid, { key, since });
    // After a restart, status shows that the wait is over already.
    const isInStatus =
      previous.generation === parent.generation &&
      names.every((name) => previous.common.unapplied_children?.includes(name));
    const overdueAt = since + APPLY_TIMEOUT;
    // No event says that a taken name has become free. The longer a child has been absent, the rarer the tries.
    const isAbsent = ({ kind, metadata }: Child): boolean => !findObject(observed.children, kind, metadata.name);
    // Before the Secret is there, Metacontroller has not even tried.
    const mayBeTaken = observed.secret !== undefined && children.some(isAbsent);
    const pause = Math.min(Math.max(now - since, SHORTEST_PAUSE), LONGEST_PAUSE);
    const retryAt = mayBeTaken ? now + pause : Number.POSITIVE_INFINITY;
    return isInStatus || overdueAt <= now
      ? { children, overdue: names, lookAt: retryAt }
      : { children, lookAt: Math.min(overdueAt, retryAt) };
  }
}

function isApplied({ data, metadata }: Child, observed: ObservedObject | undefined): boolean {
  if (observed === undefined) return false;
  if (isTable(data)) return Object.entries(data).every(([key, value]) => observed.data?.[key] === value);
  return metadata.annotations?.[SPEC_HASH_ANNOTATION] === observed.metadata.annotations?.[SPEC_HASH_ANNOTATION];
}

export function notAppliedProblem(children: string[]): Problem {
  const refused = "if the API server refused it, kubectl describe shows why in this object's Events";
  const taken =
    "if there is no such Event, something else probably has that name, so delete that or rename this object";
  const message = `Metacontroller has not applied ${children.join(", ")}; ${refused}; ${taken}`;
  return { reason: "ChildNotApplied", message };
}
