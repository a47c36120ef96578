import pTimeout from "p-timeout";
import { type Clock, pauseAfter, SECOND } from "../core/time.ts";
import { OUTAGE_BACKOFF, SILENT_AFTER } from "./call-backoff.ts";
import { type GitLabFailure, heldBack } from "./failure.ts";

const PROBE_WHEN_UNANSWERED_FOR = 3 * SECOND;
const PROBE_TIMEOUT = 2 * SECOND;
const LEAST_TIME_BETWEEN_GOOD_PROBES = 5 * SECOND;

/**
 * Fails calls at once while a GitLab is down. A failed call may be due to its caller's token or options, so it only
 * starts a probe without a credential, and the probe decides.
 */
export class InstanceHealth {
  readonly #clock: Clock;
  /** Resolves to the failure, or to undefined if GitLab answers. */
  readonly #probe: () => Promise<GitLabFailure | undefined>;
  #downBecause: string | undefined;
  #failures = 0;
  /** Undefined while a probe is under way. */
  #nextProbeAt: number | undefined = 0;
  #verdict: Promise<void> = Promise.resolve();

  constructor(clock: Clock, probe: () => Promise<GitLabFailure | undefined>) {
    this.#clock = clock;
    this.#probe = probe;
  }

  async throwIfDown(): Promise<void> {
    if (this.#downBecause !== undefined) await this.check();
    if (this.#downBecause !== undefined)
      throw heldBack(this.#downBecause, this.#nextProbeAt ?? this.#clock() + SILENT_AFTER);
  }

  /** Probes if the answer is slow to come. A good answer, to anyone, shows that GitLab is up. */
  async watch<Value>(answer: Promise<Value>): Promise<Value> {
    const timer = setTimeout(() => this.check(), PROBE_WHEN_UNANSWERED_FOR);
    const value = await answer.finally(() => clearTimeout(timer));
    this.#downBecause = undefined;
    return value;
  }

  check(): Promise<void> {
    if (this.#nextProbeAt !== undefined && this.#nextProbeAt <= this.#clock()) {
      // The probe goes on, and its late answer still counts.
      const fallback = (): void => {
        this.#downBecause ??= "ETIMEDOUT";
      };
      this.#verdict = pTimeout(this.#runProbe(), { milliseconds: PROBE_TIMEOUT, fallback });
    }
    return this.#verdict;
  }

  async #runProbe(): Promise<void> {
    this.#nextProbeAt = undefined;
    const failure = await this.#probe();
    this.#downBecause = failure?.message;
    this.#failures = failure ? this.#failures + 1 : 0;
    const pause = failure ? pauseAfter(this.#failures, OUTAGE_BACKOFF) : LEAST_TIME_BETWEEN_GOOD_PROBES;
    this.#nextProbeAt = this.#clock() + pause;
  }
}
