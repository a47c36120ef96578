import { DAY } from "../core/time.ts";
import { backoffKey, nextBackoff } from "./backoff.ts";
import { type Call, type Event, TASKS } from "./calls.ts";
import { deletionTime, nextDeleteCall, runnersToDelete } from "./plan-delete.ts";
import { afterLoss, afterRefusal, afterSuccess } from "./reduce-call.ts";
import { afterRequest } from "./reduce-request.ts";
import type { EntryState } from "./state.ts";
import { withGivenUp, withLeftBehind } from "./transitions.ts";

/** How long a replaced runner is tried for. */
const RETIREMENT_TIMEOUT = DAY;

/** The only writer of an entry's state. */
export function reduce(before: EntryState, event: Event): EntryState {
  const { input } = event;
  const state = afterEvent({ ...before, search: { ...before.search, result: undefined } }, event, before);
  const unreachable = runnersToDelete(input, state).filter((runner) => !nextDeleteCall(runner, input, state));
  return unreachable.reduce((next, runner) => withGivenUp(next, runner, event), state);
}

function afterEvent(state: EntryState, event: Event, before: EntryState): EntryState {
  if (event.type === "seen") return afterRequest(state, event);
  if (event.type === "succeeded") return withoutBackoff(afterSuccess(state, event.call, event), event.call);
  if (event.type === "lost") return withBackoff(afterLoss(state, event.call, event), event);
  const answered = afterRefusal(state, event.call, event.failure, event, before.search.result);
  return answered ? withoutBackoff(answered, event.call) : withBackoff(state, event);
}

function withoutBackoff(state: EntryState, call: Call): EntryState {
  // The call that failed may be the next one of the same task.
  const taskGoesOn = state.search.result !== undefined && TASKS[call.kind] === "create";
  if (taskGoesOn || call.kind === "readSettings") return state;
  const backoffs = new Map(state.backoffs);
  backoffs.delete(backoffKey(call));
  return { ...state, backoffs };
}

function withBackoff(state: EntryState, event: Extract<Event, { failure: unknown }>): EntryState {
  const { call, failure, input, now } = event;
  const backoff = nextBackoff(state, call, failure, event);
  const next = { ...state, backoffs: new Map(state.backoffs).set(backoffKey(call), backoff) };
  const runner = call.kind === "deleteByToken" || call.kind === "deleteById" ? call.runner : undefined;
  if (backoff.isReported) return withLeftBehind(next, runner ?? {}, backoff.problem.message, now);
  const isOverdue = runner && !input.deletion && now > deletionTime(runner, input, state) + RETIREMENT_TIMEOUT;
  return isOverdue ? withGivenUp(state, runner, event, failure.message) : next;
}
