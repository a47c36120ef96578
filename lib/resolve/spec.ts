import type { Parent, ParentObject } from "../api/parent.ts";
import { connectionSpec, parsePart, type RunnerSet, readRunnerSet } from "../api/runner-set.ts";
import { DEFAULT_GITLAB_URL, isUrlUnset } from "../api/spec.ts";
import { checkManager } from "../children/check-manager.ts";
import { checkGlobalTable } from "../config/rules/globals.ts";
import { readStoredConfig } from "../config/runner-config.ts";
import { globalTable } from "../config/tables.ts";
import { type Finding, type Findings, invalid, type Problem } from "../core/finding.ts";
import { isTable, type Path } from "../core/json.ts";
import { matchesNamespace } from "../core/patterns.ts";
import { reportInto } from "../core/report.ts";
import { gitLabUrl } from "../core/url.ts";
import type { Instance } from "../gitlab/connection.ts";
import type { ObservedObject } from "../protocol/objects.ts";
import { mayCall, type Settings } from "../settings/settings.ts";
import { checkConcurrent, checkSessionServer } from "./check-entry.ts";
import { type ClassInput, classFor, classNameOf } from "./class.ts";
import { type ClassLimits, classLimits } from "./class-limits.ts";
import { CredentialReader, Sources } from "./credentials.ts";
import { withDefaults } from "./defaults.ts";
import { type Access, type EntryContext, type ResolvedEntry, resolveEntry } from "./entry.ts";

export interface SpecInstance extends Instance {
  /** The spec names a CA that is missing or invalid, so the stored one is used meanwhile. */
  lacksCa: boolean;
}

/** All that the spec and the objects it names decide, before anything is asked of GitLab. */
export interface ResolvedSpec extends Findings {
  parent: Parent;
  /** As the spec names it, whether or not it can be used. */
  className: string | undefined;
  instance: SpecInstance | undefined;
  /** Undefined when what the entries share has an error; everything stored is then kept. */
  manager: EntryContext["manager"];
  entries: ResolvedEntry[];
  /** The class's token and grant, for what is left of entries that no longer ask for a runner. */
  classAccess: Access;
  limits: ClassLimits | undefined;
  /** What the entries share has a field that the class does not allow. That field is left out. */
  hasRefusedFields: boolean;
}

export interface SpecInput {
  object: ParentObject;
  /** The Secrets and ConfigMaps that the spec names. */
  referenced: ObservedObject[];
  /** Where those must be, for messages, if not in the object's namespace. */
  sourcePlace?: string | undefined;
  classInput: ClassInput | undefined;
  /** The URL that the manager runs with, if the spec would now get another without naming it. See `urlMovedFrom`. */
  movedFrom?: string | undefined;
  settings: Settings;
}

export function resolveSpec({
  object,
  referenced,
  sourcePlace,
  classInput,
  movedFrom,
  settings,
}: SpecInput): ResolvedSpec {
  const named = { name: classNameOf(object.spec), namespace: object.metadata.namespace };
  const { runnerClass, problems: classProblems } = classFor(named, classInput, settings);
  const { originOf, refusals, ...merged } = withDefaults(object, runnerClass);
  const set = readRunnerSet({ ...object, spec: merged.spec });
  const { parent } = set;
  const ownSources = new Sources(referenced, sourcePlace);
  const sourcesFor = (path: Path): Sources =>
    runnerClass && originOf(path).inClass ? runnerClass.sources : ownSources;

  const findings: Findings = { problems: [...set.manager.problems], warnings: [...set.warnings] };
  // A missing or invalid class may have had the URL, so gitlab.com must not be assumed.
  const asked =
    inheritsUrl(object) && classProblems.length > 0 ? undefined : instanceOf(set, { sourcesFor, settings }, findings);
  if (asked && movedFrom !== undefined) findings.problems.push(urlChanged(movedFrom, asked.url));
  const instance = movedFrom === undefined ? asked : undefined;
  const spec = set.manager.value;
  const report = reportInto(findings, ["spec"]);
  if (spec) checkManager(parent, spec, report);
  const manager = spec && { spec, globals: globalTable(spec, findings) };
  if (manager) {
    checkGlobalTable(manager.globals, report.within(["global_extra_config"]));
    checkSessionServer(manager, settings, report);
    checkConcurrent(manager.globals, set.entries.length, report);
  }
  const beforeMerge = [...classProblems, ...requiredClass(named, settings), ...merged.problems];
  const isUrlRefused = refusals.shared.some(({ path }) => path?.[1] === "gitlab_instance_url");
  const isSound = findings.problems.length + beforeMerge.length === 0 && !isUrlRefused;

  const context = { parent, instance, manager, runnerClass, originOf, sourcesFor, settings };
  const entries = set.entries.map((entry, index): ResolvedEntry => {
    const own: Findings = { problems: [...entry.problems], warnings: [] };
    const resolvedEntry = resolveEntry(entry, context, own);
    findings.problems.push(...own.problems);
    findings.warnings.push(...own.warnings);
    return refusals.byEntry[index]?.length ? { ...resolvedEntry, hasRefusedFields: true } : resolvedEntry;
  });

  const located = <One extends Finding<string>>(one: One): One => {
    const { path, inClass } = originOf(one.path ?? []);
    return { ...one, ...(one.path && { path }), ...(inClass && { inClass }) };
  };
  // Without its class the spec is incomplete, so other findings could be wrong.
  const afterMerge = classProblems.length > 0 ? { problems: [], warnings: [] } : findings;
  const problems = [
    ...beforeMerge,
    ...refusals.shared,
    ...refusals.byEntry.flat(),
    ...afterMerge.problems.map(located),
  ];
  const warnings = [...merged.warnings, ...afterMerge.warnings.map(located)];
  const grant = runnerClass && { className: runnerClass.name, items: runnerClass.items, satisfied: [] };
  const classAccess = { credentials: runnerClass?.credentials, grant };
  const ofClass = {
    className: named.name,
    classAccess,
    limits: classInput && classLimits(classInput, named.namespace),
    hasRefusedFields: refusals.shared.length > 0,
  };
  const resolved = { parent, instance, entries, manager, problems, warnings, ...ofClass };
  return isSound ? resolved : blockedSpec(resolved, []);
}

