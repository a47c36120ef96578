import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { parseAllDocuments } from "yaml";
import { ROOT, run } from "./processes.ts";
import { scratchDirectory } from "./scratch.ts";

export async function objectsFrom(program, args) {
  const { code, stdout, stderr } = await run(program, args);
  expect(code, stderr).toBe(0);
  return parseAllDocuments(stdout).map((document) => document.toJS());
}

export const kustomize = (directory) => objectsFrom("kubectl", ["kustomize", directory]);

/** Builds a user's overlay of these files, with the shipped manifests beside them as `shipped`. */
export function kustomizeOverlay(files) {
  const overlay = scratchDirectory(files);
  cpSync(join(ROOT, "metacontroller"), join(overlay, "shipped"), { recursive: true });
  return kustomize(overlay);
}
