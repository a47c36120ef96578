import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import pTimeout from "p-timeout";
import { sha256 } from "../json.ts";
import { MINUTE, SECOND } from "../time.ts";
import { type GitLab, type ListedRunner, PAGE_SIZE, type RunnerDetails } from "./client.ts";
import type { Account } from "./connection.ts";

const PAGES_AT_ONCE = 20;
/** A listing that hangs must not hold up those behind it. */
const LONGEST_QUEUEING = 2 * SECOND;
const REST_PER_PAGE = 150;
/** A note changes hands when an adopted runner is first updated in place. */
const NOTE_LIFE = 5 * MINUTE;

/** Equal for callers that present the same credential to the same instance. */
export function accountKey({ url, accessToken }: Account): string {
  return sha256(`${url} ${accessToken}`);
}

/** The longer a listing, the more callers gather for the next, so that the calls per runner do not grow with the scope. */
function restAfter(runners: ListedRunner[]): Promise<void> | undefined {
  const fullPages = Math.floor(runners.length / PAGE_SIZE);
  return fullPages === 0 ? undefined : sleep(Math.min(LONGEST_QUEUEING, fullPages * REST_PER_PAGE));
}

interface Round {
  started: boolean;
  runners: Promise<ListedRunner[]>;
  /** When the next round may start. */
  makesWay: Promise<unknown>;
}

/**
 * Lists a scope once for everyone who is waiting for it. A caller never joins a listing that has already
 * started, since that one could miss a runner that was created just before the caller arrived.
 */
export class Listings {
  readonly #gitlab: GitLab;
  readonly #details = new LRUCache<string, Promise<RunnerDetails>>({ max: 5000, ttl: NOTE_LIFE });
  readonly #latest = new Map<string, Round>();

  constructor(gitlab: GitLab) {
    this.#gitlab = gitlab;
  }

  list(account: Account, query: string): Promise<ListedRunner[]> {
    const key = `${accountKey(account)} ${sha256(account.ca ?? "")} ${query}`;
    const previous = this.#latest.get(key);
    if (previous?.started === false) return previous.runners;
    const starting = Promise.resolve(previous?.makesWay);
    const runners = starting.then(() => {
      round.started = true;
      return this.#readAllPages(account, query);
    });
    const ended = runners.then(restAfter, () => undefined);
    const makesWay = starting
      .then(() => pTimeout(ended, { milliseconds: LONGEST_QUEUEING, message: false }))
      .finally(() => this.#latest.get(key) === round && this.#latest.delete(key));
    const round: Round = { started: false, runners, makesWay };
    this.#latest.set(key, round);
    return round.runners;
  }

  /**
   * A runner's marker, for telling whose it is. An answer serves for a while: without
   * this, a fleet that shares one description would read each of its runners once per runner.
   */
  async read(account: Account, id: number, isOurs: (details: RunnerDetails) => boolean): Promise<RunnerDetails> {
    const key = `${accountKey(account)} ${id}`;
    const earlier = await this.#details.get(key)?.catch(() => undefined);
    // One of the caller's own is read afresh, since its hash may have changed or it may be gone.
    if (earlier?.maintenance_note && !isOurs(earlier)) return earlier;
    const reading = this.#gitlab.readRunner(account, id).then(({ maintenance_note }) => ({ id, maintenance_note }));
    this.#details.set(key, reading);
    return reading;
  }

  async #readAllPages(account: Account, query: string): Promise<ListedRunner[]> {
    const runners: ListedRunner[] = [];
    for (let read = 0, lastPage = 1; read < lastPage; ) {
      const numbers = Array.from({ length: Math.min(lastPage - read, PAGES_AT_ONCE) }, (_, index) => read + index + 1);
      const pages = await Promise.all(numbers.map((page) => this.#gitlab.listRunners(account, query, page)));
      runners.push(...pages.flatMap((page) => page.runners));
      read += pages.length;
      lastPage = Math.max(...pages.map((page) => (page.runners.length > 0 ? page.lastPage : 0)));
    }
    return runners;
  }
}
