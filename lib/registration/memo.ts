import { LRUCache } from "lru-cache";
import { isSameRunner, type Runner, type RunnerRef, refKey } from "../api/record.ts";
import type { LeftBehind } from "../api/status.ts";
import type { Problem } from "../core/finding.ts";
import type { Account } from "../gitlab/connection.ts";

const MOST_OBJECTS = 20_000;

/** A runner and token that GitLab gave this process. */
export interface Result {
  runner: Runner;
  /** `accountKey` of the caller that it was made for, the only one that it is handed to. */
  credential: string;
  /** The view of the Secret under which the token is known to work. Under any other it is confirmed first. */
  basis: string | undefined;
  /** Seen waiting for deletion, from which there is no way back. */
  retired: boolean;
}

/** Where a runner of ours would be listed. */
export interface Place {
  account: Account;
  scope: string;
  description: string;
}

/** A call whose outcome we never learnt. */
export interface Doubt extends Place {
  /** Set when the call was a token reset, and not a create. */
  id?: number;
  /** GitLab may still commit until then, so an earlier search that finds nothing proves nothing. */
  settlesAt: number;
  searched: boolean;
}

/** A runner with our marker that no record names. */
export interface Stray extends RunnerRef {
  account: Account;
}

export interface Setback {
  /** What the failed step was given. With other input it is tried again at once. */
  input: string;
  problem: Problem;
  failures: number;
  retryAt: number;
}

export interface TokenTrouble {
  token: string;
  /** `suspect` after one rejection, `rejected` after a second, `irreparable` once a reset has been refused. */
  state: "suspect" | "rejected" | "irreparable";
  wasRejected: boolean;
  /** `accountKey` of the access token that could not repair it. */
  credential?: string;
  since: number;
}

/** A runner is `untried` when its token failed and no access token was at hand, `abandoned` when nothing is left to try. */
export type Fate = "deleted" | "untried" | "abandoned";

/** What this process knows of one entry beyond the record. All of it can be lost. */
export class EntryMemo {
  results: Result[] = [];
  strays: Stray[] = [];
  doubts: Doubt[] = [];
  leftBehind: LeftBehind[] = [];
  /** The runners already reported as left behind, by `refKey`. */
  readonly reported = new Set<string>();
  /** The runners that some request has shown as the entry's stored one, by `refKey`. */
  readonly seenStored = new Set<string>();
  readonly setbacks = new Map<string, Setback>();
  /** When each retiring runner was first seen stored as such, by `refKey`. */
  readonly retiringSince = new Map<string, number>();
  /** By `refKey`. */
  readonly gone = new Map<string, Fate>();
  /** Who sent a reset whose answer was lost, by `refKey`. The spec may drop that account while only it can delete. */
  readonly lostResets = new Map<string, Account>();
  /** The runners that were given up without a token to try, by `refKey`. */
  readonly tokenless = new Set<string>();
  trouble: TokenTrouble | undefined;
  healings = 0;
  removalFailingSince: number | undefined;
  driftRefusal: { credential: string; retryAt: number } | undefined;
  nextCheckAt: number | undefined;
  /** Since when a running manager has had the stored token. The time is 0 if it already had when this process started. */
  inUse: { token: string | undefined; since: number } | undefined;
  missingSince: number | undefined;
  /** The evidence that the last finished search answered. */
  searchedFor: string | undefined;
  work: { done: Promise<void>; startedAt: number } | undefined;

  remember(result: Omit<Result, "retired">): void {
    this.#forget(result.runner);
    this.gone.delete(refKey(result.runner));
    this.results.push({ ...result, retired: false });
  }

  markGone(runner: RunnerRef, fate: Fate): void {
    this.#forget(runner);
    this.gone.set(refKey(runner), fate);
  }

  /** Another replica may have put on record the token that this one lacked. */
  retryWithToken(runner: RunnerRef & { token?: string | undefined }): void {
    if (runner.token !== undefined && this.tokenless.delete(refKey(runner))) this.gone.delete(refKey(runner));
  }

  #forget(runner: RunnerRef): void {
    this.lostResets.delete(refKey(runner));
    this.results = this.results.filter((result) => !isSameRunner(result.runner, runner));
    this.strays = this.strays.filter((stray) => !isSameRunner(stray, runner));
  }
}

export class ObjectMemo {
  readonly entries = new Map<string, EntryMemo>();
  /** Since when we have been returning the same children without seeing them applied. */
  unapplied: { children: string; since: number } | undefined;

  entry(name: string): EntryMemo {
    const memo = this.entries.get(name) ?? new EntryMemo();
    this.entries.set(name, memo);
    return memo;
  }
}

export class Memo {
  readonly #objects = new LRUCache<string, ObjectMemo>({ max: MOST_OBJECTS, memoMethod: () => new ObjectMemo() });

  of(uid: string): ObjectMemo {
    return this.#objects.memo(uid);
  }
}
