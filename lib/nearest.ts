import { closest, distance } from "fastest-levenshtein";

function bare(name: string): string {
  return name.toLowerCase().replace(/[_-]/g, "");
}

/** The candidate that a mistyped name most likely meant, if any is close. Case and separators do not count. */
export function nearest(name: string, candidates: readonly string[]): string | undefined {
  if (candidates.length === 0) return undefined;
  const spellings = candidates.map(bare);
  const best = closest(bare(name), spellings);
  const isClose = distance(bare(name), best) <= Math.max(2, name.length / 3);
  return isClose ? candidates[spellings.indexOf(best)] : undefined;
}
