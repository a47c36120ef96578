import pTimeout from "p-timeout";
import { SECOND } from "../core/time.ts";
import { GitLabFailure } from "../gitlab/failure.ts";
import { REPLY_WITHIN_MS } from "../protocol/limits.ts";
import { carryOut } from "./carry-out.ts";
import { type Outcome, outcomeOf } from "./outcome.ts";
import { plan, type Step } from "./plan.ts";
import { firstCheck } from "./schedule.ts";
import { setbackOf } from "./setbacks.ts";
import { absorb, type Situation } from "./situation.ts";
import type { Workbench } from "./workbench.ts";

/** Once an entry is done, a sibling that is still waiting for GitLab holds the reply up for no longer than this. */
const WAIT_FOR_SIBLINGS = SECOND;
/** The rest waits for the next request, so that a record with thousands of old runners cannot stall the process. */
const MOST_STEPS_PER_REQUEST = 20;

/** Takes the steps that are due for an object's entries, for as long as a hook may take, and says where that left each. */
export async function reconcileAll(entries: [Situation, Workbench][]): Promise<Outcome[]> {
  let timer: NodeJS.Timeout | undefined;
  await new Promise<unknown>((reply, fail) => {
    const work = entries.map(async ([situation, bench]) => {
      await reconcile(situation, bench);
      timer = timer?.refresh() ?? setTimeout(reply, WAIT_FOR_SIBLINGS);
    });
    Promise.all(work)
      .then(reply, fail)
      .finally(() => clearTimeout(timer));
  });
  return entries.map(([situation, { memo, clock }]) => outcomeOf(situation, memo, clock()));
}

async function reconcile(situation: Situation, bench: Workbench): Promise<void> {
  const { memo, clock } = bench;
  memo.nextCheckAt ??= firstCheck(situation, clock());
  absorb(situation, memo, clock());
  if (memo.work !== undefined || dueStep(situation, bench, new Set()) !== undefined) {
    await inTurn(bench, () => takeSteps(situation, bench));
  }
}

/**
 * Runs `work` once the entry's earlier work has ended, and says whether it ended in time for a reply. Work that
 * is late goes on, and a later request finds its results in the memo.
 */
export async function inTurn({ memo, clock, log }: Workbench, work: () => Promise<void>): Promise<boolean> {
  const arrivedAt = clock();
  const inTime = ({ done, startedAt }: { done: Promise<void>; startedAt: number }): Promise<boolean> =>
    pTimeout(
      done.then(() => true),
      { milliseconds: Math.max(1, Math.min(arrivedAt, startedAt) + REPLY_WITHIN_MS - clock()), fallback: () => false },
    );
  while (memo.work !== undefined) if (!(await inTime(memo.work))) return false;
  const done = work()
    .catch((error: unknown) => log.error({ err: error }, "work on an entry failed"))
    .finally(() => {
      memo.work = undefined;
    });
  memo.work = { done, startedAt: clock() };
  return inTime(memo.work);
}

function dueStep(situation: Situation, { memo, clock }: Workbench, taken: Set<string>): Step | undefined {
  if (taken.size >= MOST_STEPS_PER_REQUEST) return undefined;
  return plan(situation, memo).find(({ name, at }) => at <= clock() && !taken.has(name));
}

async function takeSteps(situation: Situation, bench: Workbench): Promise<void> {
  const { memo, clock, log } = bench;
  // Once each per request, so that no answer of GitLab's can make a loop.
  const taken = new Set<string>();
  for (let step = dueStep(situation, bench, taken); step; step = dueStep(situation, bench, taken)) {
    taken.add(step.name);
    try {
      await carryOut(step.action, situation, bench);
      memo.setbacks.delete(step.name);
    } catch (error) {
      if (!(error instanceof GitLabFailure)) throw error;
      const setback = setbackOf(error, step, situation.settings, clock());
      memo.setbacks.set(step.name, setback);
      if (!error.circumstances.heldBack) log.warn({ reason: setback.problem.reason }, setback.problem.message);
    }
  }
}
