// The changes of state that several events share. Only the reduce files use them.
import { type GitLabRunner, type RetiringRunner, type RunnerRef, refKey } from "../api/record.ts";
import { credentialsKey } from "../gitlab/connection.ts";
import type { Authorized, Moment } from "./calls.ts";
import { type EntryState, knownAs, type LeftBehindRunner, type Retiring, type RunnerState } from "./state.ts";

export function withRunner(state: EntryState, { id, url }: RunnerRef, next: RunnerState): EntryState {
  return { ...state, runners: new Map(state.runners).set(refKey({ id, url }), { ...next, id, url }) };
}

/** GitLab has just given this runner a token or new settings. */
export function withIssued(state: EntryState, runner: GitLabRunner, { credentials, input }: Authorized): EntryState {
  const known = knownAs(state, runner);
  const confirmBy = known?.state === "issued" ? known.confirmBy : known?.state === "stored" ? "verify" : "reset";
  const issued = { ...runner, credentialsKey: credentialsKey(credentials) };
  const others = { ...state, runners: new Map([...state.runners].filter(([, one]) => one !== known)) };
  return withRunner(others, runner, { state: "issued", issued, secretVersion: input.secretVersion, confirmBy });
}

export function asRetiring(known: RunnerState | undefined): Retiring {
  if (known?.state === "retiring") return known;
  return { state: "retiring", issued: known?.issued, credentials: known?.credentials, rejectedTokens: [] };
}

/** Every runner that may stay in GitLab passes through here, once, so that each leaves the same trace. */
export function withLeftBehind(state: EntryState, { id, url, cause, since }: LeftBehindRunner): EntryState {
  if (id !== undefined && state.leftBehind.some((one) => one.id === id && one.url === url)) return state;
  const others = state.leftBehind.filter((one) => id !== undefined || one.id !== undefined);
  return { ...state, leftBehind: [...others, { id, url, cause, since }] };
}

/** No call is left that could delete the runner. `outage` is the last failure, if GitLab never gave an answer. */
export function withGivenUp(state: EntryState, runner: RetiringRunner, moment: Moment, outage?: string): EntryState {
  const known = knownAs(state, runner);
  const { token, expiresAt } = known?.issued ?? runner;
  const credentials = moment.input.credentialsAt(runner.url) ?? known?.credentials;
  const hasExpired = expiresAt !== undefined && Date.parse(expiresAt) <= moment.now;
  const fault = token === undefined ? "is unknown" : hasExpired ? "has expired" : undefined;
  const cause = outage ?? (fault && `its token ${fault} and it cannot be deleted by id`);
  const tried = { triedWith: credentials && credentialsKey(credentials), hadToken: token !== undefined };
  const next = withRunner(state, runner, { state: "givenUp", ...tried, isPresumedDeleted: cause === undefined });
  return cause === undefined ? next : withLeftBehind(next, { ...runner, cause, since: moment.now });
}
