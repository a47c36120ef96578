import { type Retiring, type Runner, refKey } from "../api/record.ts";
import { sha256 } from "../core/json.ts";
import { HOUR, MINUTE, pauseAfter, SECOND } from "../core/time.ts";
import type { Settings } from "../settings/settings.ts";
import type { EntryMemo } from "./memo.ts";
import type { Situation } from "./situation.ts";

/**
 * The kubelet takes up to 90 s to mount a changed Secret, and the manager polls seconds later.
 * A shorter `retireAfter` says that this cluster is quicker.
 */
const TIME_TO_FIRST_CONTACT = 2 * MINUTE;

/** How long a view of the cluster that may be stale has to hold before we act on it. */
export function shortWait({ syncPeriod }: Settings): number {
  return Math.min(10 * SECOND, syncPeriod);
}

/**
 * The object's first periodic check after `time`. Its place in the period comes from the uid, so a fleet's
 * checks are spread out and stay so across restarts.
 */
export function nextCheck(uid: string, { syncPeriod }: Settings, time: number): number {
  const phase = Number.parseInt(sha256(uid).slice(12, 22), 16) % syncPeriod;
  return phase + (Math.floor((time - phase) / syncPeriod) + 1) * syncPeriod;
}

/** The first request that a new process sees is most often the resync for a check that has just come due. */
export function firstCheck({ owner, settings, stored }: Situation, now: number): number {
  const lateness = stored === undefined ? 0 : Math.min(5 * SECOND, settings.syncPeriod / 2);
  return nextCheck(owner.uid, settings, now - lateness);
}

/**
 * GitLab stores a manager's features at its first contact, and then not for 40 minutes. Our check uses the manager's
 * system id, so it must come second, or a cancelled job would skip its `after_script`.
 */
export function checkAfterFirstContact(situation: Situation, { inUse }: EntryMemo, { obtainedAt }: Runner): number {
  const { owner, settings, managerAvailableSince = 0 } = situation;
  const since = Math.max(Date.parse(obtainedAt), managerAvailableSince, inUse?.since ?? 0);
  return nextCheck(owner.uid, settings, since + Math.min(TIME_TO_FIRST_CONTACT, settings.retireAfter));
}

export function rotationTime({ obtainedAt, expiresAt }: Runner, { syncPeriod }: Settings): number {
  if (expiresAt === undefined) return Number.POSITIVE_INFINITY;
  const life = Date.parse(expiresAt) - Date.parse(obtainedAt);
  // A token that seems born dead means that a clock is wrong, and rotating at once would never end.
  return Date.parse(obtainedAt) + (life > 0 ? Math.ceil((life * 2) / 3) : syncPeriod);
}

/** Something that keeps breaking the runner is answered ever more slowly. */
export function healingWait({ healings }: EntryMemo, settings: Settings): number {
  return pauseAfter(healings + 1, { first: shortWait(settings), factor: 4, most: HOUR });
}

/** For a runner that a request shows to be retiring. One without a token was never mounted. */
export function deletionTime(runner: Retiring, memo: EntryMemo, { retireAfter }: Settings): number {
  if (runner.deleteAfter !== undefined) return Date.parse(runner.deleteAfter);
  const since = memo.retiringSince.get(refKey(runner)) ?? Number.POSITIVE_INFINITY;
  return since + (runner.token === undefined ? 0 : retireAfter);
}
