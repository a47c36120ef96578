import { isSameRunner, type Retiring, refKey } from "../api/record.ts";
import type { Account } from "../gitlab/connection.ts";
import { DENIALS, unless } from "../gitlab/failure.ts";
import { reportLeftBehind, type Workbench } from "./workbench.ts";

export interface Means {
  ca: string | undefined;
  /** For a runner whose token is unknown or dead. */
  account: Account | undefined;
}

/** Deletes a runner by its own token at its own URL, or failing that by id. An outage is thrown. */
export async function removeRunner(runner: Retiring, { ca, account }: Means, bench: Workbench): Promise<void> {
  const { gitlab, memo, log, clock } = bench;
  const { id, url } = runner;
  const newer = memo.results.find((result) => isSameRunner(result.runner, runner))?.runner;
  const tokens = new Set([newer?.token, runner.token].filter((token) => token !== undefined));
  const byId =
    account ?? memo.strays.find((stray) => isSameRunner(stray, runner))?.account ?? memo.lostResets.get(refKey(runner));

  let deleted: boolean | undefined;
  for (const token of tokens) deleted ||= await gitlab.deleteByToken({ url, ca }, token);
  if (!deleted && byId) {
    deleted = await unless(
      DENIALS,
      unless(["notFound"], gitlab.deleteById(byId, id)).then(() => true),
    );
  }

  const { expiresAt } = newer ?? runner;
  if (deleted) log.info({ runnerId: id, url }, "runner deleted");
  else if (tokens.size === 0) reportLeftBehind(bench, runner, "its token is unknown and it cannot be deleted by id");
  else if (expiresAt !== undefined && Date.parse(expiresAt) <= clock()) {
    reportLeftBehind(bench, runner, "its token has expired and it cannot be deleted by id");
  } else log.info({ runnerId: id, url }, "GitLab no longer knows the runner's token; taking the runner as deleted");
  if (!deleted && tokens.size === 0) memo.tokenless.add(refKey(runner));
  memo.markGone(runner, deleted ? "deleted" : byId ? "abandoned" : "untried");
}
