import { z } from "zod";
import { isTable, type Path } from "../json.ts";
import { invalid, type Problem, type Warning } from "../status/finding.ts";
import { type Owner, type ParentObject, readOwner } from "./owner.ts";
import { type EntrySpec, entryName, entrySpec, MAX_ENTRIES, type ManagerSpec, managerSpec, SPECS } from "./spec.ts";
import { findUnknownFields } from "./unknown-fields.ts";

/** One part of a spec, parsed alone so that a fault in it spoils no other part. */
export interface Part<Value> {
  path: Path;
  /** As written, for what can still be read from it when `value` is missing. */
  raw: unknown;
  value: Value | undefined;
  problems: Problem[];
}

export interface Entry extends Part<EntrySpec> {
  name: string;
}

/** Either kind, as an object with a list of entries. */
export interface RunnerSet {
  owner: Owner;
  manager: Part<ManagerSpec>;
  /** Empty when the list itself is unusable; `manager.problems` then says why. */
  entries: Entry[];
  warnings: Warning[];
}

const entryList = z.object({
  entries: z
    .array(z.looseObject({ name: entryName }))
    .min(1)
    .max(MAX_ENTRIES)
    .superRefine((entries, context) => {
      for (const [index, { name }] of entries.entries()) {
        if (entries.findIndex((other) => other.name === name) === index) continue;
        context.addIssue({ code: "custom", path: [index, "name"], message: "entry names must be unique" });
      }
    }),
});

export function readRunnerSet(parent: ParentObject): RunnerSet {
  const owner = readOwner(parent);
  const spec = withoutNulls(parent.spec ?? {});
  const manager = parsePart(managerSpec, spec, ["spec"]);
  const warnings = findUnknownFields(SPECS[owner.kind], spec, ["spec"]).map(
    (field): Warning => ({ reason: "UnknownField", ...field }),
  );
  if (!isTable(spec)) return { owner, manager, warnings, entries: [] };
  if (owner.kind === "Runner") {
    return { owner, manager, warnings, entries: [{ name: owner.name, ...parsePart(entrySpec, spec, ["spec"]) }] };
  }
  const list = parsePart(entryList, spec, ["spec"]);
  manager.problems.push(...list.problems);
  const entries = (list.value?.entries ?? []).map((raw, index) => ({
    name: raw.name,
    ...parsePart(entrySpec, raw, ["spec", "entries", index]),
  }));
  return { owner, manager, warnings, entries };
}

export function parsePart<Value>(schema: z.ZodType<Value>, raw: unknown, path: Path): Part<Value> {
  const result = schema.safeParse(raw, { error: explain });
  const problems = (result.error?.issues ?? []).map((issue) =>
    invalid([...path, ...issue.path.filter((step) => typeof step !== "symbol")], issue.message),
  );
  return { path, raw, value: result.data, problems };
}

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "is required";
  const isScalar = typeof issue.input === "number" || typeof issue.input === "boolean";
  if (issue.code === "invalid_type" && issue.expected === "string" && isScalar) return "must be text; put it in quotes";
  return undefined;
}

/** YAML reads a key with nothing after it as null, and the API server drops such keys. */
export function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isTable(value)) return value;
  const present = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(present.map(([key, item]) => [key, withoutNulls(item)]));
}
