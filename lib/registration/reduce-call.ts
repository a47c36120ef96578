import { type GitLabRunner, isSameRunner } from "../api/record.ts";
import { DAY } from "../core/time.ts";
import type { IssuedToken } from "../gitlab/client.ts";
import { credentialsKey } from "../gitlab/connection.ts";
import { DENIALS, type GitLabFailure } from "../gitlab/failure.ts";
import { hasDrifted } from "../resolve/wanted.ts";
import type { Answered, Call, Moment } from "./calls.ts";
import { afterSearch, withUnconfirmedCall } from "./reduce-search.ts";
import { nextCheck } from "./schedule.ts";
import { type EntryState, knownAs, type SearchState, tokenStateOf } from "./state.ts";
import { asRetiring, LOST_CREATE, withGivenUp, withIssued, withLeftBehind, withRunner } from "./transitions.ts";

export function afterSuccess(state: EntryState, call: Answered, moment: Moment): EntryState {
  const { input, now } = moment;
  switch (call.kind) {
    case "search":
    case "searchBeforeCreate":
      return afterSearch(state, call, moment);
    case "takeOver":
    case "create": {
      const { url, hash, scope } = call.wanted;
      const id = call.kind === "create" ? call.reply.id : call.id;
      const runner = { entry: input.entry, id, url, hash, scope, ...tokenFields(call.reply, now) };
      const next = withIssued(state, runner, call.credentials, moment);
      // The attempt that status tells of may be another replica's, and still under way.
      const mayHaveTwin = call.kind === "create" && call.couldLook && input.lookupPending;
      return mayHaveTwin ? withUnconfirmedCall(next, call.credentials, moment) : next;
    }
    case "confirmByReset":
    case "reset": {
      const runner = { ...call.runner, ...tokenFields(call.reply, now) };
      return withIssued(countRepair(state, call.runner), runner, call.credentials, moment);
    }
    case "confirmByVerify":
      return afterConfirmation(state, call, moment);
    case "update":
      return withIssued(state, { ...call.runner, hash: call.wanted.hash }, call.credentials, moment);
    case "readSettings": {
      const refused = state.check.driftRefused;
      if (!hasDrifted(call.reply, call.wanted))
        return { ...state, check: { ...state.check, next: "verify", driftRefused: undefined } };
      const mayTry = refused?.triedWith !== credentialsKey(call.credentials) || refused.retryAt <= now;
      return { ...state, check: { ...state.check, next: mayTry ? "undoDrift" : "verify" } };
    }
    // Undoing drift takes the place of this period's verify, which keeps a check to two calls.
    case "undoDrift":
      return afterCheck({ ...state, check: { ...state.check, driftRefused: undefined } }, moment);
    case "verify":
      return afterCheck(state, moment, call.reply ? undefined : call.runner);
    case "deleteByToken":
    case "deleteById": {
      const { id, url } = call.runner;
      if (call.kind === "deleteById" || call.reply) return withRunner(state, { id, url, state: "deleted" });
      const known = asRetiring(call.runner, knownAs(state, call.runner));
      return withRunner(state, { ...known, rejectedTokens: [...known.rejectedTokens, call.token] });
    }
  }
}

