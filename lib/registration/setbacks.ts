import type { Problem } from "../core/finding.ts";
import { type Backoff, HOUR, MINUTE, pauseAfter, SECOND } from "../core/time.ts";
import { GitLabFailure } from "../gitlab/failure.ts";
import type { Settings } from "../settings/settings.ts";
import type { Setback } from "./memo.ts";
import type { Action, Step } from "./plan.ts";

/** A create whose answer was lost, made with a token that cannot look for what it left. */
export class BlindCreate extends GitLabFailure {
  constructor({ kind, message, circumstances }: GitLabFailure) {
    super(kind, message, circumstances);
  }
}

const DEEDS: Record<Action["kind"], string> = {
  confirm: "check the runner's token",
  check: "check the runner's token",
  acquire: "create the runner",
  update: "update the runner",
  reset: "reset the runner's token",
  audit: "search for stray runners",
  delete: "delete the runner",
};

export function setbackOf(failure: GitLabFailure, step: Step, settings: Settings, now: number): Setback {
  const { heldBack, retryAt = 0 } = failure.circumstances;
  const problem = problemOf(failure, step.action.kind);
  // Failures of one kind say nothing about another, except that no kind excuses a blind create.
  const isRepeat = step.setback?.problem.reason === problem.reason || failure instanceof BlindCreate;
  const failures = (isRepeat ? (step.setback?.failures ?? 0) : 0) + (heldBack ? 0 : 1);
  const pause = heldBack ? 0 : pauseAfter(failures, backoffFor(failure, settings));
  return { input: step.input(), problem, failures, retryAt: Math.max(now + pause, retryAt) };
}

function backoffFor(failure: GitLabFailure, { syncPeriod }: Settings): Backoff {
  // Each of these attempts may leave one more runner behind.
  if (failure instanceof BlindCreate) return { first: MINUTE, factor: 5, most: 6 * HOUR };
  if (failure.kind === "unavailable") return { first: SECOND, factor: 2, most: Math.min(5 * MINUTE, syncPeriod) };
  return { first: 15 * SECOND, factor: 4, most: syncPeriod };
}

export function problemOf(failure: GitLabFailure, action: Action["kind"]): Problem {
  const what = `could not ${DEEDS[action]} (${failure.message})`;
  if (failure instanceof BlindCreate) {
    const fix =
      "it may exist all the same, so look for it in GitLab; an access token with the api scope recovers by itself";
    return { reason: "CreateUnconfirmed", message: `${what}; ${fix}` };
  }
  if (failure.kind === "forbidden" && action === "update") {
    const fix = "give the access token the api or manage_runner scope, or set update_strategy to Recreate";
    return { reason: "UpdateForbidden", message: `${what}; ${fix}` };
  }
  switch (failure.kind) {
    case "unavailable":
      return { reason: "GitLabUnavailable", message: `${what}; retrying, so check GitLab and the way to it` };
    case "untrusted":
      return { reason: "GitLabUntrusted", message: `${what}; give GitLab's CA in caCertificate, and check the URL` };
    case "notAllowed":
      return { reason: "GitLabUrlNotAllowed", message: `${what}; ask for it to be added to --allowed-gitlab-urls` };
    case "unauthorized":
      return { reason: "AccessTokenRejected", message: `${what}; replace the access token` };
    case "forbidden":
      return {
        reason: "AccessTokenRejected",
        message: `${what}; the access token needs the create_runner or api scope, and a role that may manage runners there`,
      };
    case "intercepted":
      return {
        reason: "GitLabRefused",
        message: `${what}; check gitlab_instance_url, and any gateway in front of GitLab`,
      };
    case "tooManyRunners":
      return { reason: "GitLabRefused", message: `${what}; delete the scope's unused runners in GitLab` };
    default:
      return { reason: "GitLabRefused", message: `${what}; correct create_options or gitlab_instance_url` };
  }
}
