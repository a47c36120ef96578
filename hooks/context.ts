import type { Logger } from "pino";
import type { Owner } from "../lib/api/parent.ts";
import type { Clock } from "../lib/core/time.ts";
import { GitLab } from "../lib/gitlab/client.ts";
import { connect } from "../lib/gitlab/connection.ts";
import { Listings } from "../lib/gitlab/listings.ts";
import type { Transport } from "../lib/gitlab/transport.ts";
import { AccessTokens } from "../lib/registration/access-tokens.ts";
import { Memo } from "../lib/registration/memo.ts";
import type { Effects, Workbench } from "../lib/registration/workbench.ts";
import { Conflicts } from "../lib/render/conflicts.ts";
import { Preparer } from "../lib/render/preparer.ts";
import type { Settings } from "../lib/settings/settings.ts";
import { Metrics } from "./metrics.ts";

export interface Environment {
  settings: Settings;
  clock: Clock;
  log: Logger;
  transport: Transport;
}

/** Everything that a hook uses besides its request. There is one per process. */
export interface Context extends Omit<Environment, "transport"> {
  effects: Effects;
  memo: Memo;
  preparer: Preparer;
  conflicts: Conflicts;
  accessTokens: AccessTokens;
  metrics: Metrics;
}

export function createContext({ settings, clock, log, transport }: Environment): Context {
  const metrics = new Metrics();
  const gitlab = new GitLab(connect({ transport, clock, settings, onCall: metrics.gitLabCalled.bind(metrics) }));
  const effects = { gitlab, listings: new Listings(gitlab), clock, onLeftBehind: () => metrics.runnerLeftBehind() };
  return {
    settings,
    clock,
    log,
    metrics,
    effects,
    memo: new Memo(),
    preparer: new Preparer(settings),
    conflicts: new Conflicts(),
    accessTokens: new AccessTokens(gitlab, clock),
  };
}

export type Identity = Pick<Owner, "name" | "namespace" | "uid"> & { kind: string };

export function identityOf({ kind, namespace, name, uid }: Identity): Identity {
  return { kind, namespace, name, uid };
}

export function workbenchFor({ effects, memo, log }: Context, owner: Identity, entry: string): Workbench {
  return { ...effects, entry, memo: memo.of(owner.uid).entry(entry), log: log.child({ ...identityOf(owner), entry }) };
}
