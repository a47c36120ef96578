import type { Status } from "../api/status.ts";
import { nextCheck } from "../registration/schedule.ts";
import type { RequestView } from "../resolve/view.ts";
import { thresholdEnd } from "./conditions.ts";
import { reloadEnd } from "./reload.ts";
import type { SyncResult } from "./sync-status.ts";

/** When something will be due that no change in the cluster announces. */
export function nextSync(view: RequestView, result: SyncResult, status: Status, now: number): number {
  const { resolved, settings } = view;
  const { desired, outcomes, unapplied, repeated } = result;
  const ends = [
    ...desired.record.grants.map(({ until }) => Date.parse(until ?? "")),
    thresholdEnd(status.conditions ?? [], settings.readyThreshold),
    reloadEnd(status.mounted_files, view),
    unapplied.lookAt ?? 0,
  ];
  return Math.min(
    nextCheck(resolved.parent.uid, settings, now),
    repeated.until,
    ...ends.filter((end) => end > now),
    ...outcomes.map((outcome) => outcome.wakeAt),
  );
}
