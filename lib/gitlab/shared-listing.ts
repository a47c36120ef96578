import { type Clock, SECOND } from "../core/time.ts";
import { type ListedRunner, PAGE_SIZE } from "./client.ts";

/** A listing that hangs must not hold up those that come later. */
const LONGEST_WAIT = 2 * SECOND;
const PAUSE_PER_PAGE = 100;

/**
 * Lists one scope once for everyone who is waiting for it. A caller never joins a listing that has already
 * started, since that one could miss a runner that was created just before the caller arrived.
 */
export class SharedListing {
  readonly #clock: Clock;
  #next: Promise<ListedRunner[]> | undefined;
  #last: { startedAt: number; ended: Promise<unknown> } | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  join(read: () => Promise<ListedRunner[]>): Promise<ListedRunner[]> {
    if (this.#last && this.#clock() - this.#last.startedAt > LONGEST_WAIT) this.#next = this.#last = undefined;
    this.#next ??= Promise.resolve(this.#last?.ended).then(() => {
      const runners = read();
      this.#next = undefined;
      this.#last = { startedAt: this.#clock(), ended: runners.then(pauseAfterListing, () => undefined) };
      return runners;
    });
    return this.#next;
  }
}

/** More callers share the next listing of a large scope, so that the calls per runner do not grow with it. */
function pauseAfterListing({ length }: ListedRunner[]): Promise<void> | undefined {
  const pause = Math.min(LONGEST_WAIT, (Math.ceil(length / PAGE_SIZE) - 1) * PAUSE_PER_PAGE);
  return pause > 0 ? new Promise((resolve) => setTimeout(resolve, pause)) : undefined;
}