/** The same spec with every entry blocked, and these problems added as the cause. */
export function blockedSpec(resolved: ResolvedSpec, problems: Problem[]): ResolvedSpec {
  const entries = resolved.entries.map((entry): ResolvedEntry => ({ ...entry, intent: "blocked" }));
  return { ...resolved, manager: undefined, entries, problems: [...resolved.problems, ...problems] };
}

function requiredClass(
  { name, namespace }: { name: string | undefined; namespace: string },
  settings: Settings,
): Problem[] {
  if (name !== undefined || matchesNamespace(settings.classOptionalIn, namespace)) return [];
  const message = `is required in the namespace ${namespace}; choose a class from kubectl get runnerclasses`;
  return [{ reason: "ClassRequired", path: ["spec", "class_name"], message }];
}

function inheritsUrl({ spec }: ParentObject): boolean {
  return isTable(spec) && isUrlUnset(spec.gitlab_instance_url);
}

/** A URL that the spec does not name must not change under a running object, whose tokens would then go there. */
export function urlMovedFrom(object: ParentObject, { instance }: ResolvedSpec, config: string): string | undefined {
  if (!instance || !inheritsUrl(object) || config === "" || config.includes(`\nurl = "${instance.url}"\n`))
    return undefined;
  const running = readStoredConfig(config)?.runners.flatMap((table) => gitLabUrl.safeParse(table.url).data ?? []) ?? [];
  return running.includes(instance.url) ? undefined : running[0];
}

function urlChanged(from: string, to: string): Problem {
  const message = `has no gitlab_instance_url, and its default has changed from ${from} to ${to}; to move, set that field to ${to} exactly; to stay, set it to ${from} and use a token for that GitLab`;
  return { reason: "GitLabUrlChanged", path: ["spec"], message };
}

function instanceOf(
  set: RunnerSet,
  { sourcesFor, settings }: Pick<EntryContext, "sourcesFor" | "settings">,
  findings: Findings,
): SpecInstance | undefined {
  const spec = set.manager.value ?? connectionSpec.safeParse(set.manager.raw).data;
  if (spec === undefined) return undefined;
  const path = ["spec", "gitlab_instance_url"];
  const { value: url, problems } = parsePart(gitLabUrl, spec.gitlab_instance_url || DEFAULT_GITLAB_URL, path);
  findings.problems.push(...problems);
  const meant = url?.replace(/\/api\/v4$/, "");
  if (meant !== url) {
    findings.problems.push(invalid(path, `must be GitLab's own address, without /api/v4; write ${meant}`));
    return undefined;
  }
  const isAllowed = url !== undefined && mayCall(settings, url);
  if (url !== undefined && !isAllowed) {
    const message =
      "is not among the allowed GitLab URLs; ask for it to be added to the chart value settings.allowedGitLabURLs";
    findings.problems.push({ reason: "GitLabUrlNotAllowed", path, message });
  }
  const problemsBefore = findings.problems.length;
  const ca = new CredentialReader(sourcesFor, findings).certificates(spec.caCertificate ?? {}, [
    "spec",
    "caCertificate",
  ]);
  return isAllowed ? { url, ca, lacksCa: findings.problems.length > problemsBefore } : undefined;
}
