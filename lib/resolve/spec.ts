import type { Owner } from "../api/parent.ts";
import {
  authenticationSpec,
  connectionSpec,
  type Entry,
  type Part,
  parsePart,
  type RunnerSet,
} from "../api/runner-set.ts";
import { DEFAULT_GITLAB_URL, type ManagerSpec } from "../api/spec.ts";
import { checkManager } from "../children/check-manager.ts";
import { buildWorkload } from "../children/workload.ts";
import { entryTable, globalTable } from "../config/tables.ts";
import type { Findings } from "../core/finding.ts";
import type { Path, Table } from "../core/json.ts";
import { reportInto } from "../core/report.ts";
import { gitLabUrl } from "../core/url.ts";
import type { Account, Instance } from "../gitlab/connection.ts";
import { type Child, inNamespace, type ObservedObject } from "../protocol/objects.ts";
import { mayCall, type Settings } from "../settings/settings.ts";
import { checkSessionServer, checkSurroundings } from "./check-entry.ts";
import { CredentialReader, Sources } from "./credentials.ts";
import { checkWanted, type Wanted, wantedRunner } from "./wanted.ts";

export interface EntryDraft {
  name: string;
  path: Path;
  /** Without its token. Undefined when the entry cannot be rendered; its stored table is then kept. */
  table: Table | undefined;
  ownToken: string | undefined;
  wanted: Wanted | undefined;
  account: Account | undefined;
}

export interface SpecInstance extends Instance {
  /** The spec names a CA that cannot be had, so the stored one serves meanwhile. */
  lacksCa: boolean;
}

/** All that the spec and the objects it names decide, before anything is asked of GitLab. */
export interface Draft extends Findings {
  owner: Owner;
  instance: SpecInstance | undefined;
  /** Undefined when what the entries share is at fault; everything stored is then kept. */
  manager: { spec: ManagerSpec; globals: Table; workload: Child[] } | undefined;
  entries: EntryDraft[];
}

interface Surroundings {
  owner: Owner;
  instance: Instance | undefined;
  manager: Draft["manager"];
  sources: Sources;
  settings: Settings;
}

export function draftOf(set: RunnerSet, related: ObservedObject[], settings: Settings): Draft {
  const { owner } = set;
  const sources = new Sources(inNamespace(related, owner.namespace));
  const findings: Findings = { problems: [...set.manager.problems], warnings: [...set.warnings] };
  const instance = instanceOf(set.manager, sources, settings, findings);
  const spec = set.manager.value;
  if (spec) checkManager(owner, spec, reportInto(findings, ["spec"]));
  const manager = spec && {
    spec,
    globals: globalTable(spec, findings),
    workload: buildWorkload(owner, spec, settings),
  };
  if (manager) checkSessionServer(manager.globals, settings, findings);
  const isSound = findings.problems.length === 0;

  const entries = set.entries.map((entry) => {
    const own: Findings = { problems: [...entry.problems], warnings: [] };
    const drafted = draftEntry(entry, { owner, instance, manager, sources, settings }, own);
    findings.problems.push(...own.problems);
    findings.warnings.push(...own.warnings);
    return drafted;
  });
  const draft = { owner, instance, entries, manager, ...findings };
  return isSound ? draft : heldDraft(draft);
}

/** The same draft, applying nothing. Its runners are still looked after. */
export function heldDraft(draft: Draft): Draft {
  return { ...draft, manager: undefined, entries: draft.entries.map((entry) => ({ ...entry, table: undefined })) };
}

function instanceOf(
  manager: Part<ManagerSpec>,
  sources: Sources,
  settings: Settings,
  findings: Findings,
): SpecInstance | undefined {
  const spec = manager.value ?? connectionSpec.safeParse(manager.raw).data;
  if (spec === undefined) return undefined;
  const {
    value: url,
    path,
    problems,
  } = parsePart(gitLabUrl, spec.gitlab_instance_url || DEFAULT_GITLAB_URL, ["spec", "gitlab_instance_url"]);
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

function draftEntry({ name, path, raw, value }: Entry, around: Surroundings, findings: Findings): EntryDraft {
  const { owner, instance, sources } = around;
  const authentication = (value ?? authenticationSpec.safeParse(raw).data)?.authentication;
  const authenticationPath = [...path, "authentication"];
  const options = authentication?.create_options;
  const inPlace = authentication?.update_strategy === "InPlace";
  const wanted = options && instance && wantedRunner(owner, name, { url: instance.url, options, inPlace });
  if (wanted) checkWanted(wanted, reportInto(findings, [...authenticationPath, "create_options"]));
  if (inPlace && !options) {
    reportInto(findings, authenticationPath).ignored(["update_strategy"], "counts only with create_options");
  }

  const reader = new CredentialReader(sources, findings);
  const ownToken = authentication?.token && reader.runnerToken(authentication.token, [...authenticationPath, "token"]);
  if (value) checkSurroundings(value, path, around, findings);
  const readCredential = reader.text.bind(reader);
  const context = { owner, name, path, url: instance?.url ?? "", hasCa: instance?.ca !== undefined, readCredential };
  const table = value && entryTable(value, context, findings);
  const isRenderable = findings.problems.length === 0 && (wanted ?? ownToken) !== undefined;

  // Read last: a registered runner needs no access token, so the lack of one holds up no other edit.
  const accessToken =
    authentication?.access_token && reader.token(authentication.access_token, [...authenticationPath, "access_token"]);
  const account =
    instance && accessToken !== undefined ? { url: instance.url, ca: instance.ca, accessToken } : undefined;
  return { name, path, table: isRenderable ? table : undefined, ownToken, wanted, account };
}
