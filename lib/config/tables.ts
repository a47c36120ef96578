import { executorConfig } from "../api/executor/executor.ts";
import { CA_PATH, jobPodLabels, METRICS_PORT } from "../api/names.ts";
import type { Parent } from "../api/parent.ts";
import { parsePart } from "../api/runner-set.ts";
import type { EntrySpec, ManagerSpec } from "../api/spec.ts";
import { type Findings, invalid } from "../core/finding.ts";
import { isTable, type Path, type Table, withoutUndefined } from "../core/json.ts";
import { reportInto } from "../core/report.ts";
import { findUnwritable, survivesWriting } from "../core/toml.ts";
import { cacheTable, type ReadCredential, withKeyAuthentication } from "./cache-table.ts";
import { checkEnvironment, checkExecutor } from "./check-executor.ts";
import { loadableEntry, loadableGlobals } from "./check-extra.ts";
import { mergeExtraConfig, readExtraConfig } from "./extra-config.ts";
import { findKey } from "./known-keys.ts";

const POD_SPEC_FLAG = "FF_USE_ADVANCED_POD_SPEC_CONFIGURATION";

export interface EntryContext {
  parent: Parent;
  name: string;
  path: Path;
  url: string;
  hasCa: boolean;
  readCredential: ReadCredential;
}

/** The top level of config.toml, without its runners. */
export function globalTable(spec: ManagerSpec, findings: Findings): Table {
  const { concurrent, check_interval, log_level, log_format, sentry_dsn } = spec;
  const typed = withoutEmpty({ concurrent, check_interval, log_level, log_format, sentry_dsn }, "");
  findings.problems.push(...findUnwritable(typed, ["spec"]));
  const path = ["spec", "global_extra_config"];
  const extra = readExtraConfig(spec.global_extra_config, "", path, findings);
  findings.problems.push(...parsePart(loadableGlobals, extra, path).problems);
  const table = {
    listen_address: `:${METRICS_PORT}`,
    concurrent: 1,
    ...mergeExtraConfig(typed, extra, path, findings),
  };
  return verified(table, ["spec"], findings);
}

/** One `[[runners]]` table, without its token. */
export function entryTable(spec: EntrySpec, context: EntryContext, findings: Findings): Table {
  const { parent, name, path, url, hasCa } = context;
  const { authentication: _authentication, extra_config, executor_config = {}, cache, ...plain } = spec;
  const { terminationGracePeriodSeconds: _ignored, ...executor } = executor_config;
  const report = reportInto(findings, path);
  const read: ReadCredential = (source, at) => {
    const value = context.readCredential(source, [...path, "cache", ...at]);
    findings.problems.push(...findUnwritable(value, [...path, "cache", ...at]));
    return value;
  };
  findings.problems.push(...findUnwritable({ name, ...plain, executor_config, cache }, path));
  checkExecutor(executor_config, report.within(["executor_config"]));
  checkEnvironment(spec.environment, report);
  for (const flag of Object.keys(spec.feature_flags ?? {})) {
    if (!/^FF_[A-Z0-9_]+$/.test(flag))
      report.ignored(["feature_flags", flag], "is no feature flag; those look like FF_NAME");
  }
  const typed = {
    name,
    url,
    executor: "kubernetes",
    ...(hasCa && { "tls-ca-file": CA_PATH }),
    ...plain,
    limit: spec.limit || undefined,
    request_concurrency: spec.request_concurrency || undefined,
    cache: cache && cacheTable(cache, read, report.within(["cache"])),
    kubernetes: {
      ...executor,
      // gitlab-runner would fall back to `default`, not to its own namespace.
      namespace: executor.namespace || parent.namespace,
      pod_labels: { ...executor.pod_labels, ...jobPodLabels(parent) },
    },
  };
  const table = withExtraConfig(withoutEmpty(typed, "runners"), extra_config, [...path, "extra_config"], findings);
  return verified(withPodSpecFlag(withKeyAuthentication(table), path, findings), path, findings);
}

function withExtraConfig(typed: Table, text: string | undefined, path: Path, findings: Findings): Table {
  const extra = readExtraConfig(text, "runners", path, findings);
  const merged = mergeExtraConfig(typed, extra, path, findings);
  if (!text || findings.problems.length > 0) return merged;
  const entry = parsePart(loadableEntry, extra, path);
  findings.problems.push(...entry.problems);
  checkEnvironment(entry.value?.environment, reportInto(findings, path));
  if (entry.value?.kubernetes?.autoscaler) {
    const message =
      "needs rights over Deployments and PriorityClasses; bind the manager's ServiceAccount to them yourself";
    findings.warnings.push({ reason: "BindingNeeded", path: [...path, "kubernetes", "autoscaler"], message });
  }
  if (isTable(extra.kubernetes) && isTable(merged.kubernetes)) {
    // Jobs run with the merged table, so it gets the same checks as executor_config.
    const { pull_policy = [], cleanup_resources_timeout: _checked, ...rest } = merged.kubernetes;
    const executor = parsePart(executorConfig, { ...rest, pull_policy: [pull_policy].flat() }, [...path, "kubernetes"]);
    const found: Findings = { problems: executor.problems, warnings: [] };
    if (executor.value) checkExecutor(executor.value, reportInto(found, executor.path));
    const given = Object.keys(extra.kubernetes);
    findings.problems.push(...found.problems);
    findings.warnings.push(...found.warnings.filter((one) => given.includes(String(one.path?.[executor.path.length]))));
  }
  return merged;
}

function withPodSpecFlag(table: Table, path: Path, findings: Findings): Table {
  const patches = isTable(table.kubernetes) ? table.kubernetes.pod_spec : undefined;
  if (!Array.isArray(patches) || patches.length === 0) return table;
  const flags = { [POD_SPEC_FLAG]: true, ...(isTable(table.feature_flags) && table.feature_flags) };
  if (!flags[POD_SPEC_FLAG]) {
    reportInto(findings, path).ignored(["executor_config", "pod_spec"], `is ignored while ${POD_SPEC_FLAG} is false`);
  }
  return { ...table, feature_flags: flags };
}

/** An empty string means "left out", as Go programs store it; in a map or a list it is the user's text. */
function withoutEmpty(table: Table, parent: string): Table {
  const pairs = Object.entries(withoutUndefined(table)).flatMap(([name, value]): [string, unknown][] => {
    const known = findKey(parent, name);
    if (value === "" && name !== "value") return [];
    if (!known?.type.startsWith("table")) return [[name, value]];
    const clean = (item: unknown): unknown => (isTable(item) ? withoutEmpty(item, known.path) : item);
    return [[name, Array.isArray(value) ? value.map(clean) : clean(value)]];
  });
  return Object.fromEntries(pairs);
}

function verified(table: Table, path: Path, findings: Findings): Table {
  if (findings.problems.length === 0 && !survivesWriting(table)) {
    findings.problems.push(invalid(path, "holds a value that would not read back the same from config.toml"));
  }
  return table;
}
