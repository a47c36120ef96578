import type { Owner } from "../api/parent.ts";
import { isSameRunner, type Retiring, type Runner, type RunnerRef, refKey } from "../api/record.ts";
import type { Account } from "../gitlab/connection.ts";
import { accountKey } from "../gitlab/listings.ts";
import { fits, matches, type Wanted } from "../resolve/wanted.ts";
import type { Settings } from "../settings/settings.ts";
import type { EntryMemo, Result } from "./memo.ts";

/** What one request says about one entry, which may be gone from the spec. */
export interface Situation {
  owner: Owner;
  entry: string;
  settings: Settings;
  /** Undefined unless the entry is managed. */
  wanted: Wanted | undefined;
  account: Account | undefined;
  /** The entry cannot be rendered: its runner is looked after, but not changed. */
  held: boolean;
  stored: Runner | undefined;
  retiring: Retiring[];
  released: RunnerRef[];
  /** Changes with every write of the Secret. */
  basis: string;
  /** What status says of the entry, which can be ahead of the record or behind it. */
  statusId: number | undefined;
  statusHash: string | undefined;
  /** Status tells of an attempt that failed, or of a generation that was never answered. */
  lookupPending: boolean;
  managerAvailable: boolean;
  managerAvailableSince: number | undefined;
  /** Whether config.toml, as stored or as wanted, has the token in it. */
  isConfigured: (token: string) => boolean;
  /** An account of this object at the URL, for what only a call by id can do. */
  accountAt: (url: string) => Account | undefined;
  caFor: (url: string) => string | undefined;
}

/** The results that this caller may be given. */
export function ownResults({ account }: Situation, memo: EntryMemo): Result[] {
  if (account === undefined || memo.results.length === 0) return [];
  const credential = accountKey(account);
  return memo.results.filter((result) => result.credential === credential && !result.retired);
}

/** The runner that the entry has now: a result that awaits storing, or else the recorded one. */
export function currentRunner(situation: Situation, memo: EntryMemo): Runner | undefined {
  const { wanted, stored, basis, held } = situation;
  const proven = ownResults(situation, memo)
    .filter((result) => result.basis === basis)
    .map((result) => result.runner);
  const recorded = proven.find((runner) => isSameRunner(runner, stored)) ?? stored;
  if (wanted === undefined || (held && !(recorded && matches(recorded, wanted)))) return recorded;
  return proven.findLast((runner) => fits(runner, wanted)) ?? recorded;
}

/** The runner to work towards. A held entry only ever gets another of the kind that it has. */
export function targetOf({ wanted, held }: Situation, current: Runner | undefined): Wanted | undefined {
  return held && !(wanted && current && matches(current, wanted)) ? undefined : wanted;
}

export function needsNewRunner(target: Wanted, current: Runner | undefined, { trouble }: EntryMemo): boolean {
  if (current === undefined || !fits(current, target)) return true;
  return trouble?.token === current.token && trouble.state === "irreparable";
}

/** Every runner of the entry that is already being dealt with. */
export function knownRunners({ stored, retiring, released }: Situation, memo: EntryMemo): RunnerRef[] {
  return [
    ...(stored ? [stored] : []),
    ...retiring,
    ...released,
    ...memo.results.map((result) => result.runner),
    ...memo.strays,
  ];
}

/** A runner that status names and nothing else does. Its id counts only together with our marker. */
export function claimedRunner(situation: Situation, memo: EntryMemo): RunnerRef | undefined {
  const { statusId: id, wanted } = situation;
  if (id === undefined || wanted === undefined) return undefined;
  const isAccountedFor =
    knownRunners(situation, memo).some((runner) => runner.id === id) || isStatusIdGone(situation, memo);
  return isAccountedFor ? undefined : { id, url: wanted.url };
}

export function isStatusIdGone({ statusId: id, wanted }: Situation, memo: EntryMemo): boolean {
  return id !== undefined && wanted !== undefined && memo.gone.get(refKey({ id, url: wanted.url })) === "deleted";
}

/** Names the reasons to search that a request gives, so that each is acted on once. */
export function evidenceKey({ owner, statusId, lookupPending }: Situation): string {
  return `${owner.generation} ${statusId} ${lookupPending}`;
}

/** Brings the memo up to date with what the request shows to be stored. */
export function absorb(situation: Situation, memo: EntryMemo, now: number): void {
  const { stored, retiring, released, account, isConfigured } = situation;
  const isRetiring = (runner: RunnerRef): boolean => retiring.some((one) => isSameRunner(one, runner));
  const token = situation.managerAvailable ? stored?.token : undefined;
  memo.inUse ??= { token, since: 0 };
  if (memo.inUse.token !== token) memo.inUse = { token, since: now };
  if (stored) memo.seenStored.add(refKey(stored));
  for (const result of memo.results) {
    const { runner } = result;
    result.retired ||= isRetiring(runner);
    // Kept, for a stale request that does not show it yet; but by then the Secret may really be gone.
    if (runner.token === stored?.token && runner.hash === stored.hash) result.basis = undefined;
  }
  // A token that the user has copied into a bring-your-own entry is theirs from then on.
  memo.results = memo.results.filter(({ runner }) => isSameRunner(runner, stored) || !isConfigured(runner.token));
  memo.strays = memo.strays.filter((stray) => ![stored, ...released].some((runner) => isSameRunner(stray, runner)));
  // Another access token may be allowed what the last one was not.
  if (memo.trouble?.state === "irreparable" && account && memo.trouble.credential !== accountKey(account)) {
    memo.trouble = memo.trouble.wasRejected ? { ...memo.trouble, state: "rejected" } : undefined;
  }
  for (const runner of retiring) {
    const key = refKey(runner);
    memo.retryWithToken(runner);
    if (!memo.retiringSince.has(key)) memo.retiringSince.set(key, now);
    if (memo.gone.get(key) === "untried" && situation.accountAt(runner.url)) memo.gone.delete(key);
  }
  memo.missingSince = claimedRunner(situation, memo) ? (memo.missingSince ?? now) : undefined;
}
