import { type Retiring, refKey } from "../api/record.ts";
import type { Problem } from "../core/finding.ts";
import { uniqueBy } from "../core/json.ts";
import { DAY, MINUTE, SECOND } from "../core/time.ts";
import { GitLabFailure } from "../gitlab/failure.ts";
import { matches } from "../resolve/wanted.ts";
import { retired, unrecordedRunners } from "./outcome.ts";
import { owesSearch } from "./plan.ts";
import { inTurn } from "./reconcile.ts";
import { type Means, removeRunner } from "./remove.ts";
import { search } from "./search.ts";
import { problemOf } from "./setbacks.ts";
import { claimedRunner, evidenceKey, type Situation } from "./situation.ts";
import { reportLeftBehind, type Workbench } from "./workbench.ts";

/** How long a deletion waits for a GitLab that does not answer. */
const PATIENCE = 15 * MINUTE;
/** The time may have run out while the service, and not GitLab, was away. */
const LEAST_TRYING = 30 * SECOND;

export interface Removal {
  /** Evaluated once the entry's earlier work has ended. */
  runners: () => Retiring[];
  means: (url: string) => Means;
  /** Since when the deletion has been waiting for this. */
  since: number;
  before?: () => Promise<void>;
}

/** Deletes runners of one entry. Returns what stands in the way, or nothing when there is no more to do. */
export async function removeAll({ runners, means, since, before }: Removal, bench: Workbench): Promise<Problem[]> {
  for (const runner of runners()) bench.memo.retryWithToken(runner);
  const remaining = (): Retiring[] =>
    uniqueBy(runners(), refKey).filter((runner) => !bench.memo.gone.has(refKey(runner)));
  const problems: Problem[] = [];
  const attempt = (call: Promise<void> | undefined, action: "audit" | "delete"): Promise<unknown> | undefined =>
    call?.catch((error: unknown) => {
      if (!(error instanceof GitLabFailure)) throw error;
      problems.push(problemOf(error, action));
    });
  let isSearched = before === undefined;
  const ended = await inTurn(bench, async () => {
    await attempt(before?.(), "audit");
    isSearched = problems.length === 0;
    await Promise.all(remaining().map((runner) => attempt(removeRunner(runner, means(runner.url), bench), "delete")));
  });
  if (ended && problems.length === 0 && remaining().length === 0) return [];
  const problem = problems[0] ?? { reason: "Deregistering", message: "waiting for GitLab's answer" };
  const now = bench.clock();
  bench.memo.removalFailingSince ??= now;
  const hasTried = now - bench.memo.removalFailingSince >= LEAST_TRYING;
  if (now - since < (hasTried ? PATIENCE : DAY)) return [problem];
  for (const runner of [...remaining(), ...(isSearched ? [] : [{}])]) reportLeftBehind(bench, runner, problem.message);
  return [];
}

/** Deletes every runner that the entry has or may have. */
export function deregister(situation: Situation, bench: Workbench, since: number): Promise<Problem[]> {
  const { memo } = bench;
  const { stored, retiring, wanted, account, caFor, accountAt } = situation;
  const before = async (): Promise<void> => {
    // The guard has no access token, so what it had to abandon may yet be deleted by id.
    for (const [key, fate] of memo.gone) if (fate !== "deleted" && account) memo.gone.delete(key);
    // A search skips the recorded runners, so it is due again once the record has gone.
    const finalSearch = `final ${evidenceKey(situation)} ${stored === undefined} ${retiring.length}`;
    const isRecorded = wanted === undefined || (stored !== undefined && matches(stored, wanted));
    const hasReason = !isRecorded || owesSearch(situation, memo);
    if (memo.doubts.length > 0 || (account && hasReason && memo.searchedFor !== finalSearch)) {
      await search(situation, bench, "all");
      memo.searchedFor = finalSearch;
    }
    const claimed = claimedRunner(situation, memo);
    if (claimed && !account) reportLeftBehind(bench, claimed, "only status names it, and the access token is gone");
  };
  const runners = (): Retiring[] => [
    ...(stored ? [retired(stored)] : []),
    ...retiring,
    ...unrecordedRunners(situation, memo),
  ];
  return removeAll({ runners, before, since, means: (url) => ({ ca: caFor(url), account: accountAt(url) }) }, bench);
}
