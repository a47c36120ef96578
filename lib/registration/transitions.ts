// The changes of state that several events share. Only the reduce files use them.
import { type GitLabRunner, type RetiringRunner, type RunnerRef, refKey } from "../api/record.ts";
import { type Credentials, credentialsKey } from "../gitlab/connection.ts";
import type { Moment } from "./calls.ts";
import { type EntryState, type KnownRunner, knownAs } from "./state.ts";

export const LOST_CREATE = "the answer to a create was lost, and the token may not list runners";

export function withRunner(state: EntryState, known: KnownRunner): EntryState {
  return { ...state, runners: new Map(state.runners).set(refKey(known), known) };
}

/** GitLab has just given this runner a token or new settings. */
export function withIssued(
  state: EntryState,
  runner: GitLabRunner,
  credentials: Credentials,
  { input }: Moment,
): EntryState {
  const { id, url } = runner;
  const known = knownAs(state, runner);
  const confirmBy = known?.state === "issued" ? known.confirmBy : known?.state === "stored" ? "verify" : "reset";
  const issued = { ...runner, credentialsKey: credentialsKey(credentials) };
  const runners = new Map(state.runners);
  runners.delete(refKey(runner));
  runners.set(refKey(runner), { id, url, state: "issued", issued, secretVersion: input.secretVersion, confirmBy });
  return { ...state, runners };
}

export function asRetiring(
  { id, url }: RunnerRef,
  known: KnownRunner | undefined,
): Extract<KnownRunner, { state: "retiring" }> {
  if (known?.state === "retiring") return known;
  const { issued, credentials } = known ?? {};
  return { id, url, state: "retiring", issued, credentials, since: undefined, rejectedTokens: [] };
}

/** Every runner that may stay in GitLab passes through here, once, so that each leaves the same trace. */
export function withLeftBehind(
  state: EntryState,
  { id, url }: Partial<RunnerRef>,
  cause: string,
  now: number,
): EntryState {
  if (id !== undefined && state.leftBehind.some((one) => one.id === id && one.url === url)) return state;
  const others = state.leftBehind.filter((one) => id !== undefined || one.id !== undefined);
  return { ...state, leftBehind: [...others, { id, url, cause, since: now }] };
}

/** No call is left that could delete the runner. `cause` is for one that was not refused, but never answered. */
export function withGivenUp(
  state: EntryState,
  runner: RetiringRunner,
  { input, now }: Moment,
  cause?: string,
): EntryState {
  const { id, url } = runner;
  const known = knownAs(state, runner);
  const credentials = input.credentialsAt(url) ?? known?.credentials;
  const leftBecause = cause ?? whyItMayRemain(known?.issued ?? runner, now);
  const triedWith = credentials && credentialsKey(credentials);
  const next = withRunner(state, {
    id,
    url,
    state: "givenUp",
    hadToken: (known?.issued ?? runner).token !== undefined,
    triedWith,
    isPresumedDeleted: leftBecause === undefined,
  });
  return leftBecause === undefined ? next : withLeftBehind(next, runner, leftBecause, now);
}

function whyItMayRemain({ token, expiresAt }: RetiringRunner, now: number): string | undefined {
  if (token === undefined) return "its token is unknown and it cannot be deleted by id";
  const hasExpired = expiresAt !== undefined && Date.parse(expiresAt) <= now;
  return hasExpired ? "its token has expired and it cannot be deleted by id" : undefined;
}
