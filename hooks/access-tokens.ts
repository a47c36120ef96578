import type { PreviousStatus } from "../lib/api/previous-status.ts";
import type { Warning } from "../lib/core/finding.ts";
import { ACCESS_TOKEN_WARNINGS, accessTokenWarnings } from "../lib/registration/access-tokens.ts";
import type { Situation } from "../lib/registration/situation.ts";
import { matches } from "../lib/resolve/wanted.ts";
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
  const { owner, entry, account, wanted, stored, held } = situation;
  const { accessTokens, memo, clock } = context;
  if (account === undefined || wanted === undefined || (held && stored === undefined)) return [];
  const isRegistered = stored !== undefined && matches(stored, wanted);
  const isCheckDue = (memo.of(owner.uid).entry(entry).nextCheckAt ?? Number.POSITIVE_INFINITY) <= clock();
  const hasWarned = previous.common.warnings?.some(({ reason }) => ACCESS_TOKEN_WARNINGS.some((one) => one === reason));
  if (!isRegistered || isCheckDue || hasWarned) await accessTokens.refresh(account);
  return accessTokenWarnings(accessTokens.facts(account) ?? {}, wanted.inPlace, clock());
}
