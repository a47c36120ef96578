import { GitLabFailure } from "../gitlab/failure.ts";
import { uniqueBy } from "../json.ts";
import type { Problem } from "../status/finding.ts";
import { MINUTE } from "../time.ts";
import { retired, unrecordedRunners } from "./outcome.ts";
import { owesSearch } from "./plan.ts";
import { inTurn } from "./reconcile.ts";
import { type Retiring, refKey } from "./record.ts";
import { type Means, removeRunner } from "./remove.ts";
import { search } from "./search.ts";
import { problemOf } from "./setbacks.ts";
import { claimedRunner, evidenceKey, type Situation } from "./situation.ts";
import { matches } from "./wanted.ts";
import { reportLeftBehind, type Workbench } from "./workbench.ts";

/** How long a deletion waits for a GitLab that does not answer. */
export const DEREGISTRATION_PATIENCE = 15 * MINUTE;

export interface Removal {
  /** Evaluated once the entry's earlier work has ended. */
  runners: () => Retiring[];
  means: (url: string) => Means;
  /** Report what cannot be deleted now, instead of asking for another try. */
  isLastTry: boolean;
  before?: () => Promise<void>;
}

/** Deletes runners of one entry. Returns what stands in the way, or nothing when there is no more to do. */
export async function removeAll({ runners, means, isLastTry, before }: Removal, bench: Workbench): Promise<Problem[]> {
  const remaining = (): Retiring[] =>
    uniqueBy(runners(), refKey).filter((runner) => !bench.memo.gone.has(refKey(runner)));
  const problems: Problem[] = [];
  const attempt = (call: Promise<void> | undefined, action: "audit" | "delete"): Promise<unknown> | undefined =>
    call?.catch((error: unknown) => {
      if (!(error instanceof GitLabFailure)) throw error;
      problems.push(problemOf(error, action));
    });
  const ended = await inTurn(bench, async () => {
    await attempt(before?.(), "audit");
    await Promise.all(remaining().map((runner) => attempt(removeRunner(runner, means(runner.url), bench), "delete")));
  });
  if (ended && problems.length === 0 && remaining().length === 0) return [];
  const problem = problems[0] ?? { reason: "Deregistering", message: "waiting for GitLab's answer" };
  if (!isLastTry) return [problem];
  for (const runner of remaining().length > 0 ? remaining() : [{}]) reportLeftBehind(bench, runner, problem.message);
  return [];
}

/** Deletes every runner that the entry has or may have. */
export function deregister(situation: Situation, bench: Workbench, isLastTry: boolean): Promise<Problem[]> {
  const { memo } = bench;
  const { stored, retiring, wanted, account, caFor, accountAt } = situation;
  const before = async (): Promise<void> => {
    // The guard has no access token, so what it had to abandon may yet be deleted by id.
    for (const [key, fate] of memo.gone) if (fate === "abandoned" && account) memo.gone.delete(key);
    const finalSearch = `final ${evidenceKey(situation)}`;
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
  return removeAll(
    { runners, before, isLastTry, means: (url) => ({ ca: caFor(url), account: accountAt(url) }) },
    bench,
  );
}
