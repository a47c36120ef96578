import pLimit, { type LimitFunction } from "p-limit";
import { type Backoff, type Clock, MINUTE, pauseAfter, SECOND } from "../time.ts";
import { GitLabFailure } from "./failure.ts";

const BACKOFF: Backoff = { first: SECOND, factor: 2, most: MINUTE };
const SILENT_AFTER = 5 * SECOND;

interface Outage {
  failures: number;
  cause: string;
  until: number;
}

/**
 * Bounds the calls to one host, and fails them at once while the host is down or silent, so that one dead
 * GitLab cannot occupy all of Metacontroller's workers.
 */
export class HostGate {
  readonly #clock: Clock;
  readonly #limit: LimitFunction;
  #outage: Outage | undefined;
  #inFlight = 0;
  #waitingSince = 0;

  constructor(clock: Clock, concurrency: number) {
    this.#clock = clock;
    this.#limit = pLimit(concurrency);
  }

  async run<Value>(call: () => Promise<Value>): Promise<Value> {
    if (this.#inFlight > 0 && this.#clock() - this.#waitingSince > SILENT_AFTER) throw this.#heldBack();
    return this.#limit(() => this.#attempt(call));
  }

  async #attempt<Value>(call: () => Promise<Value>): Promise<Value> {
    const outageAtStart = this.#outage;
    // After a pause, one call finds out for all.
    if (outageAtStart && (this.#clock() < outageAtStart.until || this.#inFlight > 0)) throw this.#heldBack();
    if (this.#inFlight++ === 0) this.#waitingSince = this.#clock();
    try {
      const value = await call();
      this.#answered(outageAtStart);
      return value;
    } catch (error) {
      if (error instanceof GitLabFailure && error.kind === "unavailable") throw this.#failed(error, outageAtStart);
      this.#answered(outageAtStart);
      throw error;
    } finally {
      this.#inFlight -= 1;
    }
  }

  #answered(outageAtStart: Outage | undefined): void {
    this.#waitingSince = this.#clock();
    // An answer to a call from before the outage does not cut a Retry-After short.
    if (this.#outage === outageAtStart) this.#outage = undefined;
  }

  #failed({ message, circumstances }: GitLabFailure, outageAtStart: Outage | undefined): GitLabFailure {
    const { retryAt = 0, isRateLimit } = circumstances;
    // Calls that were in flight together count as one failure.
    const failures = (outageAtStart?.failures ?? 0) + 1;
    const until = Math.max(
      this.#clock() + pauseAfter(failures, BACKOFF),
      // One user's rate limit must not stop the others for long.
      Math.min(retryAt, isRateLimit ? this.#clock() + BACKOFF.most : retryAt),
      this.#outage?.until ?? 0,
    );
    this.#outage = { failures, cause: message, until };
    return new GitLabFailure("unavailable", message, { ...circumstances, retryAt: Math.max(until, retryAt) });
  }

  #heldBack(): GitLabFailure {
    const retryAt = Math.max(this.#outage?.until ?? 0, this.#clock() + (this.#outage ? SECOND : SILENT_AFTER));
    return new GitLabFailure("unavailable", this.#outage?.cause ?? "ETIMEDOUT", { retryAt, heldBack: true });
  }
}
