// The template functions of Helm that values files use. Each takes the piped value last, as there.
import { isDeepStrictEqual } from "node:util";
import { stringify } from "yaml";
import { goJson, isTable, type Table, uniqueBy } from "../../core/json.ts";
import { LONGEST_TEMPLATE } from "./limits.ts";
import { isEmpty } from "./setting.ts";

export class Unresolved extends Error {}

type Functions = Record<string, (...given: unknown[]) => unknown>;

export function isTrue(value: unknown): boolean {
  return Boolean(value) && !isEmpty(value);
}

/** A missing value is unresolved, not blank: it may come from a file or a flag that we do not see. */
export function show(value: unknown): string {
  if (value === undefined || typeof value === "object") throw new Unresolved();
  return String(value);
}

/** Go keeps no order in a map, so Helm goes through it by key. */
export function sortedEntries(value: unknown): [string, unknown][] {
  return Object.entries(table(value)).sort(([left], [right]) => (left < right ? -1 : 1));
}

function list(value: unknown): unknown[] {
  if (!Array.isArray(value)) throw new Unresolved();
  return value;
}

function table(value: unknown): Table {
  if (!isTable(value)) throw new Unresolved();
  return value;
}

function integer(value: unknown): number {
  if (!/^-?(0|[1-9]\d{0,14})$/.test(show(value))) throw new Unresolved();
  return Number(value);
}

function sorted(value: unknown): unknown {
  if (value === undefined) throw new Unresolved();
  if (Array.isArray(value)) return value.map(sorted);
  return isTable(value) ? Object.fromEntries(sortedEntries(value).map(([key, item]) => [key, sorted(item)])) : value;
}

/** The length is checked first, since a long separator between many parts would fill the memory. */
function joined(parts: string[], separator: string): string {
  if (parts.length * separator.length > LONGEST_TEMPLATE) throw new Unresolved();
  return parts.join(separator);
}

function split(text: unknown, separator: unknown): string[] {
  return separator === "" ? [...show(text)] : show(text).split(show(separator));
}

function indented(width: unknown, text: unknown): string {
  const margin = " ".repeat(Math.max(0, Math.min(integer(width), LONGEST_TEMPLATE)));
  return margin + joined(split(text, "\n"), `\n${margin}`);
}

function formatted(format: unknown, ...rest: unknown[]): string {
  return show(format).replace(/%./g, (verb) => {
    if (verb === "%%") return "%";
    if (verb === "%q") return JSON.stringify(show(rest.shift()));
    return show("sdv".includes(verb.charAt(1)) ? rest.shift() : undefined);
  });
}

const LOGIC: Functions = {
  default: (fallback, value) => (isTrue(value) ? value : fallback),
  coalesce: (...all) => all.find(isTrue),
  required: (_message, value) => value,
  ternary: (yes, no, test) => (isTrue(test) ? yes : no),
  empty: (value) => !isTrue(value),
  not: (value) => !isTrue(value),
  and: (...all) => all[all.findIndex((one) => !isTrue(one))] ?? (all.every(isTrue) && all.at(-1)),
  or: (...all) => all.find(isTrue) ?? all.at(-1),
  eq: (value, ...others) => others.includes(value),
  ne: (left, right) => left !== right,
  lt: (left, right) => integer(left) < integer(right),
  le: (left, right) => integer(left) <= integer(right),
  gt: (left, right) => integer(left) > integer(right),
  ge: (left, right) => integer(left) >= integer(right),
};

const NUMBERS: Functions = {
  int: integer,
  int64: integer,
  add: (...all) => all.map(integer).reduce((sum, one) => sum + one, 0),
  add1: (value) => integer(value) + 1,
  sub: (left, right) => integer(left) - integer(right),
  mul: (...all) => integer(all.map(integer).reduce((product, one) => product * one, 1)),
  div: (left, right) => integer(Math.trunc(integer(left) / integer(right))),
};

