import type { z } from "zod";
import { fieldSchema } from "../api/fields.ts";
import { isUnset } from "../api/merge.ts";
import type { ParentObject } from "../api/parent.ts";
import { MAX_ENTRIES, SPECS } from "../api/spec.ts";
import type { Problem } from "../core/finding.ts";
import { isTable, type Path, pick } from "../core/json.ts";
import { gitLabUrl } from "../core/url.ts";
import type { RunnerClass } from "./class.ts";
import { isUrlUnset } from "./defaults.ts";

const ALWAYS_ALLOWED = ["class_name", "authentication"];
const MOST_REPORTED = 20;

/** The fields that an object sets and its class does not allow: those that all entries share, and each entry's own. */
export function refusedFields(
  { kind, spec }: ParentObject,
  runnerClass: RunnerClass | undefined,
): { shared: Problem[]; byEntry: Problem[][] } {
  const listed = runnerClass?.terms.allowed_fields;
  if (runnerClass === undefined || listed === undefined || !isTable(spec)) return { shared: [], byEntry: [] };
  const allowed = [...ALWAYS_ALLOWED, ...listed];
  const message = `may not be set; RunnerClass ${runnerClass.name} allows ${allowed.join(", ")}`;
  const refused = (part: unknown, base: Path): Problem[] =>
    fieldsOutside(allowed, part, SPECS.Runner, [])
      .slice(0, MOST_REPORTED)
      .map((path) => ({ reason: "FieldNotAllowed", path: [...base, ...path], message }));

  const { gitlab_instance_url: url, runner_replicas: replicas } = spec;
  // The API server fills these two in. Repeating the class's URL changes nothing either.
  const own = {
    ...spec,
    gitlab_instance_url:
      isUrlUnset(url) || gitLabUrl.safeParse(url).data === (runnerClass.url ?? null) ? undefined : url,
    runner_replicas: replicas === 1 ? undefined : replicas,
  };
  if (kind === "Runner") return { shared: refused(own, ["spec"]), byEntry: [] };
  const entries: unknown[] = Array.isArray(spec.entries) ? spec.entries.slice(0, MAX_ENTRIES) : [];
  return {
    shared: [...refused(own, ["spec"]), ...refused(spec.entry_defaults, ["spec", "entry_defaults"])],
    byEntry: entries.map((entry, index) => refused(entry, ["spec", "entries", index])),
  };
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
