import { InputError } from "../../core/documents.ts";
import type { Target } from "./survey.ts";

const REFERENCE = /^(?:(runner|multirunner)s?(?:\.gitlab\.k8s\.alekc\.dev)?\/)?([^/]+)$/i;

/** A test for `NAME`, `runner/NAME` or `multirunner/NAME`, also as `kubectl get -o name` prints them. */
export function selector(reference: string): (target: Target) => boolean {
  const [, kind, name] = REFERENCE.exec(reference) ?? [];
  if (name === undefined)
    throw new InputError(`${JSON.stringify(reference)} must be NAME, runner/NAME or multirunner/NAME`);
  return ({ parent }) =>
    parent.metadata.name === name && (kind === undefined || kind.toLowerCase() === parent.kind.toLowerCase());
}