const STRINGS: Functions = {
  toString: show,
  quote: (...all) => all.map((one) => JSON.stringify(show(one))).join(" "),
  squote: (...all) => all.map((one) => `'${show(one)}'`).join(" "),
  cat: (...all) => all.map(show).join(" "),
  // Go puts a space between two values of which neither is text.
  print: (...all) =>
    all
      .map((one, at) => (at > 0 && ![typeof one, typeof all[at - 1]].includes("string") ? " " : "") + show(one))
      .join(""),
  printf: formatted,
  lower: (text) => show(text).toLowerCase(),
  upper: (text) => show(text).toUpperCase(),
  trim: (text) => show(text).trim(),
  trimPrefix: (part, text) => show(text).slice(show(text).startsWith(show(part)) ? show(part).length : 0),
  trimSuffix: (part, text) =>
    show(text).slice(0, show(text).length - (show(text).endsWith(show(part)) ? show(part).length : 0)),
  trimAll: (characters, text) => {
    const isKept = split(text, "").map((one) => !show(characters).includes(one));
    return split(text, "")
      .slice(isKept.indexOf(true), isKept.lastIndexOf(true) + 1)
      .join("");
  },
  nospace: (text) => show(text).replace(/\s/g, ""),
  trunc: (count, text) => (integer(count) < 0 ? show(text).slice(integer(count)) : show(text).slice(0, integer(count))),
  replace: (old, next, text) => joined(old === "" ? ["", ...split(text, ""), ""] : split(text, old), show(next)),
  contains: (part, text) => show(text).includes(show(part)),
  hasPrefix: (part, text) => show(text).startsWith(show(part)),
  hasSuffix: (part, text) => show(text).endsWith(show(part)),
  indent: indented,
  nindent: (width, text) => `\n${indented(width, text)}`,
  b64enc: (text) => Buffer.from(show(text)).toString("base64"),
  toJson: (value) => goJson(sorted(value)),
  toRawJson: (value) => JSON.stringify(sorted(value)),
  toYaml: (value) => stringify(sorted(value), { version: "1.1", indentSeq: false, lineWidth: 0 }).replace(/\n$/, ""),
};

const LISTS: Functions = {
  list: (...all) => all,
  join: (separator, items) => joined((Array.isArray(items) ? items : [items]).map(show), show(separator)),
  splitList: (separator, text) => split(text, separator),
  split: (separator, text) => Object.fromEntries(split(text, separator).map((part, at) => [`_${at}`, part])),
  first: (items) => list(items)[0],
  last: (items) => list(items).at(-1),
  rest: (items) => list(items).slice(1),
  initial: (items) => list(items).slice(0, -1),
  append: (items, item) => [...list(items), item],
  prepend: (items, item) => [item, ...list(items)],
  concat: (...all) => all.flatMap(list),
  reverse: (items) => list(items).toReversed(),
  compact: (items) => list(items).filter(isTrue),
  uniq: (items) => uniqueBy(list(items), (item) => goJson(sorted(item))),
  without: (items, ...gone) => list(items).filter((item) => !gone.some((one) => isDeepStrictEqual(one, item))),
  has: (wanted, items) => list(items).some((item) => isDeepStrictEqual(item, wanted)),
  sortAlpha: (items) => list(items).map(show).sort(),
  toStrings: (items) => list(items).map(show),
  len: (value) => (typeof value === "object" ? Object.keys(value ?? []).length : Buffer.byteLength(show(value))),
  keys: (map) => sortedEntries(map).map(([key]) => key),
  hasKey: (map, key) => Object.hasOwn(table(map), show(key)),
  get: (map, key) => (Object.hasOwn(table(map), show(key)) ? table(map)[show(key)] : ""),
};

export const FUNCTIONS = new Map(Object.entries({ ...LOGIC, ...NUMBERS, ...STRINGS, ...LISTS }));
