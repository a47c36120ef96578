import { systemId } from "../api/names.ts";
import type { Runner } from "../api/record.ts";
import { DAY } from "../core/time.ts";
import { DENIALS, unless } from "../gitlab/failure.ts";
import { accountKey } from "../gitlab/listings.ts";
import { hasDrifted, updateBody } from "../resolve/wanted.ts";
import type { ActionOf } from "./plan.ts";
import { nextCheck } from "./schedule.ts";
import type { Situation } from "./situation.ts";
import type { Workbench } from "./workbench.ts";

export async function check(
  { runner, against }: ActionOf<"check">,
  situation: Situation,
  bench: Workbench,
): Promise<void> {
  const { memo, log, clock } = bench;
  const { owner, settings, caFor } = situation;
  const { url, token } = runner;
  // A correction takes the place of this period's verification, which keeps to two calls.
  const corrected = against !== undefined && (await correctDrift(runner, against, bench));
  const accepted = corrected || (await bench.gitlab.verify({ url, ca: caFor(url) }, token, systemId(owner)));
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
  { wanted, account }: NonNullable<ActionOf<"check">["against"]>,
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
