import { systemId } from "../children/names.ts";
import type { IssuedToken } from "../gitlab/client.ts";
import type { Account } from "../gitlab/connection.ts";
import { DENIALS, GitLabFailure, unless } from "../gitlab/failure.ts";
import { accountKey } from "../gitlab/listings.ts";
import { DAY, MINUTE } from "../time.ts";
import type { Doubt } from "./memo.ts";
import type { Action } from "./plan.ts";
import { isSameRunner, type Runner } from "./record.ts";
import { removeRunner } from "./remove.ts";
import { deletionTime, nextCheck } from "./schedule.ts";
import { search } from "./search.ts";
import { BlindCreate } from "./setbacks.ts";
import { currentRunner, type Situation } from "./situation.ts";
import { createBody, hasDrifted, updateBody } from "./wanted.ts";
import { reportLeftBehind, type Workbench } from "./workbench.ts";

const LATEST_COMMIT = MINUTE;
const RETIREMENT_PATIENCE = DAY;

type Of<Kind extends Action["kind"]> = Extract<Action, { kind: Kind }>;

/** Makes an action's GitLab calls and notes what came of them in the memo. Throws GitLabFailure. */
export async function carryOut(action: Action, situation: Situation, bench: Workbench): Promise<void> {
  switch (action.kind) {
    case "confirm":
      return confirm(action, situation, bench);
    case "acquire":
      return acquire(action, situation, bench);
    case "update":
      return update(action, situation, bench);
    case "reset":
      return reset(action, situation, bench);
    case "check":
      return check(action, situation, bench);
    case "audit":
      return void (await search(situation, bench, "all"));
    case "delete":
      return retire(action, situation, bench);
  }
}

async function isAccepted(
  { url, token }: Runner,
  { owner, caFor }: Situation,
  { gitlab }: Workbench,
): Promise<boolean> {
  return (await unless(["forbidden"], gitlab.verify({ url, ca: caFor(url) }, token, systemId(owner)))) ?? false;
}

function remember(runner: Runner, account: Account, { basis }: Situation, { memo }: Workbench): void {
  memo.remember({ runner, credential: accountKey(account), basis });
}

function tokenFields(
  { token, token_expires_at }: IssuedToken,
  now: number,
): Pick<Runner, "token" | "obtainedAt" | "expiresAt"> {
  return { token, obtainedAt: new Date(now).toISOString(), expiresAt: token_expires_at ?? undefined };
}

function wasLost(error: unknown): error is GitLabFailure {
  return error instanceof GitLabFailure && error.circumstances.maybeApplied === true;
}

function noteDoubt(doubt: Omit<Doubt, "settlesAt" | "searched">, { memo, clock }: Workbench): void {
  const isSame = ({ account, scope, description, id }: Doubt): boolean =>
    account.url === doubt.account.url && scope === doubt.scope && description === doubt.description && id === doubt.id;
  memo.doubts = [
    ...memo.doubts.filter((old) => !isSame(old)),
    { ...doubt, settlesAt: clock() + LATEST_COMMIT, searched: false },
  ];
}

async function confirm({ result }: Of<"confirm">, situation: Situation, bench: Workbench): Promise<void> {
  if (await isAccepted(result.runner, situation, bench)) result.basis = situation.basis;
  else if (isSameRunner(result.runner, situation.stored)) {
    bench.memo.results = bench.memo.results.filter((other) => other !== result);
  } else result.retired = true;
}

async function acquire({ wanted, account }: Of<"acquire">, situation: Situation, bench: Workbench): Promise<void> {
  const { gitlab, memo, log, clock, entry } = bench;
  const { url, hash, scope, description } = wanted;
  const replaced = currentRunner(situation, memo);
  const { found, couldLook } = await search(situation, bench, "new");
  const keep = (id: number, issued: IssuedToken): void =>
    remember({ entry, id, url, hash, scope, ...tokenFields(issued, clock()) }, account, situation, bench);

  const match = found.find((marked) => marked.url === url && marked.hash === hash && !isSameRunner(marked, replaced));
  const issued = match && (await unless(DENIALS, gitlab.resetToken(account, match.id)));
  if (match && issued) {
    log.info({ runnerId: match.id, url }, "runner taken over by its marker");
    return keep(match.id, issued);
  }

  // Logged first: if the process dies now, this line is the only trace of the runner.
  log.info({ url, scope, description, hash }, "creating a runner");
  try {
    const created = await gitlab.createRunner(account, createBody(wanted));
    log.info({ runnerId: created.id, url }, "runner created");
    keep(created.id, created);
    // The attempt that status tells of may be another replica's, and still under way.
    if (couldLook && situation.lookupPending) noteDoubt({ account, scope, description }, bench);
  } catch (error) {
    if (!wasLost(error)) throw error;
    if (couldLook) noteDoubt({ account, scope, description }, bench);
    else reportLeftBehind(bench, { url }, "the answer to a create was lost, and the token may not list runners");
    throw couldLook ? error : new BlindCreate(error);
  }
}

