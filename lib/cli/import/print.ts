import { Document, Scalar, visit } from "yaml";
import type { Conversion } from "./convert.ts";
import { EMPTY, type Note } from "./ledger.ts";
import { withoutTokens } from "./secrecy.ts";

export function writeManifests({ secret, object }: Conversion): string {
  return [...(secret ? [secret] : []), object].map(writeYaml).join("---\n");
}

function writeYaml(value: unknown): string {
  const document = new Document(value, { version: "1.1", aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_key, node) {
      // kubectl takes more for a number than YAML 1.1 does, such as 0o7.
      if (typeof node.value === "string" && /^[-+.]?\d[\w.+-]*$|^(<<|=)$/.test(node.value))
        node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document.toString({ lineWidth: 0, blockQuote: "literal", directives: false });
}

/** What needs the user comes last, where it stays in view. Empty values share one line. */
export function writeNotes(notes: Note[]): string {
  const empty = notes.filter(({ message }) => message === EMPTY).flatMap(({ about }) => about?.path || []);
  const lines = (["left out", "changed", "to do"] as const).flatMap((kind) =>
    notes
      .filter((note) => note.kind === kind && note.message !== EMPTY)
      .map(({ about, message }) => [kind, about?.place, about?.path, message].filter(Boolean).join(": ")),
  );
  const all = empty.length > 0 ? [`left out, as they are empty: ${empty.join(", ")}`, ...lines] : lines;
  return withoutTokens(all.map((line) => `${line}\n`).join(""));
}
