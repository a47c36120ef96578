import { type GitLabRunner, isSameRunner } from "../api/record.ts";
import { editEffect, hashWithPause, matches, needsLookup } from "../resolve/wanted.ts";
import { backoffOf, hasGivenUp } from "./backoff.ts";
import { type Call, TASKS, type Task } from "./calls.ts";
import { currentRunner, isConfirmed, issuedToCaller, needsNewRunner, statusOnlyRunner, targetOf } from "./current.ts";
import type { EntryInput } from "./input.ts";
import { deletionTime, nextDeleteCall, runnersToDelete } from "./plan-delete.ts";
import { searchCall, searchTime } from "./plan-search.ts";
import { AT_ONCE, checkTime, repairWait, rotationTime, staleCacheWait } from "./schedule.ts";
import { type Backoff, type EntryState, knownAs, tokenStateOf } from "./state.ts";

export interface Step {
  call: Call;
  task: Task;
  /** Not before this time. */
  at: number;
  backoff: Backoff | undefined;
}

type Timed = [at: number, call: Call];

type Next = { call: Call } | { wakeAt: number };

/**
 * The next call for an entry, or when to look again. It serves sync, finalize and the Secret guard alike.
 * `atStart` is the state before this request's calls: what has failed since then waits for the next request.
 */
export function plan(input: EntryInput, state: EntryState, now: number, atStart: EntryState = state): Next {
  const earlier = new Set(atStart.backoffs.values());
  const steps = stepsOf(input, state, now).filter(({ backoff }) => backoff === undefined || earlier.has(backoff));
  const due = steps.find(({ at }) => at <= now);
  return due ? { call: due.call } : { wakeAt: Math.min(...steps.map(({ at }) => at)) };
}

/** The next call of each of the entry's tasks, the most pressing first. */
export function stepsOf(input: EntryInput, state: EntryState, now: number): Step[] {
  return timedCalls(input, state, now)
    .map(([at, call]): Step => {
      const backoff = backoffOf(call, input, state);
      return { call, task: TASKS[call.kind], backoff, at: Math.max(at, backoff?.retryAt ?? 0) };
    })
    .filter(({ backoff }) => !(backoff?.isReported && hasGivenUp(backoff, input)));
}

function timedCalls(input: EntryInput, state: EntryState, now: number): Timed[] {
  const searchAt = searchTime(input, state, now);
  const search: Timed[] = searchAt === undefined ? [] : [[searchAt, searchCall("search", input, state, now)]];
  const deletes = runnersToDelete(input, state).flatMap((runner): Timed[] => {
    const call = nextDeleteCall(runner, input, state);
    return call ? [[deletionTime(runner, input, state), call]] : [];
  });
  if (input.deletion) return [...search, ...deletes];

  const current = currentRunner(input, state);
  const confirmation = confirmCall(input, state, current);
  // Until we know which token works, anything else could break it.
  if (confirmation) return [[AT_ONCE, confirmation]];
  const change = changeCall(input, state, now, current);
  const upkeep = current ? upkeepCalls(input, state, current) : [];
  // A search would find the marker on a runner that is being taken over, and have that runner deleted.
  const isTakingOver = input.wanted?.takesOver && input.stored === undefined;
  const skipsSearch = isTakingOver || (change !== undefined && change[1].kind !== "update");
  return [...(change ? [change] : []), ...upkeep, ...(skipsSearch ? [] : search), ...deletes];
}

/** For a token from memory that the entry could use, but that was issued under another version of the Secret. */
function confirmCall(input: EntryInput, state: EntryState, current: GitLabRunner | undefined): Call | undefined {
  const { credentials, statusId } = input;
  const target = targetOf(input, current);
  const wouldServe = (runner: GitLabRunner): boolean =>
    isSameRunner(runner, current) ||
    (target !== undefined && needsNewRunner(target, current, state) && editEffect(runner, target) !== "replace");
  const runner = issuedToCaller(input, state).findLast(
    (one) => one.token !== current?.token && !isConfirmed(knownAs(state, one), input) && wouldServe(one),
  );
  if (runner === undefined || credentials === undefined) return undefined;
  const known = knownAs(state, runner);
  const mustReset = known?.state === "issued" && known.confirmBy === "reset" && runner.id !== statusId;
  return mustReset ? { kind: "confirmByReset", runner, credentials } : { kind: "confirmByVerify", runner };
}

