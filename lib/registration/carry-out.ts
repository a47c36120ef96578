import { isSameRunner } from "../api/record.ts";
import { DAY } from "../core/time.ts";
import type { IssuedToken } from "../gitlab/client.ts";
import { DENIALS, GitLabFailure, unless } from "../gitlab/failure.ts";
import { accountKey } from "../gitlab/listings.ts";
import { createBody, updateBody } from "../resolve/wanted.ts";
import { check } from "./check.ts";
import { noteDoubt, remember, tokenFields, wasLost } from "./notes.ts";
import type { Action, ActionOf } from "./plan.ts";
import { removeRunner } from "./remove.ts";
import { deletionTime } from "./schedule.ts";
import { search } from "./search.ts";
import { BlindCreate } from "./setbacks.ts";
import { currentRunner, type Situation } from "./situation.ts";
import { confirm, reset } from "./tokens.ts";
import { reportLeftBehind, type Workbench } from "./workbench.ts";

const RETIREMENT_PATIENCE = DAY;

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

async function acquire(
  { wanted, account }: ActionOf<"acquire">,
  situation: Situation,
  bench: Workbench,
): Promise<void> {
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
  { runner, wanted, account }: ActionOf<"update">,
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

async function retire({ runner }: ActionOf<"delete">, situation: Situation, bench: Workbench): Promise<void> {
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
