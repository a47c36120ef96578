import { z } from "zod";
import type { CreateOptions } from "../api/credentials.ts";
import type { Table } from "../json.ts";
import type { Account, ApiCall, Connection, Instance } from "./connection.ts";

/** Fit for a header and for config.toml, where gitlab-runner would expand a `$`. */
export const TOKEN_FORM = /^[!-#%-~]+$/;

export const PAGE_SIZE = 100;

const issuedToken = z.object({
  token: z.string().regex(TOKEN_FORM),
  token_expires_at: z.iso.datetime({ offset: true }).nullish(),
});
const createdRunner = issuedToken.extend({ id: z.int() });
const listedRunners = z.array(z.object({ id: z.int(), description: z.string().nullish() }));
const runnerDetails = z.object({
  id: z.int(),
  description: z.string().nullish(),
  maintenance_note: z.string().nullish(),
  paused: z.boolean().optional(),
  locked: z.boolean().optional(),
  run_untagged: z.boolean().optional(),
  tag_list: z.array(z.string()).optional(),
  access_level: z.string().optional(),
  maximum_timeout: z.int().nullish(),
});
const accessTokenDetails = z.object({ scopes: z.array(z.string()).default([]), expires_at: z.string().nullish() });

export type IssuedToken = z.output<typeof issuedToken>;
export type CreatedRunner = z.output<typeof createdRunner>;
export type ListedRunner = z.output<typeof listedRunners>[number];
export type RunnerDetails = z.output<typeof runnerDetails>;
export type AccessTokenDetails = z.output<typeof accessTokenDetails>;

export interface RunnerPage {
  runners: ListedRunner[];
  /** The furthest page known to exist. */
  lastPage: number;
}

/** The path, with its filter, that lists the runners of a scope. It also serves as the scope's name. */
export function scopeOf({ runner_type, group_id, project_id }: CreateOptions): string {
  const paths = {
    instance_type: "/runners/all",
    group_type: `/groups/${group_id}/runners`,
    project_type: `/projects/${project_id}/runners`,
  };
  return `${paths[runner_type]}?type=${runner_type}`;
}

/** The GitLab endpoints that the service uses. Each method is one request and throws GitLabFailure. */
export class GitLab {
  readonly #send: Connection;

  constructor(connection: Connection) {
    this.#send = connection;
  }

  createRunner(account: Account, body: Table): Promise<CreatedRunner> {
    return this.#ask(account, {
      operation: "create",
      method: "POST",
      path: "/user/runners",
      body,
      reply: createdRunner,
    });
  }

  async listRunners(account: Account, query: string, page: number): Promise<RunnerPage> {
    const path = `${query}&per_page=${PAGE_SIZE}&page=${page}`;
    const { value, headers } = await this.#send(account, {
      operation: "list",
      method: "GET",
      path,
      reply: listedRunners,
    });
    const announced = [headers["x-total-pages"], headers["x-next-page"]].map((header) => Number(header) || 0);
    return { runners: value, lastPage: Math.max(page, ...announced) };
  }

  readRunner(account: Account, id: number): Promise<RunnerDetails> {
    return this.#ask(account, { operation: "read", method: "GET", path: `/runners/${id}`, reply: runnerDetails });
  }

  updateRunner(account: Account, id: number, body: Table): Promise<RunnerDetails> {
    return this.#ask(account, {
      operation: "update",
      method: "PUT",
      path: `/runners/${id}`,
      body,
      reply: runnerDetails,
    });
  }

  resetToken(account: Account, id: number): Promise<IssuedToken> {
    const path = `/runners/${id}/reset_authentication_token`;
    return this.#ask(account, { operation: "reset", method: "POST", path, reply: issuedToken });
  }

  deleteById(account: Account, id: number): Promise<true> {
    return this.#tell(account, { operation: "delete", method: "DELETE", path: `/runners/${id}` });
  }

  deleteByToken({ url, ca }: Instance, token: string): Promise<true> {
    return this.#tell({ url, ca }, { operation: "delete", method: "DELETE", path: "/runners", body: { token } });
  }

  verify({ url, ca }: Instance, token: string, systemId: string): Promise<true> {
    const body = { token, system_id: systemId };
    return this.#tell({ url, ca }, { operation: "verify", method: "POST", path: "/runners/verify", body });
  }

  readAccessToken(account: Account): Promise<AccessTokenDetails> {
    const path = "/personal_access_tokens/self";
    return this.#ask(account, { operation: "access_token", method: "GET", path, reply: accessTokenDetails });
  }

  async #ask<Value>(to: Instance, call: ApiCall<Value>): Promise<Value> {
    return (await this.#send(to, call)).value;
  }

  async #tell(to: Instance, call: Omit<ApiCall<unknown>, "reply">): Promise<true> {
    await this.#send(to, { ...call, reply: z.unknown() });
    return true;
  }
}
