import { LRUCache } from "lru-cache";
import pTimeout from "p-timeout";
import type { PreviousStatus } from "../api/previous-status.ts";
import type { Warning } from "../core/finding.ts";
import { type Clock, DAY, HOUR, SECOND } from "../core/time.ts";
import type { GitLab } from "../gitlab/client.ts";
import { type Credentials, credentialsKey } from "../gitlab/connection.ts";
import { DENIALS, GitLabFailure } from "../gitlab/failure.ts";
import { matches } from "../resolve/wanted.ts";
import type { EntryInput } from "./input.ts";
import type { EntryState } from "./state.ts";

const NOTICE = 14 * DAY;
/** A warning is not worth a late reply; the next sync shows it. */
const WORTH_WAITING = SECOND;

const OWN_WARNINGS = ["AccessTokenExpiring", "AccessTokenInvalid", "InPlaceUnavailable"];

interface AccessTokenFacts {
  expiresOn?: string | undefined;
  scopes?: string[];
  isRejected?: boolean;
}

interface Reading {
  facts: AccessTokenFacts | undefined;
  done: Promise<void> | undefined;
  dueAt: number;
}

/** What GitLab says of each access token, asked once a day however many entries use it. */
export class AccessTokens {
  readonly #gitlab: GitLab;
  readonly #clock: Clock;
  readonly #readings = new LRUCache<string, Reading>({
    max: 10_000,
    memoMethod: () => ({ facts: undefined, done: undefined, dueAt: 0 }),
  });

  constructor(gitlab: GitLab, clock: Clock) {
    this.#gitlab = gitlab;
    this.#clock = clock;
  }

  /**
   * GitLab is asked when the entry calls it anyway, or when status already has such a warning to uphold, so that a
   * restart does not send every token at once.
   */
  async warningsFor(input: EntryInput, state: EntryState | undefined, previous: PreviousStatus): Promise<Warning[]> {
    const { credentials, wanted, stored, intent } = input;
    if (credentials === undefined || wanted === undefined || (intent === "blocked" && stored === undefined)) return [];
    const reading = this.#readings.memo(credentialsKey(credentials));
    const isCheckDue = (state?.check.dueAt ?? Number.POSITIVE_INFINITY) <= this.#clock();
    const hasWarned = previous.common.warnings?.some(({ reason }) => OWN_WARNINGS.includes(reason));
    if (!matches(stored, wanted) || isCheckDue || hasWarned) await this.#refresh(credentials, reading);
    return accessTokenWarnings(reading.facts ?? {}, wanted.inPlace, this.#clock());
  }

  #refresh(credentials: Credentials, reading: Reading): Promise<void> | undefined {
    if (reading.done === undefined && reading.dueAt <= this.#clock()) {
      const read = this.#read(credentials, reading).finally(() => {
        reading.done = undefined;
      });
      reading.done = pTimeout(read, { milliseconds: WORTH_WAITING, message: false });
    }
    return reading.done;
  }

  async #read(credentials: Credentials, reading: Reading): Promise<void> {
    try {
      const { expires_at, scopes } = await this.#gitlab.readAccessToken(credentials);
      reading.facts = { expiresOn: expires_at?.slice(0, 10), scopes };
    } catch (error) {
      if (!(error instanceof GitLabFailure)) throw error;
      if (!DENIALS.includes(error.kind)) {
        reading.dueAt = this.#clock() + (error.details.heldBack ? 0 : HOUR);
        return;
      }
      // Other kinds of token, such as OAuth ones, are refused here and work all the same.
      reading.facts = { isRejected: error.kind === "unauthorized" };
    }
    reading.dueAt = this.#clock() + DAY;
  }
}

function accessTokenWarnings(facts: AccessTokenFacts, inPlace: boolean, now: number): Warning[] {
  const { expiresOn, scopes = [], isRejected } = facts;
  const warnings: Warning[] = [];
  if (isRejected) {
    warnings.push({
      reason: "AccessTokenInvalid",
      message: "GitLab rejects the access token; replace it before the runner next needs it",
    });
  }
  if (expiresOn !== undefined && Date.parse(expiresOn) - now <= NOTICE) {
    warnings.push({ reason: "AccessTokenExpiring", message: `the access token expires on ${expiresOn}; replace it` });
  }
  if (inPlace && scopes.includes("create_runner") && !scopes.includes("api") && !scopes.includes("manage_runner")) {
    const message =
      "update_strategy InPlace can neither edit the runner nor undo drift; give the access token the api or manage_runner scope";
    warnings.push({ reason: "InPlaceUnavailable", message });
  }
  return warnings;
}
