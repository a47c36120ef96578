import { LONGEST_ACTION, LONGEST_TEMPLATE } from "../limits.ts";
import { isEmpty } from "../setting.ts";

/** Gives what a name such as `.Values.a.b` or a named template stands for; throws `Unresolved` if unknown. */
export type Lookup = (name: string) => unknown;

export class Unresolved extends Error {}

const TOKEN = /"(?:\\.|[^"\\])*"|`[^`]*`|[()|]|[^\s()|]+/g;

export function isTrue(value: unknown): boolean {
  return Boolean(value) && !isEmpty(value);
}

/** A missing value is unresolved, not blank: it may come from a file or a flag that we do not see. */
export function show(value: unknown): string {
  if (value === undefined || typeof value === "object") throw new Unresolved();
  return String(value);
}

const FUNCTIONS = new Map<string, (...given: unknown[]) => unknown>(
  Object.entries({
    default: (fallback: unknown, value: unknown) => (isTrue(value) ? value : fallback),
    required: (_message: unknown, value: unknown) => value,
    ternary: (yes: unknown, no: unknown, test: unknown) => (isTrue(test) ? yes : no),
    quote: (value: unknown) => JSON.stringify(show(value)),
    squote: (value: unknown) => `'${show(value)}'`,
    toJson: (value: unknown) => JSON.stringify(value),
    toString: show,
    lower: (value: unknown) => show(value).toLowerCase(),
    upper: (value: unknown) => show(value).toUpperCase(),
    trim: (value: unknown) => show(value).trim(),
    printf: (format: unknown, ...rest: unknown[]) =>
      show(format).replace(/%./g, (verb) => show("sdv".includes(verb.charAt(1)) ? rest.shift() : undefined)),
    not: (value: unknown) => !isTrue(value),
    eq: (value: unknown, ...others: unknown[]) => others.includes(value),
    ne: (left: unknown, right: unknown) => left !== right,
    and: (...all: unknown[]) => all[all.findIndex((one) => !isTrue(one))] ?? (all.every(isTrue) && all.at(-1)),
    or: (...all: unknown[]) => all.find(isTrue) ?? all.at(-1),
  }),
);

/** Each `quote` in a pipeline can double a text. */
function bounded(value: unknown): unknown {
  if (typeof value === "string" && value.length > LONGEST_TEMPLATE) throw new Unresolved();
  return value;
}

/** The value of what stands between `{{` and `}}`, for the part of Helm's language that values files use. */
export function evaluate(expression: string, lookup: Lookup): unknown {
  if (expression.length > LONGEST_ACTION) throw new Unresolved();
  const tokens = [...(expression.match(TOKEN) ?? [])];

  const pipeline = (): unknown => {
    let value = command([]);
    while (tokens[0] === "|" && tokens.shift()) value = command([value]);
    return value;
  };

  const command = (piped: unknown[]): unknown => {
    const name = tokens[0] ?? "";
    const includes = name === "include" || name === "template";
    const apply = includes ? (template: unknown) => lookup(show(template)) : FUNCTIONS.get(name);
    if (apply) tokens.shift();
    const operands: unknown[] = [];
    while (tokens.length > 0 && tokens[0] !== "|" && tokens[0] !== ")") operands.push(operand());
    if (apply) return bounded(apply(...operands, ...piped));
    if (operands.length !== 1 || piped.length > 0) throw new Unresolved();
    return operands[0];
  };

  const operand = (): unknown => {
    const token = tokens.shift() ?? "";
    if (token === "(") return [pipeline(), tokens.shift()][0];
    if (token === "." || token === "$") return undefined;
    if (token.startsWith("`")) return token.slice(1, -1);
    if (/^("([^\\\p{Cc}]|\\["\\nt])*"|true|false|0|-?[1-9]\d*)$/u.test(token)) return JSON.parse(token);
    if (/^\$?\./.test(token)) return lookup(token.replace(/^\$/, ""));
    throw new Unresolved();
  };

  const value = pipeline();
  if (tokens.length > 0) throw new Unresolved();
  return value;
}
