import type { Runner } from "../api/record.ts";
import { MINUTE } from "../core/time.ts";
import type { IssuedToken } from "../gitlab/client.ts";
import type { Account } from "../gitlab/connection.ts";
import { GitLabFailure } from "../gitlab/failure.ts";
import { accountKey } from "../gitlab/listings.ts";
import type { Doubt } from "./memo.ts";
import type { Situation } from "./situation.ts";
import type { Workbench } from "./workbench.ts";

const LATEST_COMMIT = MINUTE;

export function remember(runner: Runner, account: Account, { basis }: Situation, { memo }: Workbench): void {
  memo.remember({ runner, credential: accountKey(account), basis });
}

export function tokenFields(
  { token, token_expires_at }: IssuedToken,
  now: number,
): Pick<Runner, "token" | "obtainedAt" | "expiresAt"> {
  return { token, obtainedAt: new Date(now).toISOString(), expiresAt: token_expires_at ?? undefined };
}

export function wasLost(error: unknown): error is GitLabFailure {
  return error instanceof GitLabFailure && error.circumstances.maybeApplied === true;
}

export function noteDoubt(doubt: Omit<Doubt, "settlesAt" | "searched">, { memo, clock }: Workbench): void {
  const isSame = ({ account, scope, description, id }: Doubt): boolean =>
    account.url === doubt.account.url && scope === doubt.scope && description === doubt.description && id === doubt.id;
  memo.doubts = [
    ...memo.doubts.filter((old) => !isSame(old)),
    { ...doubt, settlesAt: clock() + LATEST_COMMIT, searched: false },
  ];
}
