// The calls that give an existing runner the entry's options.
import { isSameRunner } from "../api/record.ts";
import { credentialsKey } from "../gitlab/connection.ts";
import { appliedOptions, isPauseEdit } from "../resolve/wanted.ts";
import type { Failed, Succeeded } from "./calls.ts";
import { type EntryState, knownAs } from "./state.ts";
import { withIssued, withRunner } from "./transitions.ts";

export function afterUpdate(state: EntryState, event: Succeeded<"update">): EntryState {
  const { runner, wanted, reply } = event;
  const sentUpdate = { id: runner.id, url: runner.url, hash: wanted.hash, paused: wanted.options.paused === true };
  const next = { ...state, sentUpdate, check: { ...state.check, isPaused: reply.paused } };
  return withIssued(next, { ...runner, ...appliedOptions(wanted) }, event);
}

export function afterLostUpdate(state: EntryState, { runner, wanted, wasPausedBySpec }: Failed<"update">): EntryState {
  const paused = wasPausedBySpec || wanted.options.paused === true;
  return { ...state, sentUpdate: { id: runner.id, url: runner.url, hash: undefined, paused } };
}

/** A pause must take effect even with a token that cannot update runners. Undefined for any other refusal. */
export function afterRefusedUpdate(state: EntryState, event: Failed<"update">): EntryState | undefined {
  const { runner, wanted, credentials, failure, input } = event;
  if ((failure.kind !== "forbidden" && failure.kind !== "notGranted") || !isPauseEdit(runner, wanted)) return undefined;
  const pauseRefused = {
    id: runner.id,
    url: runner.url,
    triedWith: credentialsKey(credentials),
    generation: input.generation,
  };
  return { ...state, pauseRefused, sentUpdate: isSameRunner(runner, state.sentUpdate) ? undefined : state.sentUpdate };
}

export function afterTakeOver(state: EntryState, event: Succeeded<"takeOver">): EntryState {
  const { id, token, token_expires_at, wanted, reply, input, now } = event;
  const { url, scope } = wanted;
  const times = { obtainedAt: new Date(now).toISOString(), expiresAt: token_expires_at ?? undefined };
  const runner = { entry: input.entry, id, url, scope, token, ...appliedOptions(wanted), ...times };
  const next = withIssued(
    { ...state, takeOver: undefined, check: { ...state.check, isPaused: reply.paused } },
    runner,
    event,
  );
  const known = knownAs(next, runner);
  // A reset would stop the manager that the user still runs with this token.
  return known?.state === "issued" ? withRunner(next, runner, { ...known, confirmBy: "verify" as const }) : next;
}
