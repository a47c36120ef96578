import { refKey } from "../api/record.ts";
import type { Problem } from "../core/finding.ts";
import { sha256 } from "../core/json.ts";
import { DAY, HOUR, MINUTE, type Pauses, pauseAfter, SECOND } from "../core/time.ts";
import type { GitLabFailure } from "../gitlab/failure.ts";
import { type Call, type Failed, TASKS, type Task } from "./calls.ts";
import type { EntryInput } from "./input.ts";
import type { Backoff, EntryState } from "./state.ts";

/** How long a deletion waits for a GitLab that does not answer. */
const DELETION_TIMEOUT = 15 * MINUTE;
/** If the service itself was down for those 15 minutes, GitLab still gets this long to answer. */
const LEAST_TIME_TRYING = 30 * SECOND;

const TASK_TEXTS: Record<Task, string> = {
  search: "search for unrecorded runners",
  create: "create the runner",
  confirm: "check the runner's token",
  update: "update the runner",
  reset: "reset the runner's token",
  check: "check the runner's token",
  delete: "delete the runner",
};

/** The finalize hook and the guard each have their own, since only the first has the spec's CA and access token. */
export function backoffKey(call: Call, { deletion }: EntryInput): string {
  const runner = call.kind === "deleteByToken" || call.kind === "deleteById" ? refKey(call.runner) : "";
  return `${deletion?.of ?? "sync"} ${TASKS[call.kind]} ${runner}`;
}

function inputDigest(call: Call, { wanted, credentials }: EntryInput): string {
  return sha256(JSON.stringify([wanted?.hash, credentials, "runner" in call && call.runner.token]));
}

export function backoffOf(call: Call, input: EntryInput, state: EntryState): Backoff | undefined {
  const backoff = state.backoffs.get(backoffKey(call, input));
  return backoff && backoff.input === inputDigest(call, input) ? backoff : undefined;
}

export function hasGivenUp(failed: Pick<Backoff, "firstFailedAt" | "lastFailedAt">, { deletion }: EntryInput): boolean {
  const hasTried = failed.lastFailedAt - failed.firstFailedAt >= LEAST_TIME_TRYING;
  return deletion !== undefined && failed.lastFailedAt - deletion.since >= (hasTried ? DELETION_TIMEOUT : DAY);
}

export function nextBackoff(state: EntryState, call: Failed): Backoff {
  const { failure, input, now } = call;
  const { heldBack, maybeApplied, retryAt: retryAfter = 0 } = failure.details;
  const last = backoffOf(call, input, state);
  const mayLeak = call.kind === "create" && maybeApplied === true && !call.couldLook;
  const problem = problemOf(failure, TASKS[call.kind], mayLeak);
  // Reset the back-off when the reason changes, except after an unconfirmed create: each retry may leak a runner.
  const isRepeat = last !== undefined && (last.problem.reason === problem.reason || mayLeak);
  const failures = (isRepeat ? last.failures : 0) + (heldBack ? 0 : 1);
  const pause = heldBack ? 1 : pauseAfter(failures, pausesFor(problem, input));
  const failed = { firstFailedAt: last?.firstFailedAt ?? now, lastFailedAt: now };
  const isReported = hasGivenUp(failed, input);
  // A deletion can only give up at a failure, so each request asks again. The client still holds the call back.
  const retryAt = input.deletion ? now : Math.max(now + pause, retryAfter);
  return { input: inputDigest(call, input), problem, failures, retryAt, isReported, ...failed };
}

function pausesFor({ reason }: Problem, { settings: { syncPeriod } }: EntryInput): Pauses {
  if (reason === "CreateUnconfirmed") return { first: MINUTE, factor: 5, most: 6 * HOUR };
  if (reason === "GitLabUnavailable") return { first: SECOND, factor: 2, most: Math.min(5 * MINUTE, syncPeriod) };
  return { first: 15 * SECOND, factor: 4, most: syncPeriod };
}

function problemOf({ kind, message }: GitLabFailure, task: Task, mayLeak: boolean): Problem {
  const what = `could not ${TASK_TEXTS[task]} (${message})`;
  const say = (reason: Problem["reason"], fix: string): Problem => ({ reason, message: `${what}; ${fix}` });
  const recovery = "an access token with the api scope recovers by itself";
  if (mayLeak) return say("CreateUnconfirmed", `it may exist all the same, so look for it in GitLab; ${recovery}`);
  if (kind === "unavailable") return say("GitLabUnavailable", "retrying, so check GitLab and the way to it");
  if (kind === "untrusted") return say("GitLabUntrusted", "give GitLab's CA in caCertificate, and check the URL");
  if (kind === "notAllowed") return say("GitLabUrlNotAllowed", "ask for it to be added to --allowed-gitlab-urls");
  if (kind === "unauthorized") return say("AccessTokenRejected", "replace the access token");
  if (kind === "intercepted")
    return say("GitLabRefused", "check gitlab_instance_url, and any gateway in front of GitLab");
  if (kind === "tooManyRunners") return say("GitLabRefused", "delete the scope's unused runners in GitLab");
  if (kind !== "forbidden") return say("GitLabRefused", "correct create_options or gitlab_instance_url");
  const toUpdate = "give the access token the api or manage_runner scope, or set update_strategy to Recreate";
  const toCreate = "the access token needs the create_runner or api scope, and a role that may manage runners there";
  return task === "update" ? say("UpdateForbidden", toUpdate) : say("AccessTokenRejected", toCreate);
}
