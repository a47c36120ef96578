import { markedHash } from "../api/marker.ts";
import { systemId } from "../api/names.ts";
import { type RunnerRef, refKey } from "../api/record.ts";
import { uniqueBy } from "../core/json.ts";
import type { Clock } from "../core/time.ts";
import { digestOfDescription, type GitLab } from "../gitlab/client.ts";
import type { Credentials, Instance } from "../gitlab/connection.ts";
import { DENIALS, GitLabFailure, unless } from "../gitlab/failure.ts";
import { type Listings, READS_AT_ONCE } from "../gitlab/listings.ts";
import { createBody, updateBody } from "../resolve/wanted.ts";
import type { Answered, Call, Event, Search, SearchReply } from "./calls.ts";
import type { EntryInput } from "./input.ts";
import type { Place } from "./state.ts";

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
      return { ...call, reply: await search(call, input, listings) };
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

/** GitLab cannot filter by maintenance note, so this lists each place and reads the runners with its description. */
async function search(call: Search, { parent, entry }: EntryInput, listings: Listings): Promise<SearchReply> {
  const found: SearchReply["found"] = [];
  const hashIn = (note: string | null | undefined): string | undefined => markedHash(note, parent.uid, entry);
  /** Resolves to true if the runner has our marker or does not exist. */
  const read = async (id: number, credentials: Credentials): Promise<boolean | undefined> => {
    const reading = listings.read(credentials, id, ({ maintenance_note }) => hashIn(maintenance_note) !== undefined);
    const details = await unless(
      DENIALS,
      unless(["notFound"], reading).then((one) => one ?? "gone"),
    );
    const hash = details === "gone" ? undefined : hashIn(details?.maintenance_note);
    if (hash !== undefined) found.push({ id, url: credentials.url, hash, credentials });
    return details === "gone" || hash !== undefined;
  };

  const skipped = new Set(call.skip.map(refKey));
  const refused: Place[] = [];
  for (const place of call.places) {
    const { credentials, scope, description } = place;
    const query = call.neverContactedOnly ? `${scope}&status=never_contacted` : scope;
    const listed = await unless(DENIALS, listings.list(credentials, query));
    if (listed === undefined) refused.push(place);
    const digest = digestOfDescription(description);
    const candidates = (listed ?? []).filter(
      ({ id, descriptionDigest }) => descriptionDigest === digest && !skipped.has(refKey({ id, url: credentials.url })),
    );
    for (let next = 0; next < candidates.length; next += READS_AT_ONCE)
      await Promise.all(candidates.slice(next, next + READS_AT_ONCE).map(({ id }) => read(id, credentials)));
  }
  const { statusRunner } = call;
  const isSettled = statusRunner === undefined || (await read(statusRunner.id, statusRunner.credentials));
  return { found: uniqueBy(found, refKey), refused, unproven: isSettled ? undefined : statusRunner };
}
