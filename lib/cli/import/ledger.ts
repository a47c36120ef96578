import type { SourceDocument } from "../../documents.ts";
import { formatPath, isTable, type Path } from "../../json.ts";
import { collide, flatten, isEmpty, type Setting, type Source, without } from "./setting.ts";

export interface Note {
  kind: "left out" | "changed" | "to do";
  message: string;
  /** `file:line` and path in the input; missing for what the input lacks. */
  about?: { place: string; path: string };
}

export const EMPTY = "is empty";
const CARRIED = "";

/**
 * Knows every leaf of the input. A leaf is listed unless something claims it, so a stage that overlooks a
 * setting cannot lose it.
 */
export class Ledger {
  readonly #fates = new Map<Source, string | undefined>();
  readonly #empty = new Set<Source>();
  readonly #remarks: Note[] = [];

  /** The leaves of a document, or of the parsed text that one of its leaves holds. */
  read(value: unknown, { document, path: base }: Source): Setting[] {
    return flatten(value).map((leaf) => {
      const source = { document, path: [...base, ...leaf.path] };
      this.#fates.set(source, undefined);
      if (isEmpty(leaf.value)) this.#empty.add(source);
      return { ...leaf, sources: [source] };
    });
  }

  readWithin(holder: Setting, value: unknown): Setting[] {
    this.carry([holder]);
    const [source] = holder.sources;
    return source ? this.read(value, source) : flatten(value).map((leaf) => ({ ...leaf, sources: [] }));
  }

  /** For settings that are in the output, or that decided something in it. */
  carry(settings: Setting[]): void {
    for (const source of settings.flatMap(({ sources }) => sources)) {
      this.#fates.set(source, this.#fates.get(source) ?? CARRIED);
    }
  }

  /** The first reason stands. Returns no settings, for a stage to pass on. */
  leave(settings: Setting[], reason: string): Setting[] {
    for (const source of settings.flatMap(({ sources }) => sources)) {
      this.#fates.set(source, this.#fates.get(source) || reason);
    }
    return [];
  }

  /** For the settings that nothing has claimed. */
  leaveRest(settings: Setting[], reason: string): void {
    for (const source of settings.flatMap(({ sources }) => sources)) {
      this.#fates.set(source, this.#fates.get(source) ?? (this.#empty.has(source) ? EMPTY : reason));
    }
  }

  /** Merges as Helm does: tables key by key, lists as a whole unless `--set` names one item. */
  override(earlier: Setting[], later: Setting[], lists: "whole" | "by item" = "whole"): Setting[] {
    const reach = ({ path }: Setting): Path => {
      const index = path.findIndex((step) => typeof step === "number");
      return lists === "whole" && index >= 0 ? path.slice(0, index) : path;
    };
    const idle = later.filter(
      ({ path, value }) => isTable(value) && isEmpty(value) && earlier.some((one) => collide(one.path, path)),
    );
    const winners = without(later, idle);
    const beaten = earlier.filter(({ path }) => winners.some((winner) => collide(path, reach(winner))));
    this.leave(idle, EMPTY);
    this.leave(beaten, "another setting of the same thing takes precedence");
    return [...without(earlier, beaten), ...winners];
  }

  remark(kind: "changed" | "to do", setting: Setting | undefined, message: string): void {
    const source = setting?.sources[0];
    this.#remarks.push({ kind, message, about: source && describe(source) });
  }

  /** One note stands for a whole table or list whose leaves are all left out for one reason. */
  notes(): Note[] {
    const fates = [...this.#fates].map(([source, fate]) => {
      const unclaimed = this.#empty.has(source) ? EMPTY : "has no counterpart in a Runner";
      return { source, reason: fate ?? unclaimed };
    });
    const documents: SourceDocument[] = [...new Set(fates.map(({ source }) => source.document))];
    const branches = ({ document, path }: Source): string[] =>
      path.map((_, depth) => JSON.stringify([documents.indexOf(document), ...path.slice(0, depth + 1)]));
    const reasons = new Map<string, Set<string>>();
    for (const { source, reason } of fates) {
      for (const branch of branches(source)) reasons.set(branch, (reasons.get(branch) ?? new Set()).add(reason));
    }
    const left = fates
      .filter(({ reason }) => reason !== CARRIED)
      .map(({ source, reason }): Note => {
        const depth = branches(source).findIndex((branch) => reasons.get(branch)?.size === 1);
        const path = depth < 0 ? source.path : source.path.slice(0, depth + 1);
        return { kind: "left out", message: reason, about: describe({ ...source, path }) };
      });
    return [...new Map([...left, ...this.#remarks].map((note) => [JSON.stringify(note), note])).values()];
  }
}

function describe({ document, path }: Source): Note["about"] {
  return { place: document.locate(path), path: formatPath(path) };
}