/** Brings the runner in line with the spec. A new one takes a search first, and is recovered if that finds one. */
function changeCall(input: EntryInput, state: EntryState, now: number, current?: GitLabRunner): Timed | undefined {
  const { credentials, statusHash, settings } = input;
  const wanted = targetOf(input, current);
  if (wanted === undefined || credentials === undefined) return undefined;
  if (needsLookup(wanted)) return [AT_ONCE, { kind: "lookUp", wanted, credentials }];
  if (current && !needsNewRunner(wanted, current, state)) {
    const sent = isSameRunner(current, state.sentUpdate) ? state.sentUpdate : undefined;
    if (matches(current, wanted) && (sent === undefined || sent.hash === wanted.hash)) return undefined;
    const wasPausedBySpec = Boolean(current.paused || sent?.paused) || current.hash === hashWithPause(wanted, true);
    return [AT_ONCE, { kind: "update", runner: current, wanted, credentials, wasPausedBySpec }];
  }

  const { searchResult: result, missingSince = AT_ONCE, takeOver } = state;
  if (result?.recover) return [AT_ONCE, { kind: "recover", id: result.recover.id, wanted, credentials }];
  // Metacontroller's cache can show the status of a reply before its Secret.
  const mayBeStale = statusOnlyRunner(input, state) && (current === undefined || statusHash === wanted.hash);
  const at = mayBeStale ? missingSince + staleCacheWait(settings) : AT_ONCE;
  const search: Timed = [at, searchCall("searchBeforeCreate", input, state, now)];
  const token = current ? undefined : input.takeOverToken;
  if (token === undefined)
    return result ? [AT_ONCE, { kind: "create", couldLook: result.couldLook, wanted, credentials }] : search;

  if (takeOver?.token !== token || takeOver.url !== wanted.url)
    return [at, { kind: "identify", token, wanted, credentials }];
  if (takeOver.state === "identified")
    return [AT_ONCE, { kind: "takeOver", ...takeOver.runner, token, wanted, credentials }];
  // The runner may have been taken over long ago and had its token renewed since. Then it has our marker.
  return takeOver.state === "rejected" ? search : undefined;
}

/** Renews the runner's token, and checks the runner once per sync period. */
function upkeepCalls(input: EntryInput, state: EntryState, runner: GitLabRunner): Timed[] {
  const { wanted, intent, settings, managerAvailableSince } = input;
  const token = tokenStateOf(state, runner);
  if ((intent !== "managed" && intent !== "blocked") || token?.state === "irreparable") return [];
  const credentials = input.credentials?.url === runner.url ? input.credentials : undefined;
  const resetAt = token?.state === "rejected" ? AT_ONCE : rotationTime(runner, settings);
  const reset: Timed[] = credentials ? [[resetAt, { kind: "reset", runner, credentials }]] : [];
  const verify: Call = { kind: "verify", runner };
  if (token?.state === "suspect") return [...reset, [token.since + repairWait(state.repairs, settings), verify]];
  // Verifying makes a runner look online, and would hide one that is never stored from the search.
  if (token || managerAvailableSince === undefined || runner.token !== input.stored?.token) return reset;
  const { next } = state.check;
  const watchesDrift = next !== "verify" && wanted?.inPlace && credentials && matches(runner, wanted);
  const check = watchesDrift ? { kind: next, runner, wanted, credentials } : verify;
  return [...reset, [checkTime(runner, input, state), check]];
}
