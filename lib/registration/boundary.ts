import type { TenantItem } from "../api/class.ts";
import { hasForeignMarker, markedHash } from "../api/marker.ts";
import type { Table } from "../core/json.ts";
import type { CreatedRunner, FoundScope, GitLab, IssuedToken, ListedRunner, RunnerDetails } from "../gitlab/client.ts";
import type { Credentials } from "../gitlab/connection.ts";
import { GitLabFailure } from "../gitlab/failure.ts";
import type { Listings } from "../gitlab/listings.ts";
import type { Lookups } from "../gitlab/lookups.ts";
import { readScope, type Scope, scopeIn } from "../gitlab/scope.ts";
import { type ClassGrant, grantsPaths, grantsScope } from "../resolve/grant.ts";
import { createBody, settingsBody, type WantedRunner } from "../resolve/wanted.ts";
import type { Call } from "./calls.ts";
import { type EntryInput, isStillOffered } from "./input.ts";

export interface GitLabClients {
  gitlab: GitLab;
  listings: Listings;
  lookups: Lookups;
}

/**
 * Every call that an entry makes with an access token. An entry's own token passes straight through. A class's is used
 * only on what GitLab has just shown to be granted, since a tenant can forge every id in its record and status.
 *
 * What is missing and what is someone else's are refused alike, so that a tenant cannot tell them apart.
 */
export class Boundary {
  readonly #input: EntryInput;
  readonly #clients: GitLabClients;

  constructor(input: EntryInput, clients: GitLabClients) {
    this.#input = input;
    this.#clients = clients;
  }

  async lookUp(credentials: Credentials, scope: Scope): Promise<FoundScope> {
    const grant = this.#grantFor(credentials);
    if (grant === undefined) return this.#clients.lookups.find(credentials, scope);
    return this.#findWithin(grant.satisfied, credentials, scope);
  }

  async list(credentials: Credentials, query: string): Promise<ListedRunner[]> {
    const grant = this.#grantFor(credentials);
    if (grant) {
      const { wanted } = this.#input;
      const name = query.split("&", 1).join();
      const scope = readScope(name);
      const isRefusedAsWritten = name === wanted?.scope && !grantsScope(grant.items, wanted.written);
      if (scope === undefined || isRefusedAsWritten) throw this.#scopeRefusal();
      await this.#checkScope(grant.items, credentials, scope);
    }
    return this.#clients.listings.list(credentials, query);
  }

  /** For a search, to which a runner without the entry's marker is as good as gone. */
  async read(
    credentials: Credentials,
    id: number,
    isOurs: (details: RunnerDetails) => boolean,
  ): Promise<RunnerDetails> {
    const grant = this.#grantFor(credentials);
    const reading = this.#clients.listings.read(credentials, id, isOurs);
    if (grant === undefined) return reading;
    const details = await ifVisible(reading);
    if (details && isOurs(details)) return details;
    throw new GitLabFailure("notFound", "the runner is not this entry's");
  }

  async create(credentials: Credentials, wanted: WantedRunner): Promise<CreatedRunner> {
    const grant = this.#grantFor(credentials);
    if (grant) await this.#checkScope(grant.satisfied, credentials, scopeIn(wanted.options));
    return this.#clients.gitlab.createRunner(credentials, createBody(wanted));
  }

  async readRunner(credentials: Credentials, id: number): Promise<RunnerDetails> {
    const grant = this.#grantFor(credentials);
    const reading = this.#clients.gitlab.readRunner(credentials, id);
    if (grant === undefined) return reading;
    const details = await ifVisible(reading);
    const { parent, entry } = this.#input;
    if (details && markedHash(details.maintenance_note, parent.uid, entry) !== undefined) return details;
    throw this.#runnerRefusal(id);
  }

  /** An update sets tags, so the runner must lie within an item that grants those. */
  async update(credentials: Credentials, id: number, body: Table): Promise<RunnerDetails> {
    await this.#checkRunner(this.#grantFor(credentials)?.satisfied, credentials, id);
    return this.#clients.gitlab.updateRunner(credentials, id, body);
  }

