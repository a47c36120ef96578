/** Text between actions, or an action such as `{{ .Values.a }}`. `line` is where it starts in the template. */
export type Piece =
  { kind: "text"; line: number; text: string } | { kind: "action"; line: number; text: string; fillsLine: boolean };

/** What follows `if`, `with`, `range` or an `else`, up to the next `else` or the `end`. */
export interface Branch {
  keyword: string;
  line: number;
  text: string;
  body: Part[];
}

export type Part = Piece | { kind: "block"; branches: Branch[] };

const ACTION = /(?:(?<!\s)\s*\{\{-\s|\{\{)((?:"(?:\\.|[^"\\\n])*"|`[^`]*`|[^"`])*?)(?:\s-\}\}\s*|\}\})/g;
const KEYWORD = /^(else\b\s*)?(?:(if|with|range|define|block)\b)?(.*)/s;

/** A Go template as nested parts. A block without its `end` runs to the end of the text. */
export function parseTemplate(template: string): Part[] {
  const top: Part[] = [];
  const open: Branch[][] = [];
  const add = (part: Part): unknown => (open.at(-1)?.at(-1)?.body ?? top).push(part);
  const lineAt = (offset: number): number => template.slice(0, offset).split("\n").length;
  let end = 0;

  for (const { 0: whole, 1: padded = "", index } of template.matchAll(ACTION)) {
    add({ kind: "text", line: lineAt(end), text: template.slice(end, index) });
    end = index + whole.length;
    const [action, start] = [padded.trim(), index + whole.indexOf("{{")];
    const line = lineAt(start);
    const [, otherwise, keyword, text = ""] = KEYWORD.exec(action) ?? [];
    if (action === "end") open.pop();
    else if (otherwise) open.at(-1)?.push({ keyword: keyword ?? "else", line, text, body: [] });
    else if (keyword) {
      const branches = [{ keyword, line, text, body: [] }];
      add({ kind: "block", branches });
      open.push(branches);
    } else if (!action.startsWith("/*")) {
      const startsLine = /(^|\n)[ \t]*$/.test(template.slice(0, start));
      const endsLine = /^[ \t]*(\r?\n|$)/.test(template.slice(index + whole.trimEnd().length));
      add({ kind: "action", line, text, fillsLine: startsLine && endsLine && template.trim() !== whole.trim() });
    }
  }
  add({ kind: "text", line: lineAt(end), text: template.slice(end) });
  return top;
}

/** The text of each action in these branches, at any depth. */
export function actionsIn(branches: Branch[]): string[] {
  return branches.flatMap(({ body }) =>
    body.flatMap((part) =>
      part.kind === "block" ? actionsIn(part.branches) : part.kind === "action" ? part.text : [],
    ),
  );
}
