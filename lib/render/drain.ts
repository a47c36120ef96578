import { withLongestDrain } from "../children/config-map.ts";
import { buildDrainBudget, drainBudgetName, readPodCount } from "../children/drain-budget.ts";
import { keepChild } from "../children/kept.ts";
import { DEFAULT_DRAIN_SECONDS, drainSeconds } from "../children/manager-pod.ts";
import { isAhead, kubernetesTime, SECOND } from "../core/time.ts";
import { type Child, controllerUid, findObject, type ObservedObject } from "../protocol/objects.ts";
import type { RequestView } from "../resolve/view.ts";

/** Kubernetes normally stops and counts the pods well within this time, so until then status names no problem. */
const NORMAL_DELAY = 30 * SECOND;
const FINISHING_JOBS = "waiting for the manager to finish its jobs";

export interface Drain {
  /** When the Deployment was first seen deleted. */
  startedAt: number | undefined;
  /** When the wait ends although pods may remain. Infinite while the manager has yet to be told to stop. */
  endsAt: number;
  isOver: boolean;
  /** What status says until it is over. */
  message: string;
}

const isBudget = ({ kind }: ObservedObject): boolean => kind === "PodDisruptionBudget";

/** Whether a deleted object's manager may still be finishing jobs. */
export function drainOf(view: RequestView, now: number): Drain {
  const { resolved, observed, previous } = view;
  const { shutdown, children } = observed;
  if (shutdown === "notStarted")
    return { startedAt: undefined, endsAt: Number.POSITIVE_INFINITY, isOver: false, message: FINISHING_JOBS };

  const told = previous.common.drain_started_at;
  // Not from the deletion itself, which may have come while the service was away and the manager still took jobs.
  const startedAt = told === undefined ? now : Date.parse(told);
  const name = drainBudgetName(resolved.parent);
  const budget = findObject(children, "PodDisruptionBudget", name);
  const pods = readPodCount(budget);
  // A pod's grace period starts when the garbage collector gets to it, which can be long after the Deployment went.
  const stoppedAt = pods?.changedAt ?? 0;
  const endsAt = Math.max(startedAt, isAhead(stoppedAt, now) ? 0 : stoppedAt) + longestDrainSeconds(view) * SECOND;
  const waiting: Drain = { startedAt, endsAt, isOver: now >= endsAt, message: FINISHING_JOBS };
  const explained = (fault: string): string => (now - startedAt < NORMAL_DELAY ? FINISHING_JOBS : fault);

  if (shutdown === "stopping") return waiting;
  if (shutdown === "over") return { ...waiting, isOver: true };
  if (pods === undefined) {
    const cause =
      budget === undefined
        ? "has not been created (see this object's Events)"
        : "has no status (check kube-controller-manager's disruption controller)";
    const fault = `waiting until ${kubernetesTime(endsAt)}, the end of the drain time: the PodDisruptionBudget ${name}, which counts the manager's pods, ${cause}`;
    return { ...waiting, message: explained(fault) };
  }
  if (pods.ready > 0) {
    const fault =
      "this object has no Deployment any more, but a pod with the manager's labels has not been told to stop; check the garbage collector, or delete the Deployment or ReplicaSet that owns the pod";
    return { startedAt, endsAt: Number.POSITIVE_INFINITY, isOver: false, message: explained(fault) };
  }
  return pods.all === 0 ? { ...waiting, isOver: true } : waiting;
}

/** Counted from the start of the drain, so that syncs in between do not delay the report of a problem. */
export function nextLook({ startedAt, endsAt }: Drain, now: number): number {
  return Math.min(endsAt, now + NORMAL_DELAY - ((now - (startedAt ?? now)) % NORMAL_DELAY));
}

/** Jobs need the manager's ServiceAccount, its bindings and the CA to the end, so only the workload goes. */
export function drainingChildren(view: RequestView, now: number): Child[] {
  const { parent } = view.resolved;
  const { children } = view.observed;
  const name = drainBudgetName(parent);
  const isWorkload = (child: ObservedObject): boolean =>
    child === view.observed.deployment || (isBudget(child) && child.metadata.name !== name);
  const kept = children
    .filter((child) => !isWorkload(child) && !isBudget(child))
    .map(keepChild)
    .map((child) => (child.kind === "ConfigMap" ? withLongestDrain(child, longestDrainSeconds(view)) : child));
  // While the Deployment exists the count could miss a future pod, and a pod under two budgets cannot be evicted.
  return children.some(isWorkload) ? kept : [...kept, buildDrainBudget(parent, now)];
}

function longestDrainSeconds({ resolved: { manager }, observed }: RequestView): number {
  const wanted = manager && drainSeconds(manager.spec);
  return Math.max(wanted ?? 0, observed.longestDrainSeconds ?? wanted ?? DEFAULT_DRAIN_SECONDS);
}

/** `kubectl delete --cascade=orphan`: the finalizer shows it, or later the children's lack of an owner. */
export function isOrphaned({ resolved, observed }: RequestView, owned: ObservedObject[]): boolean {
  const released = observed.children.filter((child) => !owned.includes(child) && controllerUid(child) === undefined);
  return resolved.parent.finalizers.includes("orphan") || released.length > 0;
}
