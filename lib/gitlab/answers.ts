import { z } from "zod";
import { parseJson } from "../json.ts";
import { HOUR, SECOND } from "../time.ts";
import { type FailureKind, GitLabFailure } from "./failure.ts";
import type { HttpAnswer, HttpSilence } from "./transport.ts";

const NEVER_SENT = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH)$/;
const HANDSHAKE = /CERT|SSL|TLS|^UNABLE_TO_|^INVALID_(CA|PURPOSE)$|^EPROTO$/;
const KINDS_BY_STATUS: Record<number, FailureKind> = { 401: "unauthorized", 403: "forbidden", 404: "notFound" };
const LONGEST_REASON = 300;

const reasons = z.union([z.string(), z.array(z.string())]);
const errorBody = z.object({
  message: z.union([reasons, z.record(z.string(), reasons)]).optional(),
  error: z.string().optional(),
});

export function failureOfSilence({ code }: HttpSilence): GitLabFailure {
  if (HANDSHAKE.test(code)) return new GitLabFailure("untrusted", code);
  return new GitLabFailure("unavailable", code, { maybeApplied: !NEVER_SENT.test(code) });
}

/** `secrets` are the tokens that were sent, in case the reply repeats them. */
export function failureOfAnswer({ status, headers, text }: HttpAnswer, secrets: string[], now: number): GitLabFailure {
  if (status === 408 || status === 429 || status >= 500) {
    const retryAt = retryTime(String(headers["retry-after"] ?? ""), now);
    return new GitLabFailure("unavailable", `HTTP ${status}`, {
      maybeApplied: status >= 500,
      isRateLimit: status === 429,
      retryAt,
    });
  }
  if (status < 400) return new GitLabFailure("intercepted", `HTTP ${status}, a redirect, which is never followed`);
  const reason = reasonIn(text, secrets);
  // A firewall's 403 page must not pass for GitLab rejecting a token.
  if (reason === undefined) return new GitLabFailure("intercepted", `HTTP ${status}, not from GitLab's API`);
  return new GitLabFailure(KINDS_BY_STATUS[status] ?? "refused", `HTTP ${status}: ${reason}`);
}

function retryTime(header: string, now: number): number | undefined {
  const time = /^\d+$/.test(header) ? now + Number(header) * SECOND : Date.parse(header);
  return Number.isNaN(time) ? undefined : Math.min(time, now + HOUR);
}

function reasonIn(text: string, secrets: string[]): string | undefined {
  const body = errorBody.safeParse(parseJson(text)).data;
  const said = body?.message ?? body?.error;
  if (said === undefined) return undefined;
  const parts =
    typeof said === "string" || Array.isArray(said)
      ? [said].flat()
      : Object.entries(said).map(([field, why]) => `${field} ${[why].flat().join(", ")}`);
  return secrets
    .reduce((reason, secret) => reason.replaceAll(secret, "[MASKED]"), parts.join("; "))
    .replace(/[\s\p{Cc}]+/gu, " ")
    .slice(0, LONGEST_REASON)
    .toWellFormed();
}
