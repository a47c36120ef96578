import { sha256 } from "../core/json.ts";

const LONGEST_ENTRY = 100;

/** The last line of a managed runner's maintenance note. The entry is escaped, so no name can add a field or line. */
export function writeMarker(uid: string, entry: string, hash: string): string {
  const escaped = encodeURIComponent(entry.toWellFormed());
  const name = escaped.length > LONGEST_ENTRY ? `sha256:${sha256(entry)}` : escaped;
  return `gitlab-runner-hooks/1 uid=${uid} entry=${name} hash=${hash}`;
}

/** The registration hash in a note, if its last line marks the runner as this entry's. */
export function markedHash(note: string | null | undefined, uid: string, entry: string): string | undefined {
  const lastLine = note?.trimEnd().split("\n").at(-1) ?? "";
  const start = writeMarker(uid, entry, "");
  return lastLine.startsWith(start) ? lastLine.slice(start.length) : undefined;
}

/** Whether any line of a note marks the runner as another object's or entry's. */
export function hasForeignMarker(note: string | null | undefined, uid: string, entry: string): boolean {
  const markers = (note ?? "").split("\n").filter((line) => /^gitlab-runner-hooks\/\d+ /.test(line));
  return markers.some((line) => markedHash(line, uid, entry) === undefined);
}
