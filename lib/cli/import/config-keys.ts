import { findKey, type KnownKey, suggestKey } from "../../config/known-keys.ts";
import { InputError } from "../../core/documents.ts";
import { formatPath, isTable, type Path, type Table } from "../../core/json.ts";
import { foldCase, parseToml } from "../../core/toml.ts";
import { EMPTY, type ImportLog } from "./import-log.ts";
import { PathSet } from "./path-set.ts";
import { isEmpty, type Setting } from "./setting.ts";

const OTHER_EXECUTORS = ["docker", "machine", "ssh", "parallels", "virtualbox", "custom", "autoscaler", "instance"];
const REMOVED = new Map([
  ["pre_clone_script", "pre_get_sources_script"],
  ["post_clone_script", "post_get_sources_script"],
  ["terminationgraceperiodseconds", "pod_termination_grace_period_seconds"],
]);

/** The first of the texts that is TOML. */
export function readToml(texts: string[], fault: (line: number) => string): Table {
  const results = texts.map((text) => parseToml(text.replaceAll("\r\n", "\n")));
  for (const result of results) if ("table" in result) return result.table;
  throw new InputError(fault(Math.max(...results.map((result) => ("line" in result ? result.line : 1)))));
}

/** The non-empty settings that gitlab-runner reads, with keys in its own spelling. */
export function canonicalKeys(config: Setting[], log: ImportLog): Setting[] {
  const kept: Setting[] = [];
  const taken = new PathSet();
  for (const setting of config) {
    const { path, key, fault } = resolve(setting.path);
    const isRunner = path.length === 2 && path[0] === "runners" && isTable(setting.value);
    const isOwnKey = key?.name === path.at(-1) && !key?.type.startsWith("map");
    const isUnset = isEmpty(setting.value) && (setting.value !== "" || (isOwnKey && key?.name !== "value"));
    if (fault) log.leaveOut([setting], fault);
    else if (isUnset && !isRunner) log.leaveOut([setting], EMPTY);
    else if (taken.collidesWith(path)) log.leaveOut([setting], "is given twice");
    else {
      kept.push({ ...setting, path });
      taken.add(path);
    }
  }
  return kept;
}

function resolve(written: Path): { path: Path; key?: KnownKey; fault?: string } {
  const path: (string | number)[] = [];
  let key: KnownKey | undefined;
  for (const [depth, step] of written.entries()) {
    if (typeof step === "number" || (key && !key.type.startsWith("table"))) {
      path.push(step);
      continue;
    }
    const parent = key?.path ?? "";
    key = findKey(parent, step);
    if (key === undefined) return { path, fault: unknownKey(parent, step) };
    if (key.path === "runners" && typeof written[depth + 1] !== "number") {
      return { path, fault: "must follow a [[runners]] line, or gitlab-runner cannot load the file" };
    }
    path.push(key.name);
  }
  return { path, key };
}

function unknownKey(parent: string, name: string): string {
  if (parent === "runners" && OTHER_EXECUTORS.includes(foldCase(name))) return "is for another executor";
  const successor = REMOVED.get(foldCase(name));
  if (successor) return `gitlab-runner dropped this key in 17.0; its successor is ${successor}`;
  const meant = suggestKey(parent, name);
  return `gitlab-runner does not read the key ${formatPath([name])}${meant ? `; did you mean ${meant}?` : ""}`;
}
