import { isSameRunner, type Retiring, type Runner, type RunnerRef, refKey } from "../api/record.ts";
import type { LeftBehind } from "../api/status.ts";
import type { Findings, Problem, Warning } from "../core/finding.ts";
import { uniqueBy } from "../core/json.ts";
import { matches } from "../resolve/wanted.ts";
import type { EntryMemo } from "./memo.ts";
import { owesSearch, plan, type Step } from "./plan.ts";
import { deletionTime } from "./schedule.ts";
import { claimedRunner, currentRunner, isStatusIdGone, ownResults, type Situation } from "./situation.ts";

/** Where an entry stands after the steps that there was time for. */
export interface Outcome extends Findings {
  entry: string;
  /** The entry's runner, which may still be one with earlier options. */
  runner: Runner | undefined;
  /** Every other runner of the entry that still exists. */
  retiring: Retiring[];
  /** Status names a runner that the record lacks, and the view may yet turn out to be stale. */
  awaitsRecord: boolean;
  statusIdIsGone: boolean;
  /** GitLab may hold a runner that only this process, or nobody, knows of. */
  lookupPending: boolean;
  leftBehind: LeftBehind[];
  wakeAt: number;
}

export function outcomeOf(situation: Situation, memo: EntryMemo, now: number): Outcome {
  const { entry, wanted, stored, settings } = situation;
  const runner = currentRunner(situation, memo);
  const steps = plan(situation, memo);
  const claimed = claimedRunner(situation, memo);
  const acquiring = steps.find(({ action }) => action.kind === "acquire");
  const awaitsRecord = claimed !== undefined && acquiring !== undefined && !acquiring.setback && acquiring.at > now;

  const awaitsProof = steps.some(({ action }) => action.kind === "confirm");
  const recorded = situation.retiring.map((old) => ({
    ...old,
    deleteAfter: old.deleteAfter ?? new Date(deletionTime(old, memo, settings)).toISOString(),
  }));
  const isSurplus = (one: RunnerRef): boolean => !isSameRunner(one, runner) && !isDoneWith(one, situation, memo);
  const others = awaitsProof ? [] : unrecordedRunners(situation, memo);
  const retiring = uniqueBy<Retiring>([...recorded, ...(stored ? [retired(stored)] : []), ...others], refKey).filter(
    isSurplus,
  );
  const isStored = (one: RunnerRef): boolean =>
    [stored, ...situation.retiring].some((known) => isSameRunner(one, known));

  const isSettled = runner !== undefined && wanted !== undefined && matches(runner, wanted);
  const isUnfinished = steps.some(({ action }) => ["acquire", "confirm", "audit"].includes(action.kind));
  return {
    entry,
    runner,
    retiring,
    awaitsRecord,
    statusIdIsGone: isStatusIdGone(situation, memo),
    problems: problemsOf(steps, memo, { runner, isSettled, awaited: awaitsRecord ? claimed : undefined }),
    warnings: warningsOf(steps, situation, memo),
    lookupPending:
      isUnfinished ||
      !retiring.every(isStored) ||
      ((wanted !== undefined || situation.held) && owesSearch(situation, memo)),
    leftBehind: memo.leftBehind,
    wakeAt: Math.min(...steps.map((step) => step.at)),
  };
}

/** One that only a deletion by id can reach stays on record while the access token for its URL is missing. */
function isDoneWith(runner: RunnerRef, { wanted, account }: Situation, memo: EntryMemo): boolean {
  const fate = memo.gone.get(refKey(runner));
  const awaitsAccount = fate === "untried" && account === undefined && wanted?.url === runner.url;
  return fate !== undefined && !awaitsAccount;
}

export function retired({ entry, id, url, token, expiresAt }: Runner): Retiring {
  return { entry, id, url, token, expiresAt };
}

/** The runners that only the memo knows. A token is left out unless this caller may have it. */
export function unrecordedRunners(situation: Situation, memo: EntryMemo): Retiring[] {
  const own = ownResults(situation, memo);
  const { entry } = situation;
  return [
    ...memo.results.map((result) =>
      own.includes(result) ? retired(result.runner) : { entry, id: result.runner.id, url: result.runner.url },
    ),
    ...memo.strays.map(({ id, url }) => ({ entry, id, url })),
  ];
}

function warningsOf(steps: Step[], { wanted }: Situation, { driftRefusal }: EntryMemo): Warning[] {
  const delays = steps.flatMap(({ action, setback }): Warning[] =>
    action.kind === "delete" && setback
      ? [{ reason: "RetirementDelayed", message: `old runner ${action.runner.id}: ${setback.problem.message}` }]
      : [],
  );
  if (!wanted?.inPlace || driftRefusal === undefined) return delays;
  const message =
    "the runner was changed in GitLab, which refuses to let that be undone; check the access token's scope and role";
  return [...delays, { reason: "InPlaceUnavailable", message }];
}

interface Standing {
  runner: Runner | undefined;
  isSettled: boolean;
  awaited: RunnerRef | undefined;
}

function problemsOf(steps: Step[], { trouble }: EntryMemo, { runner, isSettled, awaited }: Standing): Problem[] {
  const pressing = steps.filter(({ action }) => action.kind !== "delete" && action.kind !== "audit");
  const failed = pressing.find((step) => step.setback)?.setback;
  if (failed) return [failed.problem];
  if (awaited) {
    const message = `status names runner ${awaited.id}, but the Secret does not; if that lasts, the runner is recovered or replaced`;
    return [{ reason: "RecordMissing", message }];
  }
  if (runner && trouble?.token === runner.token && trouble.wasRejected) {
    const message = `GitLab rejects the token of runner ${runner.id}; if that lasts, the token is reset or the runner replaced`;
    return [{ reason: "RunnerTokenRejected", message }];
  }
  const isChanging = pressing.some(({ action }) => ["acquire", "update", "confirm"].includes(action.kind));
  return isChanging && !isSettled ? [{ reason: "Registering", message: "waiting for GitLab's answer" }] : [];
}
