import { isDeepStrictEqual } from "node:util";
import type { RegistrationRecord } from "../api/record.ts";
import { buildConfigMap } from "../children/config-map.ts";
import { isInForce, neededGrants, nextGrants } from "../children/grants.ts";
import { keepChild } from "../children/kept.ts";
import { withLongestDrain } from "../children/longest-drain.ts";
import { drainSeconds, serviceAccountName } from "../children/manager-pod.ts";
import { buildRoleBindings } from "../children/role-binding.ts";
import { buildSecret } from "../children/secret.ts";
import { buildServiceAccount, isAccountOutdated } from "../children/service-account.ts";
import { grantsShownBy } from "../children/shown-grants.ts";
import { maskConfig } from "../config/mask.ts";
import { configDocument, type RunnerConfig, type RunnerTable, readStoredConfig } from "../config/runner-config.ts";
import { SECOND } from "../core/time.ts";
import { writeToml } from "../core/toml.ts";
import type { Child } from "../protocol/objects.ts";
import type { Outcome } from "../registration/outcome.ts";
import { joinCertificates } from "../resolve/credentials.ts";
import type { Observed } from "../resolve/observed.ts";
import type { Draft, EntryDraft } from "../resolve/spec.ts";
import { matches } from "../resolve/wanted.ts";
import type { Settings } from "../settings/settings.ts";
import { nextRecord } from "./next-record.ts";

export type Registration = Pick<Outcome, "entry" | "runner" | "retiring">;

export interface Parts {
  draft: Draft;
  observed: Observed;
  registrations: Registration[];
  settings: Settings;
  now: number;
}

export interface Assembly {
  children: Child[];
  record: RegistrationRecord;
  /** Undefined while there is nothing to run. */
  config: string | undefined;
  /** The entries whose table is the stored one, and not what the spec asks for. */
  outdated: string[];
  /** It follows from the draft, the Secret, the CA and the rights applied: nothing is kept as observed, and nothing lingers. */
  isSteady?: boolean;
}

/** The children for a draft and the runners that its entries have. What cannot be rendered is kept as stored. */
export function assemble(parts: Parts): Assembly {
  const { draft, observed, settings, now } = parts;
  const { owner, manager, instance } = draft;
  const { config, outdated } = configOf(parts);
  if (config === undefined) return keptAssembly(observed);
  const text = writeToml(configDocument(config));
  const registered = nextRecord(parts, config.runners);
  if (manager === undefined) {
    const others = observed.children.filter((child) => child !== observed.secret).map(keepChild);
    return { children: [buildSecret(owner, text, registered), ...others], record: registered, config: text, outdated };
  }

  const { spec } = manager;
  const { deployment, running, rights } = observed;
  const needed = neededGrants(owner, spec, config.runners);
  const grants = nextGrants({
    needed,
    runningAs: running.runningAs,
    stored: observed.record.grants,
    shown: grantsShownBy(owner, rights),
    home: owner.namespace,
    account: serviceAccountName(owner, spec),
    drainMilliseconds: Math.max(drainSeconds(spec), running.drainSeconds ?? 0) * SECOND,
    settings,
    now,
  });
  const record = { ...registered, grants };
  const inForce = grants.filter((grant) => isInForce(grant, now));
  // Whatever still talks to an earlier URL still needs the CA that it had.
  const needsOldCa = [...config.runners, ...record.retiring].some(({ url }) => url !== instance?.url);
  // Metacontroller goes on to the Deployment although the ServiceAccount's update has failed, so we wait to see it.
  const awaitsAccount = isAccountOutdated(spec, rights.account);
  const workload = manager.workload.map((child) =>
    child.kind === "Deployment" && awaitsAccount ? deployment && keepChild(deployment) : child,
  );
  const children = [
    buildSecret(owner, text, record),
    withLongestDrain(
      buildConfigMap(owner, {
        maskedConfig: writeToml(maskConfig(configDocument(config))),
        ca: needsOldCa ? joinCertificates(instance?.ca, observed.ca) : instance?.ca,
        replicas: spec.runner_replicas,
      }),
      Math.max(drainSeconds(spec), observed.longestDrainSeconds ?? 0),
    ),
    buildServiceAccount(owner, { spec, grants: inForce, observed: rights.account }),
    ...buildRoleBindings(owner, inForce),
    ...workload,
  ];
  const isSteady = !awaitsAccount && grants.every((grant) => needed.some((one) => isDeepStrictEqual(one, grant)));
  return { children: children.filter((child) => child !== undefined), record, config: text, outdated, isSteady };
}

export function keptAssembly(observed: Observed): Assembly {
  return { children: observed.children.map(keepChild), record: observed.record, config: undefined, outdated: [] };
}

function configOf({ draft, observed, registrations }: Parts): { config: RunnerConfig | undefined; outdated: string[] } {
  const runnerOf = (name: string): Registration["runner"] => registrations.find(({ entry }) => entry === name)?.runner;
  const fresh = draft.entries.map((entry) => freshTable(entry, runnerOf(entry.name)));
  const isAllFresh = draft.manager !== undefined && fresh.every((table) => table !== undefined);
  const stored = isAllFresh || observed.config === "" ? undefined : readStoredConfig(observed.config);
  const kept = (stored?.runners ?? []).map((table) => {
    const runner = runnerOf(table.name);
    return runner?.url === table.url ? { ...table, token: runner.token } : table;
  });
  const chosen = draft.entries.flatMap(
    ({ name }, index) => fresh[index] ?? kept.find((table) => table.name === name) ?? [],
  );
  // Entries that left the spec stay while nothing else would run, as after a rename during an outage.
  const runners = draft.manager === undefined || chosen.length === 0 ? kept : chosen;
  const globals = draft.manager?.globals ?? stored?.globals;
  const outdated = runners.filter((table) => kept.includes(table)).map(({ name }) => name);
  return { config: globals && runners.length > 0 ? { globals, runners } : undefined, outdated };
}

function freshTable(
  { name, table, ownToken, wanted }: EntryDraft,
  runner: Registration["runner"],
): RunnerTable | undefined {
  const token = wanted === undefined ? ownToken : runner && matches(runner, wanted) ? runner.token : undefined;
  return table === undefined || token === undefined ? undefined : { name, url: String(table.url), token, ...table };
}
