import { DAY, MINUTE } from "../../lib/core/time.ts";

/** The cases of docs/limits.md in which a runner may stay in GitLab. */
export const EXCUSES = [
  "lost reply",
  "restart",
  "other replica",
  "unguarded Secret",
  "out of the search's reach",
  "dead token",
  "orphan deletion",
  "GitLab away",
  "outside the grant",
  "forged by its tenant",
  "take-over never stored",
];

/**
 * Which of them covers a runner, if any. `made` is what the referee saw happen to it, and `lines` is the log: each case
 * counts only with its own trace there.
 */
export function excuseFor(made, { lines, user, deletion }) {
  const ofEntry = lines.filter(({ entry }) => made.entries.has(user.entryNamed(entry)));
  const own = ofEntry.filter(({ url }) => url === made.url);
  const reports = own.filter(({ msg }) => msg.includes("left behind"));
  const reportsById = reports.filter(({ runnerId }) => runnerId === made.id);
  if (deletion === "orphan" && lines.some(({ msg }) => msg.startsWith("orphan deletion"))) return "orphan deletion";
  if (made.wasForged) return "forged by its tenant";
  // The service cannot tell a Secret that went before any request showed it from one that was never written.
  if (made.isHandMade && (!made.wasRecorded || (made.lostItsSecret && !made.wasShown))) return "take-over never stored";

  const patienceEnd = Math.min(made.at + DAY, (made.doomedAt ?? Number.POSITIVE_INFINITY) + 15 * MINUTE);
  const failedSearches = made.isRecorded ? [] : ofEntry.filter(({ cause }) => cause?.startsWith("could not search"));
  if (
    [...reportsById, ...failedSearches].some(({ cause, time }) => cause.startsWith("could not") && time >= patienceEnd)
  )
    return "GitLab away";

  const mayRecover = user.mayWriteById && user.mayList;
  const { rejection } = made;
  if (rejection) {
    const isPresumed = own.some(({ runnerId, msg }) => runnerId === made.id && msg.includes("no longer knows"));
    const isBeyondId =
      !user.mayWriteById || rejection.lackedAccessToken || (rejection.byGuard && (!mayRecover || made.wasMissed));
    if (reportsById.length === 0 && !isPresumed) return undefined;
    return isBeyondId ? "dead token" : made.wasOutsideGrant ? "outside the grant" : undefined;
  }

  if (made.wasRecorded && !made.lostItsSecret) return undefined;
  if (!made.isHandMade && !own.some(({ msg, time }) => msg === "creating a runner" && time === made.at))
    return undefined;
  const isReported = reportsById.length > 0 || reports.some(({ runnerId, time }) => !runnerId && time >= made.at);
  if (!mayRecover && !made.wasAnswered && isReported) return "lost reply";

  if (made.wasOutsideGrant) return "outside the grant";

  const knowers = [...made.knownTo].filter(({ isDead }) => !isDead);
  if (knowers.length > 0 && !made.wasFinalizedUnknown) return undefined;
  if (mayRecover) return made.wasMissed ? "out of the search's reach" : undefined;
  if (made.lostItsSecret) return "unguarded Secret";
  return made.wasFinalizedUnknown ? "other replica" : "restart";
}
