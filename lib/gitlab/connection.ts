import { LRUCache } from "lru-cache";
import type { z } from "zod";
import { parseJson, sha256, type Table } from "../json.ts";
import { mayCall, type Settings } from "../settings/settings.ts";
import type { Clock } from "../time.ts";
import { failureOfAnswer, failureOfSilence } from "./answers.ts";
import { GitLabFailure } from "./failure.ts";
import { HostGate } from "./host-gate.ts";
import type { HttpAnswer, HttpCall, Transport } from "./transport.ts";

export interface Instance {
  url: string;
  ca?: string | undefined;
}

/** An access token together with the one instance that it may be sent to. */
export interface Account extends Instance {
  accessToken: string;
}

export interface ApiCall<Value> {
  /** For metrics. */
  operation: string;
  method: HttpCall["method"];
  path: string;
  body?: Table;
  reply: z.ZodType<Value>;
}

export interface ApiReply<Value> {
  value: Value;
  headers: HttpAnswer["headers"];
}

export type Connection = <Value>(to: Instance | Account, call: ApiCall<Value>) => Promise<ApiReply<Value>>;

export interface ConnectionOptions {
  transport: Transport;
  clock: Clock;
  settings: Settings;
  onCall: (operation: string, code: string, seconds: number) => void;
}

/** Every call to GitLab passes through here. It throws GitLabFailure only, and never retries. */
export function connect({ transport, clock, settings, onCall }: ConnectionOptions): Connection {
  const gates = new LRUCache<string, HostGate>({
    max: 1000,
    memoMethod: () => new HostGate(clock, settings.concurrentSyncs),
  });

  const rateLimited = new LRUCache<string, number>({ max: 1000 });

  const send: Connection = async (to, { operation, method, path, body, reply }) => {
    const headers: HttpCall["headers"] = "accessToken" in to ? { "private-token": to.accessToken } : {};
    const startedAt = clock();
    const answer = await transport({ method, url: `${to.url}/api/v4${path}`, headers, body, ca: to.ca });
    onCall(operation, "code" in answer ? "none" : String(answer.status), (clock() - startedAt) / 1000);
    if ("code" in answer) throw failureOfSilence(answer);
    if (answer.status >= 300) {
      const secrets = [...Object.values(headers), body?.token].filter((secret) => typeof secret === "string");
      throw failureOfAnswer(answer, secrets, clock());
    }
    const parsed = reply.safeParse(parseJson(answer.text));
    if (parsed.success) return { value: parsed.data, headers: answer.headers };
    throw new GitLabFailure("unavailable", `HTTP ${answer.status} with an unexpected body`, { maybeApplied: true });
  };

  return async (to, call) => {
    // Checked here too because the URLs in a record come from a Secret, which its namespace can edit.
    if (!mayCall(settings, to.url)) throw new GitLabFailure("notAllowed", "the URL is not among the allowed ones");
    const { host } = new URL(to.url);
    const caller = `${host} ${"accessToken" in to ? sha256(to.accessToken) : ""}`;
    const retryAt = rateLimited.get(caller) ?? 0;
    if (clock() < retryAt) throw new GitLabFailure("unavailable", "HTTP 429", { retryAt, heldBack: true });
    try {
      return await gates.memo(host).run(() => send(to, call));
    } catch (error) {
      if (error instanceof GitLabFailure && error.circumstances.isRateLimit)
        rateLimited.set(caller, error.circumstances.retryAt);
      throw error;
    }
  };
}
