import pTimeout from "p-timeout";
import { SECOND } from "../core/time.ts";
import { type ListedRunner, PAGE_SIZE } from "./client.ts";

/** A listing that hangs must not hold up those behind it. */
const LONGEST_WAIT = 2 * SECOND;
const PAUSE_PER_PAGE = 100;

/**
 * Lists one scope once for everyone who is waiting for it. A caller never joins a listing that has already
 * started, since that one could miss a runner that was created just before the caller arrived.
 */
export class SharedListing {
  #next: Promise<ListedRunner[]> | undefined;
  #mayStart: Promise<unknown> = Promise.resolve();

  join(read: () => Promise<ListedRunner[]>): Promise<ListedRunner[]> {
    this.#next ??= this.#mayStart.then(() => {
      const runners = read();
      this.#next = undefined;
      this.#mayStart = pTimeout(
        runners.then(pause, () => undefined),
        { milliseconds: LONGEST_WAIT, message: false },
      );
      return runners;
    });
    return this.#next;
  }
}

/** Lets more callers share the next listing of a large scope, so that the calls per runner do not grow with it. */
function pause({ length }: ListedRunner[]): Promise<void> | undefined {
  const milliseconds = Math.min(LONGEST_WAIT, (Math.ceil(length / PAGE_SIZE) - 1) * PAUSE_PER_PAGE);
  return milliseconds > 0 ? new Promise((resolve) => setTimeout(resolve, milliseconds)) : undefined;
}
