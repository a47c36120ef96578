import { InputError } from "../../core/documents.ts";
import { formatPath, groupBy, isTable, type Path, sizeAt, uniqueBy, walk } from "../../core/json.ts";
import { MOST_INPUT, MOST_LAYERS } from "./limits.ts";
import { PathSet } from "./path-set.ts";
import { flatten, isEmpty, type Setting, type Source, without } from "./setting.ts";

export interface Note {
  kind: "left out" | "changed" | "to do";
  message: string;
  /** `file:line` and path in the input; missing for what the input lacks. */
  about?: { place: string; path: string };
}

interface Outcome {
  source: Source;
  reason: string;
}

export const EMPTY = "is empty";
const CARRIED = "";

/**
 * Knows every leaf of the input. A leaf is listed unless something claims it, so a stage that overlooks a
 * setting cannot lose it.
 */
export class Ledger {
  readonly #outcomes = new Map<Source, string | undefined>();
  readonly #empty = new Set<Source>();
  readonly #remarks: Note[] = [];
  readonly #used = { values: 0, size: 0, layers: 0 };

  /** The leaves of a document, or of the parsed text that one of its leaves holds. */
  read(value: unknown, { document, path: base }: Source): Setting[] {
    this.#count(value, base);
    return flatten(value).map((leaf) => {
      const source = { document, path: [...base, ...leaf.path] };
      this.#outcomes.set(source, undefined);
      if (isEmpty(leaf.value)) this.#empty.add(source);
      return { ...leaf, sources: [source] };
    });
  }

  /** Everything that is imported is read here first, so these limits bound each later stage. */
  #count(whole: unknown, base: Path): void {
    const { values, levels, size } = MOST_INPUT;
    for (const [value, path] of walk(whole, base)) {
      this.#used.values += 1;
      this.#used.size += sizeAt(value, path);
      if (path.length > levels) throw new InputError(`is nested deeper than ${levels} levels`);
      if (this.#used.values > values) throw beyond(`${values} keys and list items`);
      if (this.#used.size > size) throw beyond(`${size} characters, counting each value with its path`);
    }
  }

  readWithin(holder: Setting, value: unknown): Setting[] {
    this.carry([holder]);
    const [source] = holder.sources;
    return source ? this.read(value, source) : flatten(value).map((leaf) => ({ ...leaf, sources: [] }));
  }

  /** For settings that are in the output, or that decided something in it. */
  carry(settings: Setting[]): void {
    for (const source of settings.flatMap(({ sources }) => sources)) {
      this.#outcomes.set(source, this.#outcomes.get(source) ?? CARRIED);
    }
  }

  /** The first reason stands. Returns no settings, for a stage to pass on. */
  leave(settings: Setting[], reason: string): Setting[] {
    for (const source of settings.flatMap(({ sources }) => sources)) {
      this.#outcomes.set(source, this.#outcomes.get(source) || reason);
    }
    return [];
  }

  /** For the settings that nothing has claimed. */
  leaveRest(settings: Setting[], reason: string): void {
    for (const source of settings.flatMap(({ sources }) => sources)) {
      this.#outcomes.set(source, this.#outcomes.get(source) ?? (this.#empty.has(source) ? EMPTY : reason));
    }
  }

  /** Merges as Helm does: tables key by key, lists as a whole unless `--set` names one item. */
  override(earlier: Setting[], later: Setting[], lists: "whole" | "by item" = "whole"): Setting[] {
    const reach = ({ path }: Setting): Path => {
      const index = path.findIndex((step) => typeof step === "number");
      return lists === "whole" && index >= 0 ? path.slice(0, index) : path;
    };
    if (++this.#used.layers > MOST_LAYERS) throw beyond(`${MOST_LAYERS} sets of values and parameters to merge`);
    const given = new PathSet(earlier.map(({ path }) => path));
    const idle = later.filter(({ path, value }) => isTable(value) && isEmpty(value) && given.collidesWith(path));
    const winners = without(later, idle);
    const reached = new PathSet(winners.map(reach));
    const beaten = earlier.filter(({ path }) => reached.collidesWith(path));
    this.leave(idle, EMPTY);
    this.leave(beaten, "another setting of the same thing takes precedence");
    return [...without(earlier, beaten), ...winners];
  }

  remark(kind: "changed" | "to do", setting: Setting | undefined, message: string): void {
    const source = setting?.sources[0];
    this.#remarks.push({ kind, message, about: source && describe(source) });
  }

  notes(): Note[] {
    const outcomes = [...this.#outcomes].map(([source, outcome]) => {
      const unclaimed = this.#empty.has(source) ? EMPTY : "has no counterpart in a Runner";
      return { source, reason: outcome ?? unclaimed };
    });
    const left = summarised(outcomes).map(
      ({ source, reason }): Note => ({ kind: "left out", message: reason, about: describe(source) }),
    );
    return uniqueBy([...left, ...this.#remarks], (note) => JSON.stringify(note));
  }
}

function beyond(limit: string): InputError {
  return new InputError(`goes beyond the limit of ${limit}; import one release at a time`);
}

/** The leaves that are left out. A table or list stands for its leaves if all that say something share a reason. */
function summarised(outcomes: Outcome[]): Outcome[] {
  const visit = (members: Outcome[], depth: number): Outcome[] => {
    const telling = members.filter(({ reason }) => reason !== EMPTY);
    const [first = members[0]] = telling;
    if (first === undefined) return [];
    const stepsOf = (some: Outcome[]): unknown[] => [...new Set(some.map(({ source }) => source.path[depth]))];
    const isUniform = telling.every(({ reason }) => reason === first.reason);
    if (isUniform && first.reason !== CARRIED && stepsOf(telling).length !== 1 && (depth > 0 || telling.length > 0)) {
      return [{ ...first, source: { ...first.source, path: first.source.path.slice(0, depth) } }];
    }
    return [...groupBy(members, ({ source }) => source.path[depth])].flatMap(([step, branch]) => {
      return step === undefined ? branch.filter(({ reason }) => reason !== CARRIED) : visit(branch, depth + 1);
    });
  };
  return [...groupBy(outcomes, ({ source }) => source.document).values()].flatMap((members) => visit(members, 0));
}

function describe({ document, path }: Source): Note["about"] {
  return { place: document.locate(path), path: formatPath(path) };
}
