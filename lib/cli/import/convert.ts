import { parse } from "node:path";
import { DNS_LABEL } from "../../api/parent.ts";
import { readDocuments } from "../../core/documents.ts";
import type { Table } from "../../core/json.ts";
import { looksSecret } from "../secrecy.ts";
import { accepted } from "./accept.ts";
import { type Installation, readChart } from "./chart/chart.ts";
import { runnerValues } from "./chart/subchart.ts";
import { leaveUnused } from "./chart/unused.ts";
import { canonicalKeys, readToml } from "./config-keys.ts";
import { ImportLog, type Note } from "./import-log.ts";
import { buildManifests } from "./manifests.ts";
import { readRelease } from "./release.ts";
import { type Setting, textAt, under, without } from "./setting.ts";
import { buildSpec, chooseRunners, jobNamespace } from "./spec.ts";

export interface ImportFlags {
  name?: string;
  namespace?: string;
}

export interface Conversion {
  secret?: Table;
  object: Table;
  notes: Note[];
}

interface Input extends Installation, ImportFlags {
  values: Setting[];
}

const FIRST_STATEMENT_IS_TOML = /^(\s|#[^\n]*\n)*(\[+\s*["'\w]|[\w."'-]+[ \t]*=)/;

export function convert(text: string, file: string, flags: ImportFlags): Conversion {
  const log = new ImportLog();
  const isConfig = file.endsWith(".toml") || FIRST_STATEMENT_IS_TOML.test(text);
  const input = isConfig ? readConfig(text, file, log) : readHelm(text, file, flags, log);
  const runners = chooseRunners(input.config, log);
  const [first = [], ...others] = runners.tables;
  const ownName = isConfig && others.length === 0 ? textAt(first, "name") : input.name;
  const identity = {
    name: flags.name ?? asName(ownName) ?? asName(parse(file).name.replace(/values|config/gi, "")) ?? "runner",
    namespace: flags.namespace ?? input.namespace ?? jobNamespace(runners),
  };
  const { kind, spec: unchecked } = buildSpec(input, runners, identity, log);
  const spec = accepted(kind, identity, unchecked, log);
  log.markUsed(spec);
  leaveUnused(input.values, log);
  for (const setting of spec.filter(({ path }) => `${path}`.endsWith("executor_config,namespace"))) {
    if (setting.value === identity.namespace) continue;
    log.note("to do", setting, "is not the object's namespace; have it added to --allowed-build-namespaces");
  }
  // A DSN has a key in it by design, and no other place.
  const movable = without(spec, under(spec, "sentry_dsn"));
  for (const setting of movable.filter(({ value }) => typeof value === "string" && looksSecret(value))) {
    log.note("to do", setting, "seems to hold a credential, which readers of the object can see; use a CI/CD variable");
  }
  return { ...buildManifests(kind, identity, spec), notes: log.notes() };
}

function readConfig(text: string, file: string, log: ImportLog): Input {
  const value = readToml([text], (line) => `${file}:${line}: not valid TOML`);
  const config = canonicalKeys(
    log.read(value, { document: { value, locate: () => file, repeatedKeys: [] }, path: [] }),
    log,
  );
  return { config, fields: [], values: [] };
}

function readHelm(text: string, file: string, flags: ImportFlags, log: ImportLog): Input {
  const release = readRelease(readDocuments(text, file), flags.name, log);
  const values = runnerValues(release.values, flags.name, log);
  const given = textAt(values, "namespace") ?? release.namespace;
  const own = given !== undefined && DNS_LABEL.test(given) ? given : undefined;
  if (flags.namespace === undefined && given !== own) {
    log.note("to do", undefined, "the release's namespace is no valid name; give it with --namespace");
  }
  const namespace = flags.namespace ?? own;
  if (given === namespace) log.markUsed(under(values, "namespace"));
  else log.leaveOut(under(values, "namespace"), "is not the object's namespace");
  const name = release.name ?? flags.name;
  return { ...readChart({ ...release, name, namespace, values }, log), values, name, namespace };
}

function asName(text: string | undefined): string | undefined {
  const words = text?.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  return words.join("-").slice(0, 63).replace(/-$/, "") || undefined;
}
