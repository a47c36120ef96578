import { isSameRunner, type Retiring, type Runner, refKey } from "../api/record.ts";
import { sha256 } from "../core/json.ts";
import type { Account } from "../gitlab/connection.ts";
import { fits, matches, type Wanted } from "../resolve/wanted.ts";
import type { EntryMemo, Result, Setback } from "./memo.ts";
import { checkAfterFirstContact, deletionTime, healingWait, rotationTime, shortWait } from "./schedule.ts";
import {
  claimedRunner,
  currentRunner,
  evidenceKey,
  needsNewRunner,
  ownResults,
  type Situation,
  targetOf,
} from "./situation.ts";

export type Action =
  /** Make sure that a runner from the memo still has a token that works. */
  | { kind: "confirm"; result: Result }
  /** Take a marked runner over, or else create one. */
  | { kind: "acquire"; wanted: Wanted; account: Account }
  | { kind: "update"; runner: Runner; wanted: Wanted; account: Account }
  | { kind: "reset"; runner: Runner; account: Account }
  /** The periodic check. `against` is set where drift is corrected. */
  | { kind: "check"; runner: Runner; against: { wanted: Wanted; account: Account } | undefined }
  /** Search for runners that no record names. */
  | { kind: "audit" }
  | { kind: "delete"; runner: Retiring };

export type ActionOf<Kind extends Action["kind"]> = Extract<Action, { kind: Kind }>;

export interface Step {
  action: Action;
  /** Tells this step from the entry's others. */
  name: string;
  /** Not before this time. */
  at: number;
  /** Its last failure, if it is still the same step. */
  setback: Setback | undefined;
  input: () => string;
}

type Timed = [at: number, action: Action];
const AT_ONCE = 0;

/** Everything that is to be done for an entry, now or later, the most pressing first. It changes nothing. */
export function plan(situation: Situation, memo: EntryMemo): Step[] {
  const current = currentRunner(situation, memo);
  const unproven = unprovenResult(situation, memo, current);
  // Until we know which token is the live one, anything else could break it.
  if (unproven) return [toStep([AT_ONCE, { kind: "confirm", result: unproven }], situation, memo)];
  const changes = changeSteps(situation, memo, current);
  const searches = changes.some(([, action]) => action.kind === "acquire") ? [] : auditSteps(situation, memo);
  const upkeep = current ? upkeepSteps(situation, memo, current) : [];
  return [...changes, ...upkeep, ...searches, ...deleteSteps(situation, memo)].map((timed) =>
    toStep(timed, situation, memo),
  );
}

function toStep([at, action]: Timed, { wanted, account }: Situation, memo: EntryMemo): Step {
  const name = action.kind === "delete" ? `delete ${refKey(action.runner)}` : action.kind;
  const input = (): string =>
    sha256(JSON.stringify([wanted?.hash, account, "runner" in action && action.runner.token]));
  const last = memo.setbacks.get(name);
  const setback = last !== undefined && last.input === input() ? last : undefined;
  return { action, name, input, setback, at: Math.max(at, setback?.retryAt ?? 0) };
}

function unprovenResult(situation: Situation, memo: EntryMemo, current: Runner | undefined): Result | undefined {
  const target = targetOf(situation, current);
  const wouldServe = (runner: Runner): boolean =>
    isSameRunner(runner, current) ||
    (target !== undefined && needsNewRunner(target, current, memo) && fits(runner, target));
  return ownResults(situation, memo).findLast(
    ({ runner, basis }) => basis !== situation.basis && runner.token !== current?.token && wouldServe(runner),
  );
}

function changeSteps(situation: Situation, memo: EntryMemo, current: Runner | undefined): Timed[] {
  const { account, statusHash, settings } = situation;
  const wanted = targetOf(situation, current);
  if (wanted === undefined || account === undefined) return [];
  if (current && !needsNewRunner(wanted, current, memo)) {
    return matches(current, wanted) ? [] : [[AT_ONCE, { kind: "update", runner: current, wanted, account }]];
  }
  const mayBeStale = claimedRunner(situation, memo) && (current === undefined || statusHash === wanted.hash);
  const at = mayBeStale ? (memo.missingSince ?? AT_ONCE) + shortWait(settings) : AT_ONCE;
  return [[at, { kind: "acquire", wanted, account }]];
}

function upkeepSteps(situation: Situation, memo: EntryMemo, runner: Runner): Timed[] {
  const { wanted, held, settings, managerAvailable } = situation;
  if (wanted === undefined && !held) return [];
  const account = situation.account?.url === runner.url ? situation.account : undefined;
  const trouble = memo.trouble?.token === runner.token ? memo.trouble : undefined;
  if (trouble?.state === "irreparable") return [];
  const resetAt = trouble?.state === "rejected" ? AT_ONCE : rotationTime(runner, settings);
  const resets: Timed[] = account ? [[resetAt, { kind: "reset", runner, account }]] : [];
  if (trouble?.state === "suspect") {
    return [...resets, [trouble.since + healingWait(memo, settings), { kind: "check", runner, against: undefined }]];
  }
  // Verifying makes a runner look online. That would be a lie while no manager runs it, and would hide one that
  // is never stored from the search for lost runners.
  const isInUse = managerAvailable && runner.token === situation.stored?.token;
  if (trouble || !isInUse || memo.nextCheckAt === undefined) return resets;
  const checkAt = Math.max(memo.nextCheckAt, checkAfterFirstContact(situation, memo, runner));
  const against = wanted?.inPlace && account && matches(runner, wanted) ? { wanted, account } : undefined;
  return [...resets, [checkAt, { kind: "check", runner, against }]];
}

function auditSteps(situation: Situation, memo: EntryMemo): Timed[] {
  const times = memo.doubts.map((doubt) => (doubt.searched ? doubt.settlesAt : AT_ONCE));
  if (situation.wanted && situation.account && owesSearch(situation, memo)) times.push(AT_ONCE);
  return times.length === 0 ? [] : [[Math.min(...times), { kind: "audit" }]];
}

export function owesSearch(situation: Situation, memo: EntryMemo): boolean {
  const hasEvidence = situation.lookupPending || claimedRunner(situation, memo) !== undefined;
  return hasEvidence && memo.searchedFor !== evidenceKey(situation);
}

function deleteSteps({ retiring, settings, isConfigured }: Situation, memo: EntryMemo): Timed[] {
  return retiring
    .filter((runner) => !memo.gone.has(refKey(runner)) && !(runner.token !== undefined && isConfigured(runner.token)))
    .map((runner) => [deletionTime(runner, memo, settings), { kind: "delete", runner }]);
}
