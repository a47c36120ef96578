import { InputError } from "../../../core/documents.ts";
import { LONGEST_TEMPLATE, MOST_TEMPLATE_ACTIONS } from "../limits.ts";
import { evaluate, isTrue, type Lookup, show, Unresolved } from "./expression.ts";

// Both pass for text and for a bare key in TOML, so the setting around them can be parsed and then named.
export const UNRESOLVED = "UNRESOLVED-HELM-TEMPLATE";
export const OWN_NAMESPACE = "UNRESOLVED-HELM-NAMESPACE";

export interface Rendered {
  text: string;
  /** The template's own lines that begin a part which is not in `text`. */
  skipped: { line: number; cause: "unresolved" | "false" }[];
}

/** In an open block, text is kept now, may be kept after an `else`, or is kept no more. */
type Block = "keeping" | "waiting" | "done";

const ACTION = /(?:(?<!\s)\s*\{\{-\s|\{\{)((?:"(?:\\.|[^"\\\n])*"|`[^`]*`|[^"`])*?)(?:\s-\}\}\s*|\}\})/g;

/** Does what Helm's `tpl` would, as far as the input allows. */
export function renderTemplate(template: string, lookup: Lookup): Rendered {
  if (template.split("{{").length - 1 > MOST_TEMPLATE_ACTIONS) throw beyond(`${MOST_TEMPLATE_ACTIONS} actions`);
  const blocks: Block[] = [];
  const rendered: Rendered = { text: "", skipped: [] };
  const isKeeping = (): boolean => blocks.every((block) => block === "keeping");
  let end = 0;

  for (const { 0: whole, 1: padded = "", index } of template.matchAll(ACTION)) {
    if (Math.max(template.length, rendered.text.length) > LONGEST_TEMPLATE)
      throw beyond(`${LONGEST_TEMPLATE} characters`);
    const action = padded.trim();
    if (isKeeping()) rendered.text += template.slice(end, index);
    end = index + whole.length;
    const line = template.slice(0, index + whole.indexOf("{{")).split("\n").length;
    const open = (condition: string | undefined): Block => {
      if (!isKeeping()) return "done";
      const holds = condition === undefined ? undefined : attempt(() => isTrue(evaluate(condition, lookup)));
      if (!holds) rendered.skipped.push({ line, cause: holds === false ? "false" : "unresolved" });
      if (holds === undefined) return "done";
      return holds ? "keeping" : "waiting";
    };
    const [, keyword, rest = ""] = /^(if|else if|else|end|range|with|define|block)\b(.*)/s.exec(action) ?? [];
    if (keyword === "end") blocks.pop();
    else if (keyword?.startsWith("else")) {
      const previous = blocks.pop();
      if (previous === "keeping") rendered.skipped.push({ line, cause: "false" });
      blocks.push(previous === "waiting" ? open(keyword === "else" ? "true" : rest) : "done");
    } else if (keyword) blocks.push(open(keyword === "if" ? rest : undefined));
    else if (isKeeping() && !action.startsWith("/*")) {
      const text = attempt(() => show(evaluate(action, lookup)));
      const standsAlone = /(^|\n)[ \t]*$/.test(template.slice(0, index + whole.indexOf("{{")));
      const endsLine = /^[ \t]*(\r?\n|$)/.test(template.slice(index + whole.trimEnd().length));
      if (text === undefined && standsAlone && endsLine && template.trim() !== whole.trim()) {
        rendered.skipped.push({ line, cause: "unresolved" });
        rendered.text += "\n";
      } else rendered.text += text ?? UNRESOLVED;
    }
  }
  if (isKeeping()) rendered.text += template.slice(end);
  return rendered;
}

function beyond(limit: string): InputError {
  return new InputError(`a template goes beyond the limit of ${limit}; import the config.toml that Helm makes of it`);
}

function attempt<Value>(work: () => Value): Value | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof Unresolved) return undefined;
    throw error;
  }
}
