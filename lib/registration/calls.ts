import type { GitLabRunner, RetiringRunner, RunnerRef } from "../api/record.ts";
import type { CreatedRunner, IssuedToken, RunnerDetails } from "../gitlab/client.ts";
import type { Credentials } from "../gitlab/connection.ts";
import type { GitLabFailure } from "../gitlab/failure.ts";
import type { WantedRunner } from "../resolve/wanted.ts";
import type { EntryInput } from "./input.ts";
import type { Place } from "./state.ts";

export interface Search {
  places: Place[];
  neverContactedOnly: boolean;
  /** Runners that are accounted for, and so are not read. */
  skip: RunnerRef[];
  /** Read whether it is listed or not. */
  statusRunner: (RunnerRef & { credentials: Credentials }) | undefined;
  startedAt: number;
}

export interface SearchReply {
  found: (RunnerRef & { hash: string; credentials: Credentials })[];
  /** Where the access token may not list runners. */
  refused: Place[];
  /** `statusRunner`, if it may exist but has no marker of ours that we can read. */
  unproven: RunnerRef | undefined;
}

type Create = { wanted: WantedRunner; credentials: Credentials };
type ById = { runner: GitLabRunner; credentials: Credentials };

/** Each call that `plan` can ask for, with what it is given and what GitLab replies. */
interface Calls {
  search: [Search, SearchReply];
  searchBeforeCreate: [Search, SearchReply];
  /** Resets the token of a runner that the search has found, in place of a create. */
  takeOver: [Create & { id: number }, IssuedToken];
  create: [Create & { couldLook: boolean }, CreatedRunner];
  confirmByReset: [ById, IssuedToken];
  confirmByVerify: [{ runner: GitLabRunner }, boolean];
  update: [ById & Create, RunnerDetails];
  reset: [ById, IssuedToken];
  readSettings: [ById & Create, RunnerDetails];
  undoDrift: [ById & Create, RunnerDetails];
  verify: [{ runner: GitLabRunner }, boolean];
  deleteByToken: [{ runner: RetiringRunner; token: string }, boolean];
  deleteById: [{ runner: RetiringRunner; credentials: Credentials }, true];
}

export type CallKind = keyof Calls;
export type SearchKind = "search" | "searchBeforeCreate";
export type Call<Kind extends CallKind = CallKind> = { [One in Kind]: { kind: One } & Calls[One][0] }[Kind];
export type Answered<Kind extends CallKind = CallKind> = { [One in Kind]: Call<One> & { reply: Calls[One][1] } }[Kind];

export interface Moment {
  input: EntryInput;
  now: number;
}

/** An event of a call that was made with an access token. */
export type Authorized = Moment & { credentials: Credentials };

/** A call is `lost` if GitLab may have acted on it, and `refused` if not. */
export type Failure = { type: "refused" | "lost"; failure: GitLabFailure };
export type Failed<Kind extends CallKind = CallKind> = Moment & Call<Kind> & Failure;
export type Succeeded<Kind extends CallKind = CallKind> = Moment & Answered<Kind> & { type: "succeeded" };
export type Event = (Moment & { type: "seen" }) | Succeeded | Failed;

/** What each call is for. The calls of one task share a back-off. */
export const TASKS = {
  search: "search",
  searchBeforeCreate: "create",
  takeOver: "create",
  create: "create",
  confirmByReset: "confirm",
  confirmByVerify: "confirm",
  update: "update",
  reset: "reset",
  readSettings: "check",
  undoDrift: "check",
  verify: "check",
  deleteByToken: "delete",
  deleteById: "delete",
} as const satisfies Record<CallKind, string>;

export type Task = (typeof TASKS)[CallKind];
