import { LRUCache } from "lru-cache";
import pTimeout from "p-timeout";
import { atMost } from "../core/cache.ts";
import type { Warning } from "../core/finding.ts";
import { DAY, HOUR, SECOND } from "../core/time.ts";
import { type Credentials, credentialsKey } from "../gitlab/connection.ts";
import { DENIALS, GitLabFailure } from "../gitlab/failure.ts";
import { matches } from "../resolve/wanted.ts";
import type { Clients } from "./execute.ts";
import type { EntryInput } from "./input.ts";
import type { EntryState } from "./state.ts";

const WARN_BEFORE_EXPIRY = 14 * DAY;
/** A warning is not worth a late reply; the next sync shows it. */
const LONGEST_WAIT = SECOND;
const OWN_WARNINGS = ["AccessTokenExpiring", "AccessTokenInvalid", "InPlaceUnavailable"];

interface AccessToken {
  details: { expiresOn?: string | undefined; scopes?: string[]; isRejected?: boolean };
  /** Infinite while GitLab is being asked. */
  askAgainAt: number;
  answered?: Promise<void>;
}

/** What GitLab says of each access token, asked once a day however many entries use it. */
export class AccessTokens {
  readonly #clients: Clients;
  readonly #tokens = new LRUCache<string, AccessToken>({
    ...atMost(10_000),
    memoMethod: () => ({ details: {}, askAgainAt: 0 }),
  });

  constructor(clients: Clients) {
    this.#clients = clients;
  }

  /**
   * GitLab is asked when the entry calls it anyway, or when status already has such a warning to uphold, so that a
   * restart does not send every token at once.
   */
  async warningsFor(input: EntryInput, { check }: EntryState): Promise<Warning[]> {
    const { credentials, wanted, stored, intent, statusWarnings = [] } = input;
    if (!credentials || !wanted || input.deletion || (intent === "blocked" && !stored)) return [];
    const now = this.#clients.clock();
    const token = this.#tokens.memo(credentialsKey(credentials));
    const isCalling = !matches(stored, wanted) || (check.dueAt !== undefined && check.dueAt <= now);
    if (isCalling || statusWarnings.some(({ reason }) => OWN_WARNINGS.includes(reason))) {
      if (token.askAgainAt <= now)
        token.answered = pTimeout(this.#ask(credentials, token), { milliseconds: LONGEST_WAIT, message: false });
      await token.answered;
    }
    return warningsAbout(token, wanted.inPlace, now);
  }

  async #ask(credentials: Credentials, token: AccessToken): Promise<void> {
    let pause = DAY;
    token.askAgainAt = Number.POSITIVE_INFINITY;
    try {
      const { expires_at, scopes } = await this.#clients.gitlab.readAccessToken(credentials);
      token.details = { expiresOn: expires_at?.slice(0, 10), scopes };
    } catch (error) {
      if (!(error instanceof GitLabFailure)) throw error;
      // Other kinds of token, such as OAuth ones, are refused here and work all the same.
      if (DENIALS.includes(error.kind)) token.details = { isRejected: error.kind === "unauthorized" };
      else pause = error.details.heldBack ? 0 : HOUR;
    }
    token.askAgainAt = this.#clients.clock() + pause;
  }
}

function warningsAbout({ details }: AccessToken, inPlace: boolean, now: number): Warning[] {
  const { expiresOn, scopes = [], isRejected } = details;
  const warnings: Warning[] = [];
  if (isRejected) {
    const message = "GitLab rejects the access token; replace it before the runner next needs it";
    warnings.push({ reason: "AccessTokenInvalid", message });
  }
  if (expiresOn !== undefined && Date.parse(expiresOn) - now <= WARN_BEFORE_EXPIRY)
    warnings.push({ reason: "AccessTokenExpiring", message: `the access token expires on ${expiresOn}; replace it` });
  if (inPlace && scopes.includes("create_runner") && !scopes.includes("api") && !scopes.includes("manage_runner")) {
    const message =
      "update_strategy InPlace can neither edit the runner nor undo drift; give the access token the api or manage_runner scope";
    warnings.push({ reason: "InPlaceUnavailable", message });
  }
  return warnings;
}
