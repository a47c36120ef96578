import { isSameRunner, type Runner, refKey } from "../api/record.ts";
import type { Account } from "../gitlab/connection.ts";
import { DENIALS, GitLabFailure, unless } from "../gitlab/failure.ts";
import { accountKey } from "../gitlab/listings.ts";
import { noteDoubt, remember, tokenFields, wasLost } from "./notes.ts";
import type { ActionOf } from "./plan.ts";
import type { Situation } from "./situation.ts";
import { reportLeftBehind, type Workbench } from "./workbench.ts";

/** No manager has this system id. */
const CHECK_SYSTEM_ID = "r_hooks-check";

/** Verifies a token that the manager may not have used yet, and so must not do it in the manager's name. */
async function isAccepted({ url, token }: Runner, { caFor }: Situation, { gitlab }: Workbench): Promise<boolean> {
  const instance = { url, ca: caFor(url) };
  if (!(await gitlab.verify(instance, token, CHECK_SYSTEM_ID))) return false;
  // If this fails, GitLab drops the manager by itself after a week.
  await gitlab.deleteManager(instance, token, CHECK_SYSTEM_ID).catch(() => undefined);
  return true;
}

export async function confirm({ result }: ActionOf<"confirm">, situation: Situation, bench: Workbench): Promise<void> {
  const { memo } = bench;
  const { account, stored, statusId } = situation;
  result.basis = undefined;
  // Verifying counts as contact, which after a restart would hide from the search a runner that nothing names.
  const isNamed = memo.seenStored.has(refKey(result.runner)) || statusId === result.runner.id;
  if (account && !isNamed && (await unless(DENIALS, issueToken(result.runner, account, situation, bench)))) return;
  if (await isAccepted(result.runner, situation, bench)) result.basis = situation.basis;
  else if (isSameRunner(result.runner, stored)) memo.results = memo.results.filter((other) => other !== result);
  else result.retired = true;
}

export async function reset(
  { runner, account }: ActionOf<"reset">,
  situation: Situation,
  bench: Workbench,
): Promise<void> {
  const { memo, clock } = bench;
  const wasRejected = memo.trouble?.token === runner.token;
  try {
    await issueToken(runner, account, situation, bench);
  } catch (error) {
    if (!(error instanceof GitLabFailure) || (error.kind !== "forbidden" && error.kind !== "notFound")) throw error;
    memo.trouble = {
      token: runner.token,
      state: "irreparable",
      credential: accountKey(account),
      wasRejected,
      since: clock(),
    };
    if (wasRejected && error.kind === "forbidden") {
      reportLeftBehind(bench, runner, "its token is rejected and the access token may not reset it");
    }
  }
  if (wasRejected) memo.healings += 1;
}

async function issueToken(runner: Runner, account: Account, situation: Situation, bench: Workbench): Promise<Runner> {
  const { gitlab, memo, log, clock } = bench;
  const { id, url } = runner;
  const { wanted } = situation;
  try {
    const renewed = { ...runner, ...tokenFields(await gitlab.resetToken(account, id), clock()) };
    log.info({ runnerId: id, url }, "runner token reset");
    remember(renewed, account, situation, bench);
    return renewed;
  } catch (error) {
    if (!wasLost(error)) throw error;
    memo.lostResets.set(refKey(runner), account);
    if (wanted) noteDoubt({ account, id, scope: wanted.scope, description: wanted.description }, bench);
    throw error;
  }
}
