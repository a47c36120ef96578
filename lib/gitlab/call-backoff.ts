import { type Clock, MINUTE, type Pauses, pauseAfter, SECOND } from "../core/time.ts";
import { GitLabFailure, heldBack } from "./failure.ts";

export const OUTAGE_BACKOFF: Pauses = { first: SECOND, factor: 2, most: MINUTE };
/** Whoever waits for GitLab holds one of Metacontroller's workers, so nobody joins a wait that has lasted this long. */
export const SILENT_AFTER = 5 * SECOND;

interface Pause {
  failures: number;
  cause: string;
  until: number;
}

/** Backs off one request of one credential, however many entries make it. */
export class CallBackoff {
  readonly #clock: Clock;
  #pause: Pause | undefined;
  #inFlight = 0;
  #waitingSince = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get hasTimedOut(): boolean {
    return this.#pause?.cause === "ETIMEDOUT";
  }

  get isIdle(): boolean {
    return this.#pause === undefined && this.#inFlight === 0;
  }

  async run<Value>(call: () => Promise<Value>): Promise<Value> {
    const [now, pause] = [this.#clock(), this.#pause];
    // After a pause, one call finds out for all.
    if (pause && (now < pause.until || this.#inFlight > 0))
      throw heldBack(pause.cause, Math.max(pause.until, now + SECOND));
    if (this.#inFlight > 0 && now - this.#waitingSince > SILENT_AFTER) throw heldBack("ETIMEDOUT", now + SILENT_AFTER);
    if (this.#inFlight++ === 0) this.#waitingSince = now;
    try {
      const value = await call();
      this.#answered();
      return value;
    } catch (error) {
      if (!(error instanceof GitLabFailure) || error.kind !== "unavailable") this.#answered();
      else if (!error.details.heldBack) throw this.#failed(error, pause);
      throw error;
    } finally {
      this.#inFlight -= 1;
    }
  }

  #answered(): void {
    this.#waitingSince = this.#clock();
    this.#pause = undefined;
  }

  #failed({ message, details }: GitLabFailure, pauseAtStart: Pause | undefined): GitLabFailure {
    // Calls that were in flight together count as one failure.
    const failures = (pauseAtStart?.failures ?? 0) + 1;
    const until = Math.max(this.#clock() + pauseAfter(failures, OUTAGE_BACKOFF), details.retryAt ?? 0);
    this.#pause = { failures, cause: message, until };
    return new GitLabFailure("unavailable", message, { ...details, retryAt: until });
  }
}
