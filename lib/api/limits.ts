import { Lexer } from "yaml";
import { invalid, type Problem } from "../core/finding.ts";
import { type Path, sizeAt, walk } from "../core/json.ts";
import { foldCase, parseToml } from "../core/toml.ts";

interface Limit {
  /** For one entry, or for what the entries share. */
  part: number;
  object: number;
  unit: string;
  /** What one value adds. `key` is the nearest key above it, in lower case. */
  amountOf: (value: unknown, path: Path, key: string) => number;
}

/** In an entry, or in the TOML that it holds. The deepest key that gitlab-runner reads is at 13. */
export const MOST_LEVELS = 24;

export const VALUES: Limit = { part: 5000, object: 20_000, unit: "keys and list items", amountOf: () => 1 };

/**
 * One process checks every tenant's spec, so the work that a spec may cause is bounded before any of it is done.
 * Text that goes to a slow parser has a limit of its own. Each is listed in docs/limits.md.
 */
const LIMITS: Limit[] = [
  VALUES,
  { part: 1_000_000, object: 2_000_000, unit: "characters, counting each value with its path", amountOf: sizeAt },
  textLimit(/^(global_)?extra_config$/, { part: 200_000, object: 400_000, unit: "characters of TOML" }),
  textLimit(/^patch$/, { part: 20_000, object: 60_000, unit: "YAML tokens in patches" }, countYamlTokens),
  textLimit(
    /_overwrite_allowed$|^jobs_running_for_project$/,
    { part: 5000, object: 20_000, unit: "characters of RE2 patterns, counting {n} as n more and \\p as 100" },
    patternSize,
  ),
  textLimit(
    /^(periods|timezone)$/,
    { part: 200, object: 1000, unit: "cron periods and time zones, counting a year or a range of years as 20" },
    periodSize,
  ),
];

/**
 * Tracks how much of each limit one object has used. A rejected part is charged at most the per-part limit, so one
 * oversized entry leaves room for the others, and many of them cannot cause more work than the per-object limit.
 */
export class Quota {
  readonly #ofObject = new Map<Limit, number>();

  /** Adds a part of the spec to the totals. Returns a problem if that exceeds a limit. */
  take(part: unknown, base: Path): Problem | undefined {
    const ofPart = new Map<Limit, number>();
    for (const [value, path] of valuesIn(part)) {
      // Report only the spec's field: the user fixes it there, and the keys below it may be very long.
      const refuse = (message: string): Problem => invalid([...base, ...fieldOf(path)], message);
      if (path.length > MOST_LEVELS) return refuse(`is nested deeper than ${MOST_LEVELS} levels`);
      const key = keyOf(path);
      for (const limit of LIMITS) {
        const amount = limit.amountOf(value, path, key);
        if (amount === 0) continue;
        const before = ofPart.get(limit) ?? 0;
        const total = (this.#ofObject.get(limit) ?? 0) + Math.min(amount, limit.part - before);
        ofPart.set(limit, before + amount);
        this.#ofObject.set(limit, total);
        if (before + amount > limit.part)
          return refuse(`goes beyond the limit of ${limit.part} ${limit.unit}; shorten it`);
        if (total > limit.object)
          return refuse(`takes the object beyond the limit of ${limit.object} ${limit.unit}; split the object`);
      }
    }
    return undefined;
  }
}

/** Lazy, so that TOML is parsed only after its length has passed. */
function* valuesIn(part: unknown): Generator<[unknown, Path]> {
  for (const [value, path] of walk(part)) {
    yield [value, path];
    if (typeof value !== "string" || path.length !== 1 || !keyOf(path).endsWith("extra_config")) continue;
    const parsed = parseToml(value);
    if ("table" in parsed) yield* walk(parsed.table, path);
  }
}

const LONGEST_FIELD_NAME = 64;

function keyOf(path: Path): string {
  const key = path.findLast((step) => typeof step === "string") ?? "";
  return key.length > LONGEST_FIELD_NAME ? "" : foldCase(key);
}

function fieldOf(path: Path): Path {
  return path.slice(0, path[0] === "executor_config" ? 2 : 1).map((step) => `${step}`.slice(0, LONGEST_FIELD_NAME));
}

function textLimit(
  keys: RegExp,
  limit: Omit<Limit, "amountOf">,
  measure: (text: string, most: number) => number = (text) => text.length,
): Limit {
  const amountOf: Limit["amountOf"] = (value, _path, key) =>
    typeof value === "string" && keys.test(key) ? measure(value, limit.part) : 0;
  return { ...limit, amountOf };
}

function countYamlTokens(text: string, most: number): number {
  let count = 0;
  for (const _token of new Lexer().lex(text)) if (++count > most) break;
  return count;
}

/** The cron library goes through 10,000 years for each item of that field, unless it is a lone `*`. */
function periodSize(period: string): number {
  const fields = period.trim().split(/\s+/, 7);
  const years = fields.length > 5 ? fields.at(-1) : undefined;
  return years === undefined || years === "*" ? 1 : 20 * years.split(",").length;
}

/** RE2 writes a counted repeat out, and a Unicode class as hundreds of ranges. It refuses counts above 1000 itself. */
function patternSize(pattern: string): number {
  const extras = [...pattern.matchAll(/\\p|\{(?:\d+,)?(\d+),?\}/gi)];
  return extras.reduce((size, [, count = 100]) => size + Math.min(Number(count), 1000), pattern.length);
}
