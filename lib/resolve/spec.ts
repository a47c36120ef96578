import type { Parent, ParentObject } from "../api/parent.ts";
import {
  authenticationSpec,
  connectionSpec,
  type Entry,
  parsePart,
  type RunnerSet,
  readRunnerSet,
} from "../api/runner-set.ts";
import { DEFAULT_GITLAB_URL, type ManagerSpec } from "../api/spec.ts";
import { checkManager } from "../children/check-manager.ts";
import { entryTable, globalTable } from "../config/tables.ts";
import type { Findings, Problem } from "../core/finding.ts";
import type { Table } from "../core/json.ts";
import { reportInto } from "../core/report.ts";
import { gitLabUrl } from "../core/url.ts";
import type { Credentials, Instance } from "../gitlab/connection.ts";
import type { ObservedObject } from "../protocol/objects.ts";
import { mayCall, type Settings } from "../settings/settings.ts";
import { checkEntry, checkSessionServer } from "./check-entry.ts";
import { CredentialReader, Sources } from "./credentials.ts";
import { checkWanted, type WantedRunner, wantedRunner } from "./wanted.ts";

/**
 * What is to become of an entry. A `blocked` one cannot be rendered, so its stored table is kept and its runner is
 * looked after, but not changed. A `removed` one is no longer in the spec.
 */
export type ResolvedEntry = {
  name: string;
  ownToken?: string | undefined;
  wanted?: WantedRunner | undefined;
  credentials?: Credentials | undefined;
} & ({ intent: "managed" | "ownToken"; table: Table } | { intent: "blocked" | "removed" });

export interface SpecInstance extends Instance {
  /** The spec names a CA that cannot be had, so the stored one serves meanwhile. */
  lacksCa: boolean;
}

/** All that the spec and the objects it names decide, before anything is asked of GitLab. */
export interface ResolvedSpec extends Findings {
  parent: Parent;
  instance: SpecInstance | undefined;
  /** Undefined when what the entries share is at fault; everything stored is then kept. */
  manager: { spec: ManagerSpec; globals: Table } | undefined;
  entries: ResolvedEntry[];
}

interface EntryContext extends Pick<ResolvedSpec, "parent" | "instance" | "manager"> {
  sources: Sources;
  settings: Settings;
}

interface SpecInput {
  object: ParentObject;
  /** The Secrets and ConfigMaps that the spec names. */
  referenced: ObservedObject[];
  settings: Settings;
}

export function resolveSpec({ object, referenced, settings }: SpecInput): ResolvedSpec {
  const set = readRunnerSet(object);
  const { parent } = set;
  const sources = new Sources(referenced);
  const findings: Findings = { problems: [...set.manager.problems], warnings: [...set.warnings] };
  const instance = instanceOf(set, sources, settings, findings);
  const spec = set.manager.value;
  if (spec) checkManager(parent, spec, reportInto(findings, ["spec"]));
  const manager = spec && { spec, globals: globalTable(spec, findings) };
  if (manager) checkSessionServer(manager.globals, settings, findings);
  const isSound = findings.problems.length === 0;

  const entries = set.entries.map((entry) => {
    const own: Findings = { problems: [...entry.problems], warnings: [] };
    const resolvedEntry = resolveEntry(entry, { parent, instance, manager, sources, settings }, own);
    findings.problems.push(...own.problems);
    findings.warnings.push(...own.warnings);
    return resolvedEntry;
  });
  const resolved = { parent, instance, entries, manager, ...findings };
  return isSound ? resolved : blockedSpec(resolved, []);
}

/** The same spec with every entry blocked, and these problems added as the cause. */
export function blockedSpec(resolved: ResolvedSpec, problems: Problem[]): ResolvedSpec {
  const entries = resolved.entries.map((entry): ResolvedEntry => ({ ...entry, intent: "blocked" }));
  return { ...resolved, manager: undefined, entries, problems: [...resolved.problems, ...problems] };
}

function instanceOf(
  set: RunnerSet,
  sources: Sources,
  settings: Settings,
  findings: Findings,
): SpecInstance | undefined {
  const spec = set.manager.value ?? connectionSpec.safeParse(set.manager.raw).data;
  if (spec === undefined) return undefined;
  const path = ["spec", "gitlab_instance_url"];
  const { value: url, problems } = parsePart(gitLabUrl, spec.gitlab_instance_url || DEFAULT_GITLAB_URL, path);
  findings.problems.push(...problems);
  const isAllowed = url !== undefined && mayCall(settings, url);
  if (url !== undefined && !isAllowed) {
    const message = "is not among the allowed GitLab URLs; ask for it to be added to --allowed-gitlab-urls";
    findings.problems.push({ reason: "GitLabUrlNotAllowed", path, message });
  }
  const problemsBefore = findings.problems.length;
  const ca = new CredentialReader(sources, findings).certificates(spec.caCertificate ?? {}, ["spec", "caCertificate"]);
  return isAllowed ? { url, ca, lacksCa: findings.problems.length > problemsBefore } : undefined;
}

function resolveEntry({ name, path, raw, value }: Entry, context: EntryContext, findings: Findings): ResolvedEntry {
  const { parent, instance, sources } = context;
  const authentication = (value ?? authenticationSpec.safeParse(raw).data)?.authentication;
  const authenticationPath = [...path, "authentication"];
  const options = authentication?.create_options;
  const inPlace = authentication?.update_strategy === "InPlace";
  const wanted = options && instance && wantedRunner(parent, name, { url: instance.url, options, inPlace });
  if (wanted) checkWanted(wanted, reportInto(findings, [...authenticationPath, "create_options"]));
  if (inPlace && !options) {
    reportInto(findings, authenticationPath).ignored(["update_strategy"], "counts only with create_options");
  }

  const reader = new CredentialReader(sources, findings);
  const ownToken = authentication?.token && reader.runnerToken(authentication.token, [...authenticationPath, "token"]);
  if (value) checkEntry(value, path, context, findings);
  const readCredential = reader.text.bind(reader);
  const place = { parent, name, path, url: instance?.url ?? "", hasCa: instance?.ca !== undefined, readCredential };
  const table = value && entryTable(value, place, findings);
  const isRenderable = findings.problems.length === 0 && (wanted ?? ownToken) !== undefined;

  // Read last: a registered runner needs no access token, so the lack of one holds up no other edit.
  const accessToken =
    authentication?.access_token && reader.token(authentication.access_token, [...authenticationPath, "access_token"]);
  const credentials =
    instance && accessToken !== undefined ? { url: instance.url, ca: instance.ca, accessToken } : undefined;
  const entry = { name, ownToken, wanted, credentials };
  if (!table || !isRenderable) return { ...entry, intent: "blocked" };
  return { ...entry, table, intent: wanted ? "managed" : "ownToken" };
}
