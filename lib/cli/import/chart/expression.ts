import { isTable } from "../../../core/json.ts";
import { FUNCTIONS, show, Unresolved } from "../helm-functions.ts";
import { LONGEST_ACTION, LONGEST_TEMPLATE } from "../limits.ts";

export { Unresolved };

/** Gives what a name such as `.Values.a.b` or a named template stands for; throws `Unresolved` if unknown. */
export type Lookup = (name: string) => unknown;

/** `$`, `.Values` and their like. They are never read whole, which would count every value as used. */
export class BuiltIn {
  readonly name: string;

  constructor(name = "") {
    this.name = name;
  }
}

export interface Scope {
  lookup: Lookup;
  dot: unknown;
  /** By name with its `$`. One that could not be worked out holds an `Unresolved`. */
  variables: Map<string, { value: unknown }>;
}

const TOKEN = /"(?:\\.|[^"\\])*"|`[^`]*`|\)(?:\.\w+)*|[(|]|[^\s()|]+/g;
const LITERAL = /^("([^\\\p{Cc}]|\\["\\nt])*"|true|false|0|-?[1-9]\d*)$/u;
const BUILT_IN = /^(\.(Values|Release|Chart))?$/;

/** The value of what stands between `{{` and `}}`, for the part of Helm's language that values files use. */
export function evaluate(expression: string, { lookup, dot, variables }: Scope): unknown {
  if (expression.length > LONGEST_ACTION) throw new Unresolved();
  const tokens = [...(expression.match(TOKEN) ?? [])];

  const below = (value: unknown, steps: unknown[]): unknown => {
    if (!(value instanceof BuiltIn)) return steps.reduce(member, value);
    if (steps.some((step) => show(step).includes("."))) throw new Unresolved();
    const name = [value.name, ...steps].join(".");
    return BUILT_IN.test(name) ? new BuiltIn(name) : lookup(name);
  };

  const functionOf = (name: string): ((...given: unknown[]) => unknown) | undefined => {
    if (name === "include" || name === "template") return (template) => lookup(show(template));
    if (name === "index") return (value, ...steps) => below(value, steps);
    const known = FUNCTIONS.get(name);
    return known && ((...given) => known(...given.map(plain)));
  };

  const pipeline = (): unknown => {
    let value = command([]);
    while (tokens[0] === "|" && tokens.shift()) value = command([value]);
    return value;
  };

  const command = (piped: unknown[]): unknown => {
    const apply = functionOf(tokens[0] ?? "");
    if (apply) tokens.shift();
    const operands: unknown[] = [];
    while (!/^[|)]/.test(tokens[0] ?? ")")) operands.push(operand());
    if (apply) return bounded(apply(...operands, ...piped));
    if (operands.length !== 1 || piped.length > 0) throw new Unresolved();
    return operands[0];
  };

  const operand = (): unknown => {
    const token = tokens.shift() ?? "";
    if (token === "(") return below(pipeline(), (tokens.shift() ?? "").split(".").slice(1));
    if (token.startsWith("`")) return token.slice(1, -1);
    if (LITERAL.test(token)) return JSON.parse(token);
    if (token === ".") return dot;
    if (token === "list") return [];
    const [head = "", ...steps] = token.split(".");
    const start = head === "" ? { value: dot } : variables.get(head);
    if (start === undefined || start.value instanceof Unresolved) throw new Unresolved();
    return below(start.value, steps);
  };

  const value = pipeline();
  if (tokens.length > 0) throw new Unresolved();
  return value;
}

export function plain(value: unknown): unknown {
  if (value instanceof BuiltIn) throw new Unresolved();
  return value;
}

function member(value: unknown, step: unknown): unknown {
  if (Array.isArray(value)) return typeof step === "number" ? value[step] : undefined;
  return isTable(value) && Object.hasOwn(value, show(step)) ? value[show(step)] : undefined;
}

/** Each `quote` or `list` in a pipeline can double a value. */
function bounded(value: unknown): unknown {
  if ((JSON.stringify(value)?.length ?? 0) > LONGEST_TEMPLATE) throw new Unresolved();
  return value;
}
