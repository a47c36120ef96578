import pTimeout from "p-timeout";
import { REPLY_WITHIN_MS } from "../lib/protocol/limits.ts";
import { ACCESS_TOKEN_WARNINGS, accessTokenWarnings } from "../lib/registration/access-tokens.ts";
import type { Situation } from "../lib/registration/situation.ts";
import { matches } from "../lib/registration/wanted.ts";
import type { Warning } from "../lib/status/finding.ts";
import type { PreviousStatus } from "../lib/status/previous.ts";
import type { Context } from "./context.ts";

/**
 * Warnings about an entry's access token. GitLab is asked when the entry calls it anyway, or when status
 * already has such a warning to uphold, so that a restart does not send every token at once.
 */
export async function watchAccessToken(
  situation: Situation,
  previous: PreviousStatus,
  context: Context,
): Promise<Warning[]> {
  const { owner, entry, account, wanted, stored, held, managerAvailable } = situation;
  const { accessTokens, memo, clock } = context;
  if (account === undefined || wanted === undefined || (held && stored === undefined)) return [];
  const isRegistered = stored !== undefined && matches(stored, wanted);
  const isCheckDue =
    managerAvailable && (memo.of(owner.uid).entry(entry).nextCheckAt ?? Number.POSITIVE_INFINITY) <= clock();
  const hasWarned = previous.common.warnings?.some(({ reason }) => ACCESS_TOKEN_WARNINGS.some((one) => one === reason));
  const reading = !isRegistered || isCheckDue || hasWarned ? accessTokens.refresh(account) : undefined;
  if (reading) await pTimeout(reading, { milliseconds: REPLY_WITHIN_MS / 4, message: false });
  return accessTokenWarnings(accessTokens.facts(account) ?? {}, wanted.inPlace, clock());
}