async function update(
  { runner, wanted, account }: Of<"update">,
  situation: Situation,
  bench: Workbench,
): Promise<void> {
  const updated = await unless(["notFound"], bench.gitlab.updateRunner(account, runner.id, updateBody(wanted)));
  if (updated === undefined) {
    bench.memo.trouble = {
      token: runner.token,
      state: "irreparable",
      credential: accountKey(account),
      wasRejected: true,
      since: bench.clock(),
    };
    return;
  }
  bench.log.info({ runnerId: runner.id, url: runner.url }, "runner updated in place");
  remember({ ...runner, hash: wanted.hash }, account, situation, bench);
}

async function reset({ runner, account }: Of<"reset">, situation: Situation, bench: Workbench): Promise<void> {
  const { gitlab, memo, log, clock } = bench;
  const wasRejected = memo.trouble?.token === runner.token;
  try {
    const issued = await gitlab.resetToken(account, runner.id);
    log.info({ runnerId: runner.id, url: runner.url }, "runner token reset");
    remember({ ...runner, ...tokenFields(issued, clock()) }, account, situation, bench);
  } catch (error) {
    if (wasLost(error) && situation.wanted) {
      noteDoubt(
        { account, id: runner.id, scope: situation.wanted.scope, description: situation.wanted.description },
        bench,
      );
    }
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

async function check({ runner, against }: Of<"check">, situation: Situation, bench: Workbench): Promise<void> {
  const { memo, log, clock } = bench;
  const { owner, settings } = situation;
  // A correction takes the place of this period's verification, which keeps to two calls.
  const corrected = against !== undefined && (await correctDrift(runner, against, bench));
  const accepted = corrected || (await isAccepted(runner, situation, bench));
  memo.nextCheckAt = nextCheck(owner.uid, settings, clock() + settings.syncPeriod / 2);
  const wasSuspect = memo.trouble?.token === runner.token;
  if (accepted) {
    memo.trouble = undefined;
    memo.healings = 0;
    return;
  }
  log.warn({ runnerId: runner.id, url: runner.url }, "GitLab rejects the runner's token");
  memo.trouble = { token: runner.token, state: wasSuspect ? "rejected" : "suspect", wasRejected: true, since: clock() };
}

/** Says whether it sent an update. A refused one is noted for status and tried again a day later. */
async function correctDrift(
  { id, url }: Runner,
  { wanted, account }: NonNullable<Of<"check">["against"]>,
  bench: Workbench,
): Promise<boolean> {
  const { gitlab, memo, log, clock } = bench;
  const actual = await unless(DENIALS, gitlab.readRunner(account, id));
  if (actual === undefined) return false;
  const credential = accountKey(account);
  if (!hasDrifted(actual, wanted)) memo.driftRefusal = undefined;
  else if (memo.driftRefusal?.credential !== credential || memo.driftRefusal.retryAt <= clock()) {
    const updated = await unless(DENIALS, gitlab.updateRunner(account, id, updateBody(wanted)));
    memo.driftRefusal = updated ? undefined : { credential, retryAt: clock() + DAY };
    if (updated) log.info({ runnerId: id, url }, "changes made in GitLab undone");
    return true;
  }
  return false;
}

async function retire({ runner }: Of<"delete">, situation: Situation, bench: Workbench): Promise<void> {
  const { caFor, accountAt, settings } = situation;
  try {
    await removeRunner(runner, { ca: caFor(runner.url), account: accountAt(runner.url) }, bench);
  } catch (error) {
    const isOverdue = bench.clock() > deletionTime(runner, bench.memo, settings) + RETIREMENT_PATIENCE;
    if (!(error instanceof GitLabFailure) || !isOverdue) throw error;
    reportLeftBehind(bench, runner, error.message);
    bench.memo.markGone(runner, "abandoned");
  }
}
