import type { z } from "zod";
import { fieldSchema } from "../api/fields.ts";
import { isUnset } from "../api/merge.ts";
import type { ParentObject } from "../api/parent.ts";
import { isUrlUnset, MAX_ENTRIES, SPECS } from "../api/spec.ts";
import type { Problem } from "../core/finding.ts";
import { groupBy, isTable, type Path, pick } from "../core/json.ts";
import { gitLabUrl } from "../core/url.ts";
import type { RunnerClass } from "./class.ts";

const ALWAYS_ALLOWED = ["class_name", "authentication"];
const MOST_REPORTED = 20;

export interface Refusals {
  /** Of the fields that all entries share, and of each entry's own. */
  shared: Problem[];
  byEntry: Problem[][];
}

/** The spec without the fields that its class does not allow, and a problem for each of those. */
export function withoutRefusedFields(
  { kind, spec }: ParentObject,
  runnerClass: RunnerClass | undefined,
): { spec: unknown; refusals: Refusals } {
  const listed = runnerClass?.terms.allowed_fields;
  if (runnerClass === undefined || listed === undefined || !isTable(spec))
    return { spec, refusals: { shared: [], byEntry: [] } };
  const allowed = [...ALWAYS_ALLOWED, ...listed];
  const message = `must be removed; RunnerClass ${runnerClass.name} allows ${allowed.join(", ")}`;
  const split = (part: unknown, base: Path, counted = part): { kept: unknown; problems: Problem[] } => {
    const paths = fieldsOutside(allowed, counted, SPECS.Runner, []);
    const problems = paths
      .slice(0, MOST_REPORTED)
      .map((path): Problem => ({ reason: "FieldNotAllowed", path: [...base, ...path], message }));
    // Without its URL the object's own tokens would go to the class's, so that field stays. `resolveSpec` blocks it.
    const leftOut = paths.filter(([field]) => field !== "gitlab_instance_url");
    return { kept: without(part, leftOut), problems };
  };

  const { gitlab_instance_url: url, runner_replicas: replicas } = spec;
  // The API server fills these two in. Repeating the class's URL changes nothing either.
  const top = split(spec, ["spec"], {
    ...spec,
    gitlab_instance_url:
      isUrlUnset(url) || gitLabUrl.safeParse(url).data === (runnerClass.url ?? null) ? undefined : url,
    runner_replicas: replicas === 1 ? undefined : replicas,
  });
  if (kind === "Runner") return { spec: top.kept, refusals: { shared: top.problems, byEntry: [] } };
  const defaults = split(spec.entry_defaults, ["spec", "entry_defaults"]);
  const written: unknown[] = Array.isArray(spec.entries) ? spec.entries : [];
  const entries = written.slice(0, MAX_ENTRIES).map((entry, index) => split(entry, ["spec", "entries", index]));
  return {
    spec: {
      ...pick(top.kept, () => true),
      entry_defaults: defaults.kept,
      entries: Array.isArray(spec.entries) ? written.map((one, index) => entries[index]?.kept ?? one) : spec.entries,
    },
    refusals: { shared: [...top.problems, ...defaults.problems], byEntry: entries.map(({ problems }) => problems) },
  };
}

function without(value: unknown, paths: Path[]): unknown {
  if (paths.length === 0 || !isTable(value)) return value;
  const below = groupBy(paths, ([key]) => key);
  const kept = Object.entries(value).flatMap(([key, item]) => {
    const inner = below.get(key)?.map((path) => path.slice(1)) ?? [];
    return inner.some((path) => path.length === 0) ? [] : [[key, without(item, inner)]];
  });
  return Object.fromEntries(kept);
}

/** A field that the schema lacks is dropped anyway, and is reported as unknown. */
function fieldsOutside(allowed: string[], value: unknown, schema: z.core.$ZodType, path: string[]): Path[] {
  return Object.entries(pick(value, () => true)).flatMap(([key, item]) => {
    const field = fieldSchema(schema, key);
    const name = [...path, key].join(".");
    if (field === undefined || isUnset(item) || allowed.includes(name)) return [];
    const isPartlyAllowed = isTable(item) && allowed.some((one) => one.startsWith(`${name}.`));
    return isPartlyAllowed ? fieldsOutside(allowed, item, field, [...path, key]) : [[...path, key]];
  });
}

/** Whether an item of `allowed_fields` names a field, or a key of a map. */
export function isField(name: string, schema: z.core.$ZodType = SPECS.Runner): boolean {
  const [key = "", ...rest] = name.split(".");
  const field = fieldSchema(schema, key);
  return fieldSchema(schema, name) !== undefined || (field !== undefined && isField(rest.join("."), field));
}