/** Undefined unless the refusal settles something, so that the call is not to be tried again. */
export function afterRefusal(
  state: EntryState,
  call: Call,
  { kind }: GitLabFailure,
  moment: Moment,
  searchResult: SearchState["result"],
): EntryState | undefined {
  if (!DENIALS.includes(kind)) return undefined;
  switch (call.kind) {
    case "takeOver":
      return {
        ...state,
        search: { ...state.search, result: searchResult && { ...searchResult, takeOver: undefined } },
      };
    case "confirmByReset": {
      const known = knownAs(state, call.runner);
      return known?.state === "issued" ? withRunner(state, { ...known, confirmBy: "verify" as const }) : state;
    }
    case "update":
      return kind === "notFound" ? withIrreparableToken(state, call, true) : undefined;
    case "reset": {
      if (kind !== "forbidden" && kind !== "notFound") return undefined;
      const wasRejected = tokenStateOf(state, call.runner) !== undefined;
      const next = withIrreparableToken(countRepair(state, call.runner), call, wasRejected);
      const cause = "its token is rejected and the access token may not reset it";
      return wasRejected && kind === "forbidden" ? withLeftBehind(next, call.runner, cause, moment.now) : next;
    }
    case "readSettings":
      return { ...state, check: { ...state.check, next: "verify" } };
    case "undoDrift": {
      const driftRefused = { triedWith: credentialsKey(call.credentials), retryAt: moment.now + DAY };
      return afterCheck({ ...state, check: { ...state.check, driftRefused } }, moment);
    }
    case "deleteById": {
      const { id, url } = call.runner;
      return kind === "notFound"
        ? withRunner(state, { id, url, state: "deleted" })
        : withGivenUp(state, call.runner, moment);
    }
    default:
      return undefined;
  }
}

/** GitLab may have made a runner or a token that we never saw. */
export function afterLoss(state: EntryState, call: Call, moment: Moment): EntryState {
  if (call.kind === "create") {
    const { couldLook, credentials, wanted } = call;
    return couldLook
      ? withUnconfirmedCall(state, credentials, moment)
      : withLeftBehind(state, wanted, LOST_CREATE, moment.now);
  }
  if (call.kind !== "reset" && call.kind !== "confirmByReset") return state;
  const { runner, credentials } = call;
  const known = knownAs(state, runner);
  const next = withUnconfirmedCall(state, credentials, moment, runner.id);
  if (known?.state === "issued" && call.kind === "confirmByReset")
    return withRunner(next, { ...known, credentials, secretVersion: undefined });
  return known && known.state !== "deleted" && known.state !== "givenUp"
    ? withRunner(next, { ...known, credentials })
    : next;
}

function tokenFields(
  { token, token_expires_at }: IssuedToken,
  now: number,
): Pick<GitLabRunner, "token" | "obtainedAt" | "expiresAt"> {
  return { token, obtainedAt: new Date(now).toISOString(), expiresAt: token_expires_at ?? undefined };
}

function afterConfirmation(
  state: EntryState,
  { runner, reply: works }: Answered<"confirmByVerify">,
  { input }: Moment,
): EntryState {
  const { id, url } = runner;
  const known = knownAs(state, runner);
  // Another request may have retired it while the call was under way.
  if (known?.issued === undefined || known.state === "retiring") return state;
  const { issued, credentials } = known;
  const { secretVersion, stored } = input;
  const confirmBy = known.state === "issued" ? known.confirmBy : "verify";
  if (works) return withRunner(state, { id, url, state: "issued", issued, credentials, secretVersion, confirmBy });
  return withRunner(
    state,
    isSameRunner(runner, stored) ? { id, url, state: "stored", credentials } : asRetiring(runner, known),
  );
}

/** One rejection may be a race with a reset, so it takes two to repair a token. */
function afterCheck(state: EntryState, { input, now }: Moment, rejected?: GitLabRunner): EntryState {
  const dueAt = nextCheck(input.parent.uid, input.settings, now + input.settings.syncPeriod / 2);
  const checked: EntryState = { ...state, check: { ...state.check, dueAt, next: "readSettings" } };
  if (rejected === undefined) return { ...checked, token: undefined, repairs: 0 };
  const { token } = rejected;
  return {
    ...checked,
    token: tokenStateOf(state, rejected) ? { state: "rejected", token } : { state: "suspect", token, since: now },
  };
}

function countRepair(state: EntryState, runner: GitLabRunner): EntryState {
  return tokenStateOf(state, runner) ? { ...state, repairs: state.repairs + 1 } : state;
}

function withIrreparableToken(state: EntryState, call: Call<"update" | "reset">, wasRejected: boolean): EntryState {
  const triedWith = credentialsKey(call.credentials);
  return { ...state, token: { state: "irreparable", token: call.runner.token, wasRejected, triedWith } };
}
