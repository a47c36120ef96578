import { markedHash } from "../api/marker.ts";
import { isSameRunner, type RunnerRef, refKey } from "../api/record.ts";
import { uniqueBy } from "../core/json.ts";
import { digestOfDescription, type RunnerDetails } from "../gitlab/client.ts";
import { DENIALS, unless } from "../gitlab/failure.ts";
import { READS_AT_ONCE } from "../gitlab/listings.ts";
import type { Place, Stray } from "./memo.ts";
import { claimedRunner, evidenceKey, knownRunners, type Situation } from "./situation.ts";
import { reportLeftBehind, type Workbench } from "./workbench.ts";

export interface Marked extends Stray {
  hash: string;
}

export interface Search {
  /** Runners with the entry's marker that the record does not name. */
  found: Marked[];
  /** False when the access token may not list or read runners. */
  couldLook: boolean;
}

/**
 * Looks for the entry's marker where its runner would be, and wherever a call was lost. What it finds goes
 * into the memo as strays. A refusal means "go on without"; an outage is thrown.
 */
export async function search(situation: Situation, bench: Workbench, among: "new" | "all"): Promise<Search> {
  const { memo, clock } = bench;
  const { wanted, account } = situation;
  const startedAt = clock();
  const claimed = claimedRunner(situation, memo);
  const doubts = memo.doubts;
  // A runner that neither the record nor status ever named has never been in contact, and such runners are few.
  const isNew = among === "new" && claimed === undefined && !situation.lookupPending;
  const filter = isNew ? "&status=never_contacted" : "";
  const home = wanted && account && { account, scope: wanted.scope, description: wanted.description };
  const keyOf = (place: Place): string => JSON.stringify([place.account.url, place.scope, place.description]);
  const places = uniqueBy([...(home ? [home] : []), ...doubts], keyOf);
  const results = await Promise.all(places.map((place) => lookIn(place, filter, situation, bench)));
  const byId = claimed && account ? await readMarked({ ...claimed, account }, situation, bench) : undefined;
  const found = uniqueBy(
    [...results, byId].flat().filter((marked) => typeof marked === "object"),
    refKey,
  );

  if (claimed && byId === "unknown")
    reportLeftBehind(bench, claimed, "only status names it, and its marker cannot be read");
  const wasRefused = (place: Place): boolean =>
    results[places.findIndex((one) => keyOf(one) === keyOf(place))] === undefined;
  for (const doubt of doubts) {
    doubt.searched = true;
    if (wasRefused(doubt) && doubt.id === undefined) {
      reportLeftBehind(
        bench,
        { url: doubt.account.url },
        "the answer to a create was lost, and the token may not list runners",
      );
    }
  }
  const settled = doubts.filter((doubt) => wasRefused(doubt) || doubt.settlesAt <= startedAt);
  memo.doubts = memo.doubts.filter((doubt) => !settled.includes(doubt));
  // Given up by someone without an access token, such as the guard, and now within reach after all.
  for (const marked of found) if (memo.gone.get(refKey(marked)) === "untried") memo.gone.delete(refKey(marked));
  const known = knownRunners(situation, memo);
  memo.strays.push(...found.filter((marked) => !known.some((runner) => isSameRunner(runner, marked))));
  memo.searchedFor = evidenceKey(situation);
  return { found, couldLook: results.every((result) => result !== undefined) };
}

async function lookIn(
  place: Place,
  filter: string,
  situation: Situation,
  bench: Workbench,
): Promise<Marked[] | undefined> {
  const { account, scope, description } = place;
  const listed = await unless(DENIALS, bench.listings.list(account, scope + filter));
  if (listed === undefined) return undefined;
  const retired = bench.memo.results.filter((result) => result.retired).map((result) => result.runner);
  const spokenFor: (RunnerRef | undefined)[] = [
    situation.stored,
    ...situation.retiring,
    ...situation.released,
    ...retired,
  ];
  const digest = digestOfDescription(description);
  const candidates = listed
    .filter((runner) => runner.descriptionDigest === digest)
    .map(({ id }) => ({ id, url: account.url, account }))
    .filter((candidate) => !spokenFor.some((runner) => isSameRunner(candidate, runner)));
  const found: Marked[] = [];
  for (let next = 0; next < candidates.length; next += READS_AT_ONCE) {
    const reads = candidates.slice(next, next + READS_AT_ONCE).map((one) => readMarked(one, situation, bench));
    found.push(...(await Promise.all(reads)).filter((marked) => typeof marked === "object"));
  }
  return found;
}

async function readMarked(
  candidate: Stray,
  { owner, entry }: Situation,
  bench: Workbench,
): Promise<Marked | "gone" | "unknown"> {
  const hashIn = (details: RunnerDetails): string | undefined => markedHash(details.maintenance_note, owner.uid, entry);
  const call = bench.listings.read(candidate.account, candidate.id, (details) => hashIn(details) !== undefined);
  const reading = unless(["notFound"], call).then((details) => {
    if (details === undefined) return "gone";
    const hash = hashIn(details);
    return hash === undefined ? "unknown" : { ...candidate, hash };
  });
  return (await unless(DENIALS, reading)) ?? "unknown";
}
