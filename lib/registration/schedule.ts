import type { GitLabRunner } from "../api/record.ts";
import { sha256 } from "../core/json.ts";
import { HOUR, MINUTE, pauseAfter, SECOND } from "../core/time.ts";
import type { Settings } from "../settings/settings.ts";
import type { EntryInput } from "./input.ts";
import type { EntryState } from "./state.ts";

export const AT_ONCE = 0;
/**
 * The kubelet takes up to 90 s to mount a changed Secret, and the manager polls seconds later.
 * A shorter `retireAfter` says that this cluster is quicker.
 */
export const TIME_TO_FIRST_CONTACT = 2 * MINUTE;

/** How long a view of the cluster that may be stale has to hold before we act on it. */
export function staleCacheWait({ syncPeriod }: Settings): number {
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
export function firstCheck({ parent, settings, stored }: EntryInput, now: number): number {
  const lateness = stored === undefined ? 0 : Math.min(5 * SECOND, settings.syncPeriod / 2);
  return nextCheck(parent.uid, settings, now - lateness);
}

/**
 * GitLab stores a manager's features at its first contact, and then not for 40 minutes. Our check uses the manager's
 * system id, so it must come second, or a cancelled job would skip its `after_script`.
 */
export function checkTime({ obtainedAt }: GitLabRunner, input: EntryInput, { check }: EntryState): number {
  const { parent, settings, managerAvailableSince = 0 } = input;
  const inUseSince = Math.max(Date.parse(obtainedAt), managerAvailableSince, check.inUse?.since ?? 0);
  return Math.max(
    check.dueAt ?? AT_ONCE,
    nextCheck(parent.uid, settings, inUseSince + Math.min(TIME_TO_FIRST_CONTACT, settings.retireAfter)),
  );
}

export function rotationTime({ obtainedAt, expiresAt }: GitLabRunner, { syncPeriod }: Settings): number {
  if (expiresAt === undefined) return Number.POSITIVE_INFINITY;
  const life = Date.parse(expiresAt) - Date.parse(obtainedAt);
  // A token that arrives expired means that a clock is wrong, and rotating at once would never end.
  return Date.parse(obtainedAt) + (life > 0 ? Math.ceil((life * 2) / 3) : syncPeriod);
}

/** The wait before a rejected token is checked again. It grows while something keeps breaking the runner. */
export function repairWait(repairs: number, settings: Settings): number {
  return pauseAfter(repairs + 1, { first: staleCacheWait(settings), factor: 4, most: HOUR });
}
