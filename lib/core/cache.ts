import { LRUCache } from "lru-cache";
import { sha256 } from "./json.ts";

/**
 * Remembers the results of a pure function of JSON data, by the whole of its argument. Most syncs differ from the last
 * only in a Deployment's status. Callers share a result, so they must not change it.
 */
export function memoize<Input, Result extends object>(compute: (input: Input) => Result): (input: Input) => Result {
  // In characters of JSON. Enough for a thousand Runners.
  const results = new LRUCache<string, Result, { input: Input }>({
    maxSize: 3_000_000,
    sizeCalculation: (result) => JSON.stringify(result).length,
    memoMethod: (_key, _stale, { context }) => compute(context.input),
  });
  return (input) => results.memo(sha256(JSON.stringify(input)), { context: { input } });
}

/** A cache's limit on its entries. The library's `max` would allocate all of them at once. */
export function atMost(entries: number): { maxSize: number; sizeCalculation: () => number } {
  return { maxSize: entries, sizeCalculation: () => 1 };
}
