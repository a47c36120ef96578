import { isDeepStrictEqual } from "node:util";
import { formatPath, isTable, type Table } from "../core/json.ts";

/** Metacontroller merges a list by the first of these that all its items have, and replaces any other list whole. */
const MERGE_KEYS = ["containerPort", "port", "mountPath", "name", "uid", "ip", "path"];

/** A key of a map, or an item of a list. */
export type Step = string | { item: Table; index: number };

export interface Difference {
  steps: Step[];
  /** What we sent there. */
  sent: unknown;
}

export interface Comparison {
  /** Where Metacontroller's merge would change the stored object. What others have added to it is left alone. */
  differences: Difference[];
  /** What we sent, with the stored values in those places. Merging this changes nothing. */
  stored: Table;
}

export function compare(sent: Table, observed: Table): Comparison {
  const differences: Difference[] = [];
  return { differences, stored: storedTable(sent, observed, [], differences) };
}

export function fieldOf({ steps }: Difference): string {
  return formatPath(steps.map((step) => (typeof step === "string" ? step : step.index)));
}

function storedTable(sent: Table, observed: Table, steps: Step[], found: Difference[]): Table {
  const stored: Table = {};
  for (const key of Object.keys(sent)) {
    const [value, theirs] = [sent[key], Object.hasOwn(observed, key) ? observed[key] : undefined];
    const kept = value === undefined || value === theirs ? value : storedValue(value, theirs, [...steps, key], found);
    if (kept !== undefined) stored[key] = kept;
  }
  return stored;
}

function storedValue(sent: unknown, observed: unknown, steps: Step[], found: Difference[]): unknown {
  if (isTable(sent) && isTable(observed)) return storedTable(sent, observed, steps, found);
  const merged = isTableList(sent) && isTableList(observed) && storedItems(sent, observed, steps, found);
  if (merged) return merged;
  if (!isDeepStrictEqual(sent, observed)) found.push({ steps, sent });
  return observed;
}

/** Undefined for a list that is replaced whole. */
function storedItems(sent: Table[], observed: Table[], steps: Step[], found: Difference[]): unknown[] | undefined {
  const key = MERGE_KEYS.find((one) => [...sent, ...observed].every((item) => item[one] !== undefined));
  if (key === undefined) return undefined;
  const byKey = new Map(observed.map((item) => [item[key], item]));
  return sent.flatMap(
    (item, index) => storedValue(item, byKey.get(item[key]), [...steps, { item, index }], found) ?? [],
  );
}

function isTableList(value: unknown): value is Table[] {
  return Array.isArray(value) && value.every(isTable);
}
