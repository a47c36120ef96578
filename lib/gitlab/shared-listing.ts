import pTimeout from "p-timeout";
import { SECOND } from "../core/time.ts";
import { type ListedRunner, PAGE_SIZE } from "./client.ts";

/** A listing that hangs must not hold up those behind it. */
const LONGEST_QUEUEING = 2 * SECOND;
const CALLERS_PER_PAGE = 2;
const GATHERING_PER_PAGE = 150;

/**
 * Lists one scope once for everyone who is waiting for it. A caller never joins a listing that has already
 * started, since that one could miss a runner that was created just before the caller arrived.
 */
export class SharedListing {
  #next: Promise<ListedRunner[]> | undefined;
  #waiting = 0;
  #onArrival: (() => void) | undefined;
  #mayStart: Promise<unknown> = Promise.resolve();

  join(read: () => Promise<ListedRunner[]>): Promise<ListedRunner[]> {
    this.#waiting += 1;
    this.#onArrival?.();
    this.#next ??= this.#mayStart.then(() => this.#start(read));
    return this.#next;
  }

  #start(read: () => Promise<ListedRunner[]>): Promise<ListedRunner[]> {
    this.#next = undefined;
    this.#waiting = 0;
    const runners = read();
    const gathered = runners.then(
      // A slow listing may have been overtaken, and then those who wait are its successor's.
      ({ length }) => (this.#mayStart === mayStart ? this.#gather(Math.ceil(length / PAGE_SIZE)) : undefined),
      () => undefined,
    );
    const mayStart: Promise<void> = pTimeout(gathered, { milliseconds: LONGEST_QUEUEING, message: false });
    this.#mayStart = mayStart;
    return runners;
  }

  /**
   * A long listing waits for company, so that the calls per runner do not grow with the scope. It waits no longer
   * than that takes, since each caller holds one of Metacontroller's workers.
   */
  #gather(pages: number): Promise<void> | undefined {
    if (pages <= 1) return undefined;
    const enough = new Promise<void>((resolve) => {
      this.#onArrival = () => {
        if (this.#waiting >= pages * CALLERS_PER_PAGE) resolve();
      };
      this.#onArrival();
    });
    const milliseconds = Math.min(LONGEST_QUEUEING, (pages - 1) * GATHERING_PER_PAGE);
    return pTimeout(enough, { milliseconds, message: false });
  }
}
