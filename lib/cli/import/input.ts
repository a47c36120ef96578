// Brings each form of input to one shape: the keys of a config.toml, and fields for the manager.
import { DNS_LABEL } from "../../api/parent.ts";
import { formatPath } from "../../core/json.ts";
import { withTextForVariables } from "../variables.ts";
import { type Installation, readChart } from "./chart/chart.ts";
import { hasRunnerValues, runnerValues } from "./chart/subchart.ts";
import { canonicalKeys } from "./config-keys.ts";
import type { ImportLog } from "./import-log.ts";
import { type Choice, dataOf, isManifest, reader } from "./objects.ts";
import { readOperator } from "./operator/runner.ts";
import { namesChart, type Release, readRelease } from "./release.ts";
import { at, type Setting, textAt, under } from "./setting.ts";
import { findSubject, type Subject, startsAsToml } from "./subject.ts";
import { embeddedToml, embeddedYaml, fileObjects, fileToml } from "./texts.ts";
import { FormError } from "./unreadable.ts";

export interface Input extends Installation, Choice {
  /** The chart's values, if there are any. */
  values: Setting[];
  /** The leaves of the objects beside the one that describes the runner. */
  others: Setting[];
  isOnlyConfig: boolean;
  isInCluster: boolean;
}

const ONLY_CONFIG =
  "only this text is read; carry the manager's image, variables and volumes over by hand, or, if Helm made this object, import the release's values";

export function readInput(text: string, file: string, flags: Choice, log: ImportLog): Input {
  if (file.endsWith(".toml") || startsAsToml(text)) {
    const config = canonicalKeys(fileToml(text, file, log), log);
    return {
      config,
      fields: [],
      values: [],
      others: [],
      namespace: flags.namespace,
      isOnlyConfig: true,
      isInCluster: false,
    };
  }
  const objects = fileObjects(text, file, log);
  const subject = findSubject(objects, flags);
  const input = readSubject(subject, objects, flags, log);
  const others = objects.filter((one) => (subject.kind === "values" ? isManifest(one) : one !== subject.object)).flat();
  return { values: [], others, isOnlyConfig: subject.kind === "config", isInCluster: true, ...input };
}

type Read = Installation & Choice & { values?: Setting[] };

function readSubject(subject: Subject, objects: Setting[][], flags: Choice, log: ImportLog): Read {
  if (subject.kind === "values" || subject.kind === "release") {
    const plain = objects.filter((object) => !isManifest(object));
    const release =
      subject.kind === "release"
        ? readRelease(subject.object, objects, log)
        : { values: plain.reduce((merged, layer) => log.override(merged, layer), []) };
    // A base for overlays may have only values that most charts have.
    const isBase = subject.kind === "release" && namesChart(subject.object) && release.values.length > 0;
    if (!isBase && !hasRunnerValues(release.values)) throw noValues(objects);
    return readHelm(release, flags, log);
  }
  const { object } = subject;
  const text = reader(object, log);
  for (const key of ["apiVersion", "kind"]) text(key);
  const identity = { name: text("metadata", "name"), namespace: text("metadata", "namespace") };
  if (subject.kind === "stored values") {
    const read = readHelm({ namespace: identity.namespace, values: embeddedYaml(subject.holder, log) }, flags, log);
    log.leaveOutUnused(object, "is not part of the values");
    return { ...read, name: identity.name?.replace(/-values$/, "") };
  }
  const installation =
    subject.kind === "config" ? readHeldConfig(object, subject.holder, log) : readOperator(object, objects, log);
  return { ...installation, name: identity.name, namespace: namespaceOf(identity.namespace, flags, log) };
}

function readHeldConfig(object: Setting[], holder: Setting, log: ImportLog): Installation {
  // A template for `gitlab-runner register` has only the runner, and the top level is in the file beside it.
  const top = holder.path[0] === "config.template.toml" ? at(dataOf(object), "config.toml") : undefined;
  const config = canonicalKeys([...(top ? embeddedToml(top, log) : []), ...embeddedToml(holder, log)], log);
  log.note("to do", holder, ONLY_CONFIG);
  log.leaveOutUnused(object, "is not part of the config.toml");
  return { config, fields: [] };
}

function readHelm(release: Release, flags: Choice, log: ImportLog): Read {
  const values = runnerValues(release.values, flags.name, log);
  const given = textAt(values, "namespace") ?? release.namespace;
  const namespace = namespaceOf(given, flags, log);
  if (given === namespace) log.markUsed(under(values, "namespace"));
  else log.leaveOut(under(values, "namespace"), "is not the object's namespace");
  const name = release.name ?? flags.name;
  return { ...readChart({ ...release, name, namespace, values }, log), values, name, namespace };
}

function namespaceOf(given: string | undefined, flags: Choice, log: ImportLog): string | undefined {
  if (flags.namespace !== undefined || given === undefined) return flags.namespace;
  if (DNS_LABEL.test(withTextForVariables(given))) return given;
  log.note("to do", undefined, "the release's namespace is no valid name; give it with --namespace");
  return undefined;
}

/** Another tool's object may have them, which the place of a key of the chart shows. */
function noValues(objects: Setting[][]): FormError {
  const isKey = (step: unknown): boolean => /^(gitlabUrl|runner(Registration)?Token)$/.test(String(step));
  const path = objects.flat().find((leaf) => leaf.path.some(isKey))?.path;
  if (path) {
    const place = formatPath(path.slice(0, path.findIndex(isKey)));
    return new FormError(
      `has the chart's values at ${place}, where they are not read; import them from a file of their own`,
    );
  }
  return new FormError(
    "holds no values of the gitlab-runner chart and no config.toml; if they are in valueFiles or valuesFrom, import those",
  );
}
