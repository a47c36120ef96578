import { groupBy } from "../../core/json.ts";
import { writeYaml } from "../../core/write-yaml.ts";
import { withoutTokens } from "../secrecy.ts";
import type { Conversion } from "./convert.ts";
import type { Note } from "./import-log.ts";

export function writeManifests({ secret, object }: Conversion): string {
  return [...(secret ? [secret] : []), object].map(writeYaml).join("---\n");
}

/** What needs a person comes first. What needs none comes last, in one line for each reason. */
export function writeNotes(notes: Note[]): string {
  const linesOf = (wanted: Note["kind"]): string[] =>
    notes
      .filter(({ kind, message }) => kind === wanted && typeof message === "string")
      .map(({ kind, about, message }) => [kind, about?.place, about?.path, message].filter(Boolean).join(": "));
  const lines = [
    ...linesOf("to do"),
    ...linesOf("left out"),
    ...linesOf("changed"),
    ...differenceLine(notes),
    ...harmlessLines(notes),
    ...linesOf("hint"),
  ];
  return withoutTokens(lines.map((line) => `${line}\n`).join(""));
}

function differenceLine(notes: Note[]): string[] {
  const clauses = notes.filter(({ kind }) => kind === "difference").map(({ message }) => message);
  return clauses.length > 0 ? [`changed: the manager ${clauses.join("; ")}; see docs/migration.md`] : [];
}

function harmlessLines(notes: Note[]): string[] {
  // A whole document has no path, so its line stands for it.
  const harmless = notes.flatMap(({ message, about }) =>
    typeof message === "string" ? [] : { ...message, name: about?.path || about?.place },
  );
  return [...groupBy(harmless, ({ summary }) => summary)].map(
    ([summary, members]) => `left out, as ${summary}: ${members.map(({ name }) => name).join(", ")}`,
  );
}
