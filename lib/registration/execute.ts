import { systemId } from "../api/names.ts";
import type { RunnerRef } from "../api/record.ts";
import type { Clock } from "../core/time.ts";
import type { GitLab } from "../gitlab/client.ts";
import type { Instance } from "../gitlab/connection.ts";
import { GitLabFailure } from "../gitlab/failure.ts";
import type { Listings } from "../gitlab/listings.ts";
import { search } from "../gitlab/search.ts";
import { createBody, updateBody } from "../resolve/wanted.ts";
import type { Answered, Call, Event } from "./calls.ts";
import type { EntryInput } from "./input.ts";

export interface Clients {
  gitlab: GitLab;
  listings: Listings;
  clock: Clock;
}

/** Makes one call, and returns the event for what came of it. */
export async function execute(call: Call, input: EntryInput, clients: Clients): Promise<Event> {
  try {
    return { ...(await answer(call, input, clients)), type: "succeeded", input, now: clients.clock() };
  } catch (failure) {
    if (!(failure instanceof GitLabFailure)) throw failure;
    return { ...call, type: failure.details.maybeApplied ? "lost" : "refused", failure, input, now: clients.clock() };
  }
}

async function answer(call: Call, input: EntryInput, { gitlab, listings }: Clients): Promise<Answered> {
  const at = ({ url }: RunnerRef): Instance => ({ url, ca: input.caFor(url) });
  switch (call.kind) {
    case "search":
    case "searchBeforeCreate":
      return { ...call, reply: await search(call, listings) };
    case "create":
      return { ...call, reply: await gitlab.createRunner(call.credentials, createBody(call.wanted)) };
    case "takeOver":
      return { ...call, reply: await gitlab.resetToken(call.credentials, call.id) };
    case "confirmByReset":
    case "reset":
      return { ...call, reply: await gitlab.resetToken(call.credentials, call.runner.id) };
    case "confirmByVerify":
      return { ...call, reply: await gitlab.verifyWithoutManager(at(call.runner), call.runner.token) };
    case "verify":
      return { ...call, reply: await gitlab.verify(at(call.runner), call.runner.token, systemId(input.parent)) };
    case "readSettings":
      return { ...call, reply: await gitlab.readRunner(call.credentials, call.runner.id) };
    case "update":
    case "undoDrift":
      return { ...call, reply: await gitlab.updateRunner(call.credentials, call.runner.id, updateBody(call.wanted)) };
    case "deleteByToken":
      return { ...call, reply: await gitlab.deleteByToken(at(call.runner), call.token) };
    case "deleteById":
      return { ...call, reply: await gitlab.deleteById(call.credentials, call.runner.id) };
  }
}