  /** The one write to a runner without the entry's marker. The proof is the runner's token, which must still work. */
  async takeOver({ credentials, id, token, wanted }: Call<"takeOver">): Promise<RunnerDetails> {
    const { gitlab } = this.#clients;
    const { parent, entry } = this.#input;
    const grant = this.#grantFor(credentials);
    const refuse = (why: string): GitLabFailure => new GitLabFailure("notEligible", why);
    const details = await ifVisible(gitlab.readRunner(credentials, id));
    const scopes = details ? scopesOf(details) : [];
    const scope = scopeIn(wanted.options);
    if (!scopes.some((one) => one.type === scope.type && one.id === scope.id))
      throw refuse(`the access token sees no runner ${id} in the scope that create_options names`);
    if (hasForeignMarker(details?.maintenance_note, parent.uid, entry))
      throw refuse(`runner ${id} has the marker of another object or entry in its maintenance note`);
    const outside = new GitLabFailure("notGranted", `runner ${id} lies outside the grant`);
    if (grant) await this.#checkScopes(grant.satisfied, credentials, scopes, outside);
    if (!(await gitlab.verifyWithoutManager(credentials, token))) throw refuse("GitLab no longer accepts its token");
    return gitlab.updateRunner(credentials, id, settingsBody(wanted));
  }

  async reset(credentials: Credentials, id: number): Promise<IssuedToken> {
    await this.#checkRunner(this.#grantFor(credentials)?.items, credentials, id);
    return this.#clients.gitlab.resetToken(credentials, id);
  }

  async delete(credentials: Credentials, id: number): Promise<true> {
    await this.#checkRunner(this.#grantFor(credentials)?.items, credentials, id);
    return this.#clients.gitlab.deleteById(credentials, id);
  }

  /** Undefined for a token of the entry's own. */
  #grantFor(credentials: Credentials): ClassGrant | undefined {
    if (credentials.className === undefined) return undefined;
    const { grant } = this.#input;
    if (grant && isStillOffered(credentials, this.#input)) return grant;
    throw new GitLabFailure(
      "notGranted",
      `the access token of RunnerClass ${credentials.className} is no longer granted`,
    );
  }

  async #checkRunner(items: TenantItem[] | undefined, credentials: Credentials, id: number): Promise<void> {
    if (items === undefined) return;
    const scopes = scopesOf(await this.readRunner(credentials, id));
    await this.#checkScopes(items, credentials, scopes, this.#runnerRefusal(id));
  }

  /** `scopes` are a runner's, as GitLab has just reported them. */
  async #checkScopes(
    items: TenantItem[],
    credentials: Credentials,
    scopes: Scope[],
    refusal: GitLabFailure,
  ): Promise<void> {
    if (scopes.length === 0) throw refusal;
    for (const scope of scopes.filter((one) => !grantsScope(items, one))) {
      // GitLab gives a project's path with the runner, but not a group's.
      if (scope.path !== undefined) throw refusal;
      await this.#findWithin(items, credentials, scope, refusal);
    }
  }

  async #checkScope(items: TenantItem[], credentials: Credentials, scope: Scope): Promise<void> {
    // A path may redirect to one that is not granted, so it is no proof by itself.
    if (scope.path !== undefined || !grantsScope(items, scope)) await this.#findWithin(items, credentials, scope);
  }

  async #findWithin(
    items: TenantItem[],
    credentials: Credentials,
    scope: Scope,
    refusal = this.#scopeRefusal(),
  ): Promise<FoundScope> {
    const mayAsk = scope.path === undefined ? grantsPaths(items, scope) : grantsScope(items, scope);
    const found = mayAsk ? await ifVisible(this.#clients.lookups.find(credentials, scope)) : undefined;
    if (found && grantsScope(items, { type: scope.type, path: found.path })) return found;
    throw refusal;
  }

  #scopeRefusal(): GitLabFailure {
    return new GitLabFailure("notGranted", "the group or project does not exist, or now lies outside the grant");
  }

  #runnerRefusal(id: number): GitLabFailure {
    return new GitLabFailure(
      "notGranted",
      `runner ${id} is gone, lacks this entry's marker, or lies outside the grant`,
    );
  }
}

/** Undefined for what does not exist or is hidden. It serves reads that come before a write, which has not been sent. */
async function ifVisible<Value>(reading: Promise<Value>): Promise<Value | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (!(error instanceof GitLabFailure)) throw error;
    if (error.kind === "notFound" || (error.kind === "forbidden" && !error.details.lacksScope)) return undefined;
    throw new GitLabFailure(error.kind, error.message, { ...error.details, maybeApplied: false });
  }
}

/** A project runner can be assigned to several projects, and GitLab does not say which owns it, so all of them count. */
function scopesOf({ runner_type, groups = [], projects = [] }: RunnerDetails): Scope[] {
  if (runner_type === "instance_type") return [{ type: "instance" }];
  if (runner_type === "group_type") return groups.map(({ id }) => ({ type: "group", id }));
  return projects.map(({ id, path_with_namespace }) => ({ type: "project", id, path: path_with_namespace }));
}
