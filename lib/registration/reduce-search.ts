import { isSameRunner, refKey } from "../api/record.ts";
import { MINUTE } from "../core/time.ts";
import type { Credentials } from "../gitlab/connection.ts";
import type { Answered, Moment } from "./calls.ts";
import { currentRunner } from "./current.ts";
import { mayRetryDelete } from "./plan-delete.ts";
import { placeKey, searchReasons } from "./plan-search.ts";
import { type EntryState, isGone, isOursToRecord, type UnconfirmedCall } from "./state.ts";
import { LOST_CREATE, withLeftBehind } from "./transitions.ts";

/** How long after a lost call GitLab may still commit it. */
const LATEST_COMMIT = MINUTE;

/** `id` is the runner's, for a reset. */
export function withUnconfirmedCall(
  state: EntryState,
  credentials: Credentials,
  { input, now }: Moment,
  id?: number,
): EntryState {
  if (input.wanted === undefined) return state;
  const { scope, description } = input.wanted;
  const call = { credentials, scope, description, id, settlesAt: now + LATEST_COMMIT, isSearched: false };
  const others = state.search.unconfirmedCalls.filter((old) => old.id !== id || placeKey(old) !== placeKey(call));
  return { ...state, search: { ...state.search, unconfirmedCalls: [...others, call] } };
}

export function afterSearch(
  before: EntryState,
  call: Answered<"search" | "searchBeforeCreate">,
  { input, now }: Moment,
): EntryState {
  const { found, refused, isStatusRunnerUnproven } = call.reply;
  const runners = new Map(before.runners);
  for (const { id, url, credentials } of found) {
    const known = runners.get(refKey({ id, url }));
    const isNews = isGone(known) ? mayRetryDelete(known, credentials) : !(known && isOursToRecord(known));
    if (isNews) runners.set(refKey({ id, url }), { id, url, state: "unrecorded", credentials });
  }

  const wasRefused = (lost: UnconfirmedCall): boolean => refused.some((place) => placeKey(place) === placeKey(lost));
  const unconfirmedCalls = before.search.unconfirmedCalls
    .filter((lost) => !wasRefused(lost) && lost.settlesAt > call.startedAt)
    .map((lost) => ({ ...lost, isSearched: true }));
  const replaced = currentRunner(input, before);
  const takeOver = found.find(
    (one) => one.url === input.wanted?.url && one.hash === input.wanted.hash && !isSameRunner(one, replaced),
  );
  const result = call.kind === "searchBeforeCreate" ? { takeOver, couldLook: refused.length === 0 } : undefined;
  const search = { ...before.search, unconfirmedCalls, lastSearch: searchReasons(input), result };

  let state: EntryState = { ...before, runners, search };
  if (call.statusRunner && isStatusRunnerUnproven)
    state = withLeftBehind(state, call.statusRunner, "only status names it, and its marker cannot be read", now);
  for (const lost of before.search.unconfirmedCalls)
    if (lost.id === undefined && wasRefused(lost)) state = withLeftBehind(state, lost.credentials, LOST_CREATE, now);
  return state;
}
