import { InputError } from "../../../core/documents.ts";
import { uniqueBy } from "../../../core/json.ts";
import { isTrue, show, sortedEntries, Unresolved } from "../helm-functions.ts";
import { LONGEST_TEMPLATE, MOST_TEMPLATE_ACTIONS, MOST_TEMPLATE_STEPS } from "../limits.ts";
import { actionsIn, type Branch, type Part, type Piece, parseTemplate } from "../template-tree.ts";
import { BuiltIn, evaluate, type Lookup, plain, type Scope } from "./expression.ts";

// Both pass for text and for a bare key in TOML, so the setting around them can be parsed and then named.
export const UNRESOLVED = "UNRESOLVED-HELM-TEMPLATE";
export const OWN_NAMESPACE = "UNRESOLVED-HELM-NAMESPACE";

export interface Rendered {
  text: string;
  /** For each line of `text`, the template's line that it comes from. */
  lines: number[];
  /** The template's own lines that begin a part which is not in `text`. */
  skipped: { line: number; cause: "unresolved" | "false" }[];
}

/** `$name := value`, `$name = value`, or `$key, $item := value` in a `range`. */
const ASSIGNMENT = /^\s*(?:(\$\w+)\s*,\s*)?(\$\w+)\s*(:?=)(.*)/s;

/** Does what Helm's `tpl` would, as far as the input allows. */
export function renderTemplate(template: string, lookup: Lookup): Rendered {
  const actions = template.split("{{").length - 1;
  if (actions > MOST_TEMPLATE_ACTIONS) throw beyond(`${MOST_TEMPLATE_ACTIONS} actions`);
  if (actions > 0 && template.length > LONGEST_TEMPLATE) throw beyond(`${LONGEST_TEMPLATE} characters`);
  const root = new BuiltIn();
  const run = new Run();
  run.parts(parseTemplate(template), { lookup, dot: root, variables: new Map([["$", { value: root }]]) });
  return run.result();
}

class Run {
  #text = "";
  #steps = 0;
  /** Undefined for a line that is blank so far. */
  readonly #lines: (number | undefined)[] = [undefined];
  readonly #unresolved: number[] = [];
  /** Whether each branch was taken. In a loop, once is enough. */
  readonly #taken = new Map<Branch, boolean>();

  result(): Rendered {
    const skipped: Rendered["skipped"] = [
      ...this.#unresolved.map((line) => ({ line, cause: "unresolved" as const })),
      ...[...this.#taken].flatMap(([{ line }, isTaken]) => (isTaken ? [] : { line, cause: "false" as const })),
    ];
    let last = 1;
    const lines = this.#lines.map((line) => {
      last = line ?? last;
      return last;
    });
    return {
      text: this.#text,
      lines,
      skipped: uniqueBy(skipped, (one) => JSON.stringify(one)).sort((a, b) => a.line - b.line),
    };
  }

  parts(parts: Part[], scope: Scope): void {
    for (const part of parts) {
      if (++this.#steps > MOST_TEMPLATE_STEPS) throw beyond(`${MOST_TEMPLATE_STEPS} steps`);
      if (part.kind === "block") this.#block(part.branches, scope);
      else if (part.kind === "text") this.#write(part.text, part);
      else if (ASSIGNMENT.test(part.text)) assign(part.text, scope);
      else {
        const text = attempt(() => show(evaluate(part.text, scope)));
        if (text instanceof Unresolved && part.fillsLine) this.#unresolved.push(part.line);
        this.#write(typeof text === "string" ? text : part.fillsLine ? "\n" : UNRESOLVED, part);
      }
    }
  }

  #write(text: string, { kind, line }: Piece): void {
    this.#text += text;
    if (this.#steps > 1 && this.#text.length > LONGEST_TEMPLATE) throw beyond(`${LONGEST_TEMPLATE} characters`);
    for (const [index, content] of text.split("\n").entries()) {
      if (index > 0) this.#lines.push(undefined);
      if (content.trim()) this.#lines[this.#lines.length - 1] ??= kind === "text" ? line + index : line;
    }
  }

  #block(branches: Branch[], outer: Scope): void {
    const scope = nested(outer);
    for (const [index, branch] of branches.entries()) {
      const rounds = attempt(() => roundsOf(branch, scope));
      if (rounds instanceof Unresolved) {
        this.#unresolved.push(branch.line);
        forgetAssigned(branches.slice(index), scope);
        return;
      }
      this.#taken.set(branch, rounds.length > 0 || this.#taken.get(branch) === true);
      if (rounds.length === 0) continue;
      for (const round of rounds) this.parts(branch.body, round());
      const next = branches[index + 1];
      if (next && !this.#taken.has(next)) this.#taken.set(next, false);
      return;
    }
  }
}

/** Makes the scope for each time that a branch's body runs: never, once, or once for each item. */
function roundsOf(branch: Branch, scope: Scope): (() => Scope)[] {
  const { keyword, text } = branch;
  if (keyword === "else") return [() => nested(scope)];
  if (keyword === "if" || keyword === "with") {
    const value = ASSIGNMENT.test(text) ? assign(text, scope) : evaluate(text, scope);
    if (value instanceof Unresolved) throw value;
    return isTrue(value) ? [() => nested(scope, keyword === "with" ? value : scope.dot)] : [];
  }
  if (keyword !== "range" || actionsIn([branch]).some((action) => /^(break|continue)$/.test(action))) {
    throw new Unresolved();
  }
  const [, keyName = "", itemName = "", , source = text] = ASSIGNMENT.exec(text) ?? [];
  const items = plain(evaluate(source, scope));
  return (Array.isArray(items) ? [...items.entries()] : sortedEntries(items)).map(([key, item]) => () => {
    const round = nested(scope, item);
    round.variables.set(keyName, { value: key }).set(itemName, { value: item });
    return round;
  });
}

/** What is declared in it ends with it, and what is assigned to an outer variable stays. */
function nested(scope: Scope, dot = scope.dot): Scope {
  return { ...scope, dot, variables: new Map(scope.variables) };
}

function assign(action: string, scope: Scope): unknown {
  const [, , name = "", operator, source = ""] = ASSIGNMENT.exec(action) ?? [];
  const value = attempt(() => evaluate(source, scope));
  const known = operator === "=" ? scope.variables.get(name) : undefined;
  if (known) known.value = value;
  else scope.variables.set(name, { value });
  return value;
}

/** A branch that may have run may have changed these variables. */
function forgetAssigned(branches: Branch[], scope: Scope): void {
  for (const action of actionsIn(branches)) {
    const [, , name = "", operator] = ASSIGNMENT.exec(action) ?? [];
    const known = operator === "=" && scope.variables.get(name);
    if (known) known.value = new Unresolved();
  }
}

function beyond(limit: string): InputError {
  return new InputError(`a template goes beyond the limit of ${limit}; import the config.toml that Helm makes of it`);
}

function attempt<Value>(work: () => Value): Value | Unresolved {
  try {
    return work();
  } catch (error) {
    if (error instanceof Unresolved) return error;
    throw error;
  }
}
