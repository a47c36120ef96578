import { z } from "zod";
import { groupBy, isTable, type Path } from "../core/json.ts";
import { fieldSchema, MERGE, mergeMark, unwrapped } from "./fields.ts";

/** Where a value was written. */
export interface Origin {
  path: Path;
  /** The name of the RunnerClass; undefined for the object itself. */
  inClass?: string | undefined;
}

export interface Layer extends Origin {
  value: unknown;
}

export interface Merged {
  value: unknown;
  /** The last layer that has this value, or a part of it. */
  origin: Origin;
  /** Set if the value was put together from several layers. */
  parts?: Map<string | number, Merged>;
}

/** The lists of variables, which merge by name. */
const NAME_OF = new Map<unknown, (item: unknown) => unknown>([
  ["environment", (item) => (typeof item === "string" ? item.split("=", 1)[0] : item)],
  ["runner_env", (item) => (isTable(item) ? item.name : item)],
]);

/** YAML reads a key with nothing after it as null. A map that holds no value sets nothing either. */
export function isUnset(value: unknown): boolean {
  return value === undefined || value === null || (isTable(value) && Object.values(value).every(isUnset));
}

/** Later layers win. Maps merge by key, and anything else is replaced. Nothing is validated yet. */
export function merge(schema: z.core.$ZodType | undefined, given: Layer[]): Merged {
  const last = given.at(-1) ?? { value: undefined, path: [] };
  if (given.length === 1) return { value: last.value, origin: last };
  const layers = given.filter(({ value }) => !isUnset(value));
  const top = layers.at(-1) ?? last;
  const type = unwrapped(schema);
  const mark = type && mergeMark.safeParse(z.globalRegistry.get(type)?.[MERGE]).data;
  const nameOf = type instanceof z.ZodArray ? NAME_OF.get(top.path.at(-1)) : undefined;
  if (layers.length > 1 && nameOf && layers.every(({ value }) => Array.isArray(value)))
    return { ...mergeByName(layers, nameOf), origin: top };
  const isMap = (type instanceof z.ZodObject || type instanceof z.ZodRecord) && !mark?.whole;
  if (!isMap || !isTable(top.value)) return { value: top.value, origin: top };

  const fields = layers.reduce<Field[]>((lower, layer) => addFields(lower, layer, mark?.alternatives), []);
  const parts = new Map(
    [...groupBy(fields, ({ key }) => key)].map(([key, values]) => [key, merge(fieldSchema(type, key), values)]),
  );
  return {
    value: Object.fromEntries([...parts].map(([key, { value }]) => [key, value])),
    origin: last,
    parts,
  };
}

interface Field extends Layer {
  key: string;
}

function addFields(lower: Field[], { value, path, inClass }: Layer, alternatives: string[][] = []): Field[] {
  const own = Object.entries(isTable(value) ? value : {})
    // An empty map stays as the place that findings name, but it chooses no alternative.
    .filter(([key, item]) => !isUnset(item) || (isTable(item) && !alternatives.some((keys) => keys.includes(key))))
    .map(([key, item]) => ({ key, value: item, path: [...path, key], inClass }));
  const chosen = alternatives.filter((keys) => own.some(({ key }) => keys.includes(key)));
  const dropped = chosen.length === 0 ? [] : alternatives.filter((keys) => !chosen.includes(keys)).flat();
  return [...lower.filter(({ key }) => !dropped.includes(key)), ...own];
}

/** A variable keeps the place of the default that it replaces, since a later one may refer to it. */
function mergeByName(layers: Layer[], nameOf: (item: unknown) => unknown): Omit<Merged, "origin"> {
  const byName = layers.flatMap(({ value, path, inClass }) => {
    const items = (Array.isArray(value) ? value : []).map(
      (item: unknown, index): Merged => ({ value: item, origin: { path: [...path, index], inClass } }),
    );
    return [...groupBy(items, (item) => nameOf(item.value))];
  });
  const items = [...new Map(byName).values()].flat();
  return { value: items.map(({ value }) => value), parts: new Map(items.entries()) };
}

/** Where the value at `path` within a merged value was written. */
export function originOf({ origin, parts }: Merged, path: Path): Origin {
  const [step, ...rest] = path;
  const part = step === undefined ? undefined : parts?.get(step);
  return part ? originOf(part, rest) : { path: [...origin.path, ...path], inClass: origin.inClass };
}

/** How many values had to be put together. */
export function partsIn({ parts }: Merged): number {
  return [...(parts?.values() ?? [])].reduce((count, part) => count + 1 + partsIn(part), 0);
}
