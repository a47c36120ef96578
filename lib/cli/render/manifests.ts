import { InputError, readEachDocument, readText, type SourceDocument } from "../../core/documents.ts";
import { groupBy, isTable, type Path, type Table } from "../../core/json.ts";

/** One Kubernetes object of any kind, and where it was written. */
export interface Manifest extends SourceDocument {
  value: Table;
  file: string;
}

export interface Input {
  manifests: Manifest[];
  /** The files and documents that could not be read. */
  faults: InputError[];
}

export async function readInput(files: string[]): Promise<Input> {
  const byFile: (Manifest | InputError)[][] = [];
  for (const file of new Set(files)) byFile.push(await readFile(file));
  const read = byFile.flat();
  return {
    manifests: read.flatMap((item) => (item instanceof InputError ? [] : [item])),
    faults: read.filter((item) => item instanceof InputError),
  };
}

async function readFile(file: string): Promise<(Manifest | InputError)[]> {
  try {
    return readEachDocument(await readText(file), file).flatMap<Manifest | InputError>((document) =>
      document instanceof InputError ? document : manifestsIn(document, file),
    );
  } catch (error) {
    if (error instanceof InputError) return [error];
    throw error;
  }
}

function manifestsIn({ value, locate, repeatedKeys }: SourceDocument, file: string): Manifest[] {
  const repeatedIn = groupBy(repeatedKeys, ([step]) => step);
  const inside = (step: string | number, item: unknown): Manifest[] =>
    manifestsIn(
      {
        value: item,
        locate: (path) => locate([step, ...path]),
        repeatedKeys: (repeatedIn.get(step) ?? []).map((path) => path.slice(1)),
      },
      file,
    );
  if (Array.isArray(value)) return value.flatMap((item, index) => inside(index, item));
  if (!isTable(value)) return [];
  return String(value.kind).endsWith("List") ? inside("items", value.items) : [{ value, locate, repeatedKeys, file }];
}

export function metadataOf({ value }: Manifest): Table {
  return isTable(value.metadata) ? value.metadata : {};
}

/** A repository may define one object once per cluster; the one in the same file is the likeliest. */
export function nearestFirst<Item extends { file: string }>(items: Item[], { file }: Manifest): Item[] {
  return items.toSorted((a, b) => Number(b.file === file) - Number(a.file === file));
}

/** A part of a manifest, as a manifest of its own. */
export function partOf({ locate, repeatedKeys, file }: Manifest, base: Path, value: Table): Manifest {
  const inside = repeatedKeys.filter(
    (path) => path.length > base.length && base.every((step, at) => path[at] === step),
  );
  return {
    value,
    file,
    locate: (path) => locate([...base, ...path]),
    repeatedKeys: inside.map((path) => path.slice(base.length)),
  };
}
