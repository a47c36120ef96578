import { convert } from "../../lib/cli/import/convert.ts";
import { writeManifests, writeNotes } from "../../lib/cli/import/print.ts";

export const URL = "https://git.example.com";
export const BASE = { gitlabUrl: URL, runnerToken: "glrt-given" };
export const ref = (name, key) => ({ secret_key_ref: { name, key } });
export const config = (lines, more = {}) => ({ runners: { config: `[[runners]]\n${lines}`, ...more } });
export const kubernetes = (lines) => config(`[runners.kubernetes]\n${lines}`);
export const s3 = '[runners.cache]\nType = "s3"\n[runners.cache.s3]\nBucketName = "b"\n';

export function imported(input, flags = {}, file = "in") {
  const result = convert(typeof input === "string" ? input : JSON.stringify({ ...BASE, ...input }), file, flags);
  return { ...result, spec: result.object.spec, stdout: writeManifests(result), stderr: writeNotes(result.notes) };
}
