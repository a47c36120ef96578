import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { isMap, isNode, isScalar, isSeq, LineCounter, parseAllDocuments, type Tags } from "yaml";
import type { Path } from "./json.ts";

/** A fault in what the user gave us. Its message is all that they need to see. */
export class InputError extends Error {}

export interface SourceDocument {
  value: unknown;
  /** `file:line` of a path, or of the nearest thing above it that exists. */
  locate: (path: Path) => string;
}

/** The text of a file, or of standard input for `-`. */
export async function readText(file: string): Promise<string> {
  const bytes = await (file === "-" ? buffer(process.stdin) : readFile(file)).catch((error: Error) => {
    throw new InputError(`${file}: cannot be read (${error.message})`);
  });
  const text = legacyHookDecode(bytes, "utf-8");
  const damage = text.search(/[\0\uFFFD]/);
  if (damage < 0) return text;
  throw new InputError(`${file}:${text.slice(0, damage).split("\n").length}: not UTF-8; save the file as UTF-8`);
}

/** Like `readEachDocument`, but throws the first fault. */
export function readDocuments(text: string, file: string): SourceDocument[] {
  return readEachDocument(text, file).map((document) => {
    if (document instanceof InputError) throw document;
    return document;
  });
}

/**
 * Every non-empty YAML or JSON document, or the fault that spoils it. They are read as kubectl does: `yes` is
 * true, `0644` is octal, a date is text.
 */
export function readEachDocument(text: string, file: string): (SourceDocument | InputError)[] {
  const lineCounter = new LineCounter();
  const at = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`;
  const options = { version: "1.1", customTags: withoutTimes, lineCounter, prettyErrors: false } as const;
  return parseAllDocuments(text, { ...options, logLevel: "error" })
    .map((document) => {
      const [error] = document.errors;
      if (error !== undefined) return notYaml(at(error.pos[0]), error);
      const locate = (path: Path): string => at(offsetOf(document.contents, path, document.range[0]));
      try {
        // Through JSON, so that an anchor that contains itself is an error here and not a loop later.
        const value: unknown = JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: 10_000 })));
        return { value, locate };
      } catch (fault) {
        return notYaml(locate([]), fault);
      }
    })
    .filter((document) => document instanceof InputError || document.value !== null);
}

/** The parser's message is cut where it starts to quote the file, which may hold a token. */
function notYaml(place: string, error: unknown): InputError {
  const [cause] = (error instanceof Error ? error.message : "").split(/\n|: /);
  return new InputError(`${place}: not valid YAML: ${cause}`);
}

function withoutTimes(tags: Tags): Tags {
  return tags.filter((tag) => typeof tag === "string" || !(tag.tag.endsWith(":timestamp") || tag.format === "TIME"));
}

function offsetOf(node: unknown, [step, ...rest]: Path, fallback: number): number {
  if (step === undefined) return fallback;
  const startOf = (found: unknown): number => (isNode(found) ? (found.range?.[0] ?? fallback) : fallback);
  if (isSeq(node)) return offsetOf(node.items[Number(step)], rest, startOf(node.items[Number(step)]));
  const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
  return pair === undefined ? fallback : offsetOf(pair.value, rest, startOf(pair.key));
}
