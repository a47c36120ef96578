import type { ClassObject } from "../api/class.ts";
import { type ClassStatus, classStatus } from "../api/status.ts";
import type { Findings, Problem, Warning } from "../core/finding.ts";
import { isTable } from "../core/json.ts";
import { type AccessToken, tokenWarnings } from "../registration/access-tokens.ts";
import { problemOf } from "../registration/problems.ts";
import type { CheckedClass } from "../resolve/check-class.ts";
import type { RunnerClass } from "../resolve/class.ts";
import { grantsPaths } from "../resolve/grant.ts";
import { conditionsOf } from "./conditions.ts";
import { errorOf, warningsInStatus } from "./derive.ts";

/** `token` is what GitLab says of the class's access token, if the class has one. */
export function deriveClassStatus(
  { metadata, status }: ClassObject,
  { runnerClass, ...checked }: CheckedClass,
  token: AccessToken | undefined,
  now: number,
): ClassStatus {
  const fromGitLab = runnerClass && token ? tokenFindings(runnerClass, token, now) : { problems: [], warnings: [] };
  const problems = [...checked.problems, ...fromGitLab.problems];
  const warnings = warningsInStatus([...fromGitLab.warnings, ...checked.warnings]);
  const previous = classStatus.safeParse(status).data?.conditions ?? [];
  const { generation } = metadata;
  return {
    ready: problems.length === 0,
    error: errorOf(problems),
    access_token_expires_on: token?.details?.expiresOn,
    conditions: conditionsOf({ problems, previous, generation, threshold: 0, now, whenReady: "the class can be used" }),
    ...(warnings.length > 0 && { warnings }),
    observed_generation: generation,
  };
}

function tokenFindings(
  { terms, defaults, credentials }: RunnerClass,
  { details, failure }: AccessToken,
  now: number,
): Findings {
  // An outage does not undo what GitLab has said before.
  if (details === undefined) {
    const waiting: Problem = { reason: "Progressing", message: "waiting for GitLab's answer about the access token" };
    return { problems: [failure ? problemOf(failure, "readAccessToken") : waiting], warnings: [] };
  }
  const { isRejected, scopes = [] } = details;
  // A fine-grained token has permissions in place of scopes, and they are not checked here.
  const lacks = (scope: string): boolean =>
    scopes.length > 0 && !["api", "granular", scope].some((one) => scopes.includes(one));
  const faults = [
    isRejected && `${credentials && new URL(credentials.url).host} rejects the access token; replace it`,
    lacks("create_runner") && "the access token cannot create runners; give it the api or create_runner scope",
  ];
  const { tenants = [] } = terms;
  const inPlace =
    isTable(defaults) && isTable(defaults.authentication) && defaults.authentication.update_strategy === "InPlace";
  const needsLookups = grantsPaths(tenants, { type: "group" }) || grantsPaths(tenants, { type: "project" });
  const message = "the class grants paths, but the access token cannot look them up; give it the api or read_api scope";
  const lookups: Warning[] = needsLookups && lacks("read_api") ? [{ reason: "LookupUnavailable", message }] : [];
  return {
    problems: faults.flatMap((fault): Problem[] => (fault ? [{ reason: "AccessTokenRejected", message: fault }] : [])),
    warnings: [...tokenWarnings(details, inPlace, now), ...lookups],
  };
}
