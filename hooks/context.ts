import { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import { atMost } from "../lib/core/cache.ts";
import type { Clock } from "../lib/core/time.ts";
import { GitLab } from "../lib/gitlab/client.ts";
import { connect } from "../lib/gitlab/connection.ts";
import { Listings } from "../lib/gitlab/listings.ts";
import { Lookups } from "../lib/gitlab/lookups.ts";
import type { Transport } from "../lib/gitlab/transport.ts";
import { AccessTokens } from "../lib/registration/access-tokens.ts";
import { Driver } from "../lib/registration/driver.ts";
import { Conflicts } from "../lib/render/conflicts.ts";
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
  driver: Driver;
  accessTokens: AccessTokens;
  conflicts: Conflicts;
  /** By uid: the children that have been returned and not seen applied, and since when. */
  unapplied: LRUCache<string, { children: string; since: number }>;
  metrics: Metrics;
}

export function createContext({ settings, clock, log, transport }: Environment): Context {
  const metrics = new Metrics({ clock, syncPeriod: settings.syncPeriod });
  const gitlab = new GitLab(connect({ transport, clock, settings, onCall: metrics.gitLabCalled.bind(metrics) }));
  const onLeftBehind = metrics.runnerLeftBehind.bind(metrics);
  const accessTokens = new AccessTokens(gitlab, clock);
  const clients = { gitlab, listings: new Listings(gitlab), lookups: new Lookups(gitlab, clock) };
  const driver = new Driver({ ...clients, accessTokens, clock, log, onLeftBehind });
  return {
    settings,
    clock,
    log,
    metrics,
    driver,
    accessTokens,
    conflicts: new Conflicts(),
    unapplied: new LRUCache(atMost(5000)),
  };
}
