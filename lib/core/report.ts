import { type Findings, invalid, noEffect } from "./finding.ts";
import type { Path } from "./json.ts";
import { nearest } from "./nearest.ts";

/** Collects findings about one part of a spec. An undefined message means that all is well. */
export interface Report {
  fails: (path: Path, message: string | undefined) => void;
  ignored: (path: Path, message: string | undefined) => void;
  within: (path: Path) => Report;
}

export function reportInto(findings: Findings, base: Path): Report {
  return {
    fails: (path, message) => message && findings.problems.push(invalid([...base, ...path], message)),
    ignored: (path, message) => message && findings.warnings.push(noEffect([...base, ...path], message)),
    within: (path) => reportInto(findings, [...base, ...path]),
  };
}

/** An empty value counts as left out. */
export function choiceFault(value: string | undefined, choices: readonly string[]): string | undefined {
  if (!value || choices.includes(value)) return undefined;
  const meant = nearest(value, choices);
  return `must be one of ${choices.join(", ")}${meant ? `; write ${meant}` : ""}`;
}
