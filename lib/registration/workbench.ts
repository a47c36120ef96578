import type { Logger } from "pino";
import { type RunnerRef, refKey } from "../api/record.ts";
import { type Clock, kubernetesTime } from "../core/time.ts";
import type { GitLab } from "../gitlab/client.ts";
import type { Listings } from "../gitlab/listings.ts";
import type { EntryMemo } from "./memo.ts";

/** What acts on GitLab, shared by all requests. */
export interface Effects {
  gitlab: GitLab;
  listings: Listings;
  clock: Clock;
  onLeftBehind: () => void;
}

/** The same, set up for one entry. */
export interface Workbench extends Effects {
  entry: string;
  memo: EntryMemo;
  log: Logger;
}

/** Every way of giving up on a runner ends here, so that each leaves the same trace. */
export function reportLeftBehind(bench: Workbench, runner: Partial<RunnerRef>, cause: string): void {
  const { entry, memo, log, clock } = bench;
  const { id, url } = runner;
  const key = id === undefined ? undefined : refKey({ id, url: url ?? "" });
  if (key !== undefined && memo.reported.has(key)) return;
  if (key !== undefined) memo.reported.add(key);
  const others = memo.leftBehind.filter((noted) => noted.id !== id);
  memo.leftBehind = [...others, { entry, ...(id !== undefined && { id }), since: kubernetesTime(clock()) }];
  log.warn({ runnerId: id, url, cause }, "a runner may have been left behind in GitLab");
  bench.onLeftBehind();
}
