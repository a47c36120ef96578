import { isAlias, isCollection, isMap, isNode, isPair, isScalar, isSeq, type Node, type Scalar } from "yaml";
import { groupBy, type Path } from "./json.ts";
import { oddCharacterIn } from "./odd-characters.ts";

export const MOST_LEVELS = 128;
/** The library finds each alias by going through all of them. */
const MOST_ANCHORS_AND_ALIASES = 5000;

export const TOO_DEEP = `is nested deeper than ${MOST_LEVELS} levels`;

export class NodeFault {
  readonly offset: number;
  readonly message: string;
  /** False for what is not valid YAML at any size. */
  readonly isLimit: boolean;

  constructor(node: Node, message: string, { isLimit }: { isLimit: boolean }) {
    this.offset = node.range?.[0] ?? 0;
    this.message = message;
    this.isLimit = isLimit;
  }
}

/** Of a node with its aliases written out. */
interface Expansion {
  characters: number;
  levels: number;
}

/**
 * Checks the documents of one text before they become values, in one pass. The library's own check counts aliases
 * without regard to how much they stand for.
 */
export class NodeCheck {
  readonly #mostAliased: number;
  #aliased = 0;
  #anchorsAndAliases = 0;
  #isInKey = false;
  /** Undefined while the anchored node is still being read. */
  readonly #anchors = new Map<string, Expansion | undefined>();

  constructor(mostAliased: number) {
    this.#mostAliased = mostAliased;
  }

  faultIn(contents: unknown): NodeFault | undefined {
    const aliasedBefore = this.#aliased;
    this.#anchors.clear();
    this.#anchorsAndAliases = 0;
    this.#isInKey = false;
    try {
      this.#expand(contents, 0);
      return undefined;
    } catch (fault) {
      if (!(fault instanceof NodeFault)) throw fault;
      this.#aliased = aliasedBefore;
      return fault;
    }
  }

  #expand(node: unknown, level: number): Expansion {
    if (!isNode(node)) return { characters: 0, levels: 0 };
    const beyond = (message: string): NodeFault => new NodeFault(node, message, { isLimit: true });
    if (level > MOST_LEVELS) throw beyond(TOO_DEEP);
    if ((isAlias(node) || node.anchor) && ++this.#anchorsAndAliases > MOST_ANCHORS_AND_ALIASES)
      throw beyond(`goes beyond the limit of ${MOST_ANCHORS_AND_ALIASES} anchors and aliases`);
    if (isAlias(node)) {
      const expansion = this.#anchors.get(node.source);
      if (expansion === undefined) {
        const message = this.#anchors.has(node.source)
          ? "an anchor contains itself"
          : "an alias has no anchor above it";
        throw new NodeFault(node, message, { isLimit: false });
      }
      this.#aliased += expansion.characters;
      if (this.#aliased > this.#mostAliased)
        throw beyond(`its aliases go beyond the limit of ${this.#mostAliased} characters; write less through them`);
      if (level + expansion.levels > MOST_LEVELS) throw beyond(TOO_DEEP);
      return expansion;
    }
    if (node.anchor) this.#anchors.set(node.anchor, undefined);
    const expansion = isCollection(node)
      ? this.#expandItems(node.items, level + 1)
      : { characters: (node.source?.length ?? 0) + 1, levels: 0 };
    // An anchor of the same name further in comes later, and so wins.
    if (node.anchor) this.#anchors.set(node.anchor, this.#anchors.get(node.anchor) ?? expansion);
    return expansion;
  }

  #expandItems(items: unknown[], level: number): Expansion {
    const whole = { characters: 2, levels: 1 };
    for (const item of items) {
      if (isPair(item) && isScalar(item.key)) checkKey(item.key);
      // The library writes such a key out as text, anew for each key around it. A lone `{{ name }}` is let through.
      if (isPair(item) && isCollection(item.key) && this.#isInKey)
        throw new NodeFault(item.key, "a key must not be a list or a map", { isLimit: false });
      for (const { characters, levels } of this.#expandItem(item, level)) {
        whole.characters += characters;
        whole.levels = Math.max(whole.levels, levels + 1);
      }
    }
    return whole;
  }

  #expandItem(item: unknown, level: number): Expansion[] {
    if (!isPair(item)) return [this.#expand(item, level)];
    const wasInKey = this.#isInKey;
    this.#isInKey = true;
    const key = this.#expand(item.key, level);
    this.#isInKey = wasInKey;
    return [key, this.#expand(item.value, level)];
  }
}

/** Taken for indentation, a dash or a quote, such a character would silently make another key. */
function checkKey(key: Scalar): void {
  const text = key.type === "PLAIN" ? (key.source ?? "") : "";
  const odd = oddCharacterIn(text.slice(0, 1) + text.slice(-1));
  if (odd) throw new NodeFault(key, `a key starts or ends with ${odd}`, { isLimit: false });
}

/** The keys that one map has more than once. */
export function repeatedKeys(node: unknown, path: Path = []): Path[] {
  if (isSeq(node)) return node.items.flatMap((item, index) => repeatedKeys(item, [...path, index]));
  if (!isMap(node)) return [];
  const pairs = node.items.filter(({ key }) => isScalar(key) && !key.addToJSMap);
  return [...groupBy(pairs, ({ key }) => String(key))].flatMap(([key, same]) => [
    ...(same.length > 1 ? [[...path, key]] : []),
    ...repeatedKeys(same.at(-1)?.value, [...path, key]),
  ]);
}
