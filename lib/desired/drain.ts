import { z } from "zod";
import type { Owner } from "../api/owner.ts";
import { DEFAULT_DRAIN_SECONDS, drainSeconds } from "../children/manager-pod.ts";
import { managerLabels } from "../children/names.ts";
import { controllerUid, isBeingDeleted, type ObservedObject } from "../protocol/objects.ts";
import { SECOND } from "../time.ts";
import type { RequestView } from "./situations.ts";

const endedPod = z.object({ status: z.object({ phase: z.enum(["Succeeded", "Failed"]) }) });

export interface Drain {
  /** When we first asked for the Deployment to go, if we had to. */
  startedAt: number | undefined;
  endsAt: number;
  isOver: boolean;
}

/** Whether a deleted object's manager may still be finishing jobs. */
export function drainOf({ draft, observed, previous }: RequestView, now: number): Drain {
  const { owner, manager } = draft;
  const pods = observed.foreign.filter((object) => isManagerPod(object, owner) && !endedPod.safeParse(object).success);
  const told = previous.common.drain_started_at;
  // Not from the deletion itself, which may have come while the service was away and the manager still took jobs.
  const hasYetToStop = [observed.deployment, ...pods].some((one) => one !== undefined && !isBeingDeleted(one));
  const startedAt = told !== undefined ? Date.parse(told) : hasYetToStop ? now : undefined;
  const seconds = manager === undefined ? DEFAULT_DRAIN_SECONDS : drainSeconds(manager.spec);
  // A pod's deletion timestamp is when its own grace period ends, which an earlier spec may have set longer.
  const podEnds = pods.map(({ metadata }) => metadata.deletionTimestamp ?? 0);
  const endsAt = Math.max((startedAt ?? owner.deletedAt ?? now) + seconds * SECOND, ...podEnds);
  const isIdle = observed.deployment === undefined && pods.length === 0;
  return { startedAt, endsAt, isOver: isIdle || now >= endsAt };
}

function isManagerPod({ kind, metadata }: ObservedObject, owner: Owner): boolean {
  return (
    kind === "Pod" && Object.entries(managerLabels(owner)).every(([key, value]) => metadata.labels?.[key] === value)
  );
}

/** `kubectl delete --cascade=orphan`: the finalizer shows it, or later the children's lack of an owner. */
export function isOrphaned({ draft, observed }: RequestView, claimed: ObservedObject[]): boolean {
  const released = observed.children.filter((child) => !claimed.includes(child) && controllerUid(child) === undefined);
  return draft.owner.finalizers.includes("orphan") || released.length > 0;
}
