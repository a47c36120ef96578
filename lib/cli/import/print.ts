import { Document, Scalar, type Tags, visit } from "yaml";
import { withoutTokens } from "../secrecy.ts";
import type { Conversion } from "./convert.ts";
import { EMPTY, type Note } from "./import-log.ts";

export function writeManifests({ secret, object }: Conversion): string {
  return [...(secret ? [secret] : []), object].map(writeYaml).join("---\n");
}

// kubectl takes more for a number than YAML 1.1 does, such as 0o7, and refuses or folds these characters.
const NEEDS_QUOTES = /^[-+]?[._]*\d[\d._a-fox+-]*$|^(<<|=)$/i;
const NEEDS_ESCAPE = /[\u2028\u2029\ufeff\ufffe\uffff]/g;

function writeYaml(value: unknown): string {
  const document = new Document(value, { version: "1.1", aliasDuplicateObjects: false, customTags: withoutMerge });
  visit(document, {
    Scalar(_key, node) {
      if (typeof node.value !== "string") return;
      const startsBlank = /^[\t\n]/.test(node.value);
      if (NEEDS_QUOTES.test(node.value) || node.value.match(NEEDS_ESCAPE) || startsBlank)
        node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document
    .toString({ lineWidth: 0, blockQuote: "literal", doubleQuotedAsJSON: true, directives: false })
    .replace(NEEDS_ESCAPE, (character) => `\\u${character.charCodeAt(0).toString(16)}`);
}

/** With this tag, the text `<<` is written bare. */
function withoutMerge(tags: Tags): Tags {
  return tags.filter((tag) => typeof tag === "string" || !tag.tag.endsWith(":merge"));
}

/** What needs the user comes last, where it stays in view. Empty values share one line. */
export function writeNotes(notes: Note[]): string {
  const empty = notes.filter(({ message }) => message === EMPTY).flatMap(({ about }) => about?.path || []);
  const lines = (["left out", "changed", "hint", "to do"] as const).flatMap((kind) =>
    notes
      .filter((note) => note.kind === kind && note.message !== EMPTY)
      .map(({ about, message }) => [kind, about?.place, about?.path, message].filter(Boolean).join(": ")),
  );
  const all = empty.length > 0 ? [`left out, as they are empty: ${empty.join(", ")}`, ...lines] : lines;
  return withoutTokens(all.map((line) => `${line}\n`).join(""));
}
