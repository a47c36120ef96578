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
/** The customize hook does not ask for these, so a request never shows another's object with a child's name. */
const UNWATCHED_KINDS = ["Deployment", "RoleBinding", "PodDisruptionBudget", "NetworkPolicy"];

export interface Unapplied {
  /** The children that the request does not show as they are returned. */
  children: Child[];
  /** Their kinds and names, once they have taken too long. */
  overdue?: string[];
  /** Those of them whose name another object may have. */
  mayBeTaken?: string[];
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
    const names = children.map(titleOf);
    const key = `${parent.generation} ${names.join()}`;
    const earlier = this.#waiting.get(parent.uid);
    const since = earlier?.key === key ? earlier.since : now;
    this.#waiting.set(parent.uid, { key, since });
    // After a restart, status shows that the wait is over already.
    const isInStatus =
      previous.generation === parent.generation &&
      names.every((name) => previous.common.unapplied_children?.includes(name));
    const overdueAt = since + APPLY_TIMEOUT;
    const mayBeTaken = children
      .filter(({ kind }) => UNWATCHED_KINDS.includes(kind))
      .filter(({ kind, metadata }) => !findObject(observed.children, kind, metadata.name))
      .map(titleOf);
    // No event says that a taken name has become free, so try again, less often as time goes by. Until the Secret is
    // there, Metacontroller has not tried at all.
    const pause = Math.min(Math.max(now - since, SHORTEST_PAUSE), LONGEST_PAUSE);
    const retryAt = observed.secret && mayBeTaken.length > 0 ? now + pause : Number.POSITIVE_INFINITY;
    return isInStatus || overdueAt <= now
      ? { children, overdue: names, mayBeTaken, lookAt: retryAt }
      : { children, lookAt: Math.min(overdueAt, retryAt) };
  }
}

const titleOf = ({ kind, metadata }: Child): string => `${kind} ${metadata.name}`;

function isApplied({ data, metadata }: Child, observed: ObservedObject | undefined): boolean {
  if (observed === undefined) return false;
  if (isTable(data)) return Object.entries(data).every(([key, value]) => observed.data?.[key] === value);
  return metadata.annotations?.[SPEC_HASH_ANNOTATION] === observed.metadata.annotations?.[SPEC_HASH_ANNOTATION];
}

export function notAppliedProblems({ overdue, mayBeTaken = [] }: Unapplied): Problem[] {
  if (overdue === undefined) return [];
  const refused = `Metacontroller has not applied ${overdue.join(", ")}; if the API server refused, kubectl describe shows why in this object's Events`;
  const taken = `if there is no such Event, ${mayBeTaken.join(" or ")} probably exists and is not this object's, so delete it or rename this object`;
  return [{ reason: "ChildNotApplied", message: mayBeTaken.length > 0 ? `${refused}; ${taken}` : refused }];
}
