// An upgrade stalls nothing: a newer release may have a rule against a value that an entry already runs with.
// Only the rules about what gitlab-runner, Kubernetes and GitLab accept pass through here. What guards a class, a
// namespace, a limit or the other entries is checked elsewhere, since whoever may edit the Secret can put anything in it.
import { Quota } from "../api/limits.ts";
import type { GitLabRunner } from "../api/record.ts";
import { type RunnerConfig, readStoredConfig } from "../config/runner-config.ts";
import type { Findings, Problem, Warning } from "../core/finding.ts";
import { isTable, type Path, type Table } from "../core/json.ts";
import { isPauseEdit, type WantedRunner } from "./wanted.ts";

interface StoredChildren {
  config: string;
  runners: GitLabRunner[];
}

/** What an object runs with. A class has no children, so `asWritten` says that the whole of its spec is in use. */
export type Stored = StoredChildren | "asWritten";

export const NOTHING_STORED: Stored = { config: "", runners: [] };

/** Applies rules to a value. An error that they also find in what runs now, on the same value, becomes a warning. */
export class InUse {
  readonly #stored: Stored;
  readonly #quota = new Quota();
  #read: { config: RunnerConfig | undefined } | undefined;

  constructor(stored: Stored) {
    this.#stored = stored;
  }

  checkGlobals(globals: Table, check: (globals: Table) => Findings): Findings {
    return this.#check(globals, check, (stored) => this.#configIn(stored)?.globals);
  }

  checkTable(table: Table, check: (table: Table) => Findings): Findings {
    return this.#check(table, check, (stored) => {
      const running = this.#configIn(stored)?.runners.find(({ name }) => name === table.name);
      // Patterns and patches go to slow parsers, so the spec's limits hold for stored ones too.
      return running && this.#quota.take(running.kubernetes, []) === undefined ? running : undefined;
    });
  }

  /** The record has only a hash of the options, so they are in use as a whole or not at all. A pause does not count. */
  checkOptions(entry: string, wanted: WantedRunner, check: () => Findings): Findings {
    return this.#check(wanted.options, check, ({ runners }) =>
      runners.some((runner) => runner.entry === entry && runner.url === wanted.url && isPauseEdit(runner, wanted))
        ? wanted.options
        : undefined,
    );
  }

  #check<Value>(
    value: Value,
    check: (value: Value) => Findings,
    find: (stored: StoredChildren) => Value | undefined,
  ): Findings {
    const found = check(value);
    if (found.problems.length === 0) return found;
    const running = this.#stored === "asWritten" ? value : find(this.#stored);
    if (running === undefined) return found;
    const old = new Set(check(running).problems.map((problem) => identityOf(problem, running)));
    const isOld = (problem: Problem): boolean => old.has(identityOf(problem, value));
    const softened = found.problems.filter(isOld).map((one): Warning => ({ ...one, reason: "InvalidValueInUse" }));
    return { problems: found.problems.filter((one) => !isOld(one)), warnings: [...softened, ...found.warnings] };
  }

  #configIn({ config }: StoredChildren): RunnerConfig | undefined {
    this.#read ??= { config: readStoredConfig(config) };
    return this.#read.config;
  }
}

/** Without list positions, so that an item stays the same when another is put before it. */
function identityOf({ path = [], message }: Problem, subject: unknown): string {
  const place = path.filter((step) => typeof step === "string");
  return JSON.stringify([place, message, valueAt(subject, path) || ""], withSortedKeys);
}

function valueAt(whole: unknown, path: Path): unknown {
  return path.reduce((value, step) => {
    if (Array.isArray(value)) return value[Number(step)];
    return isTable(value) ? value[step] : value;
  }, whole);
}

function withSortedKeys(_key: string, value: unknown): unknown {
  return isTable(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}
