import { CLASS_KIND } from "../../api/spec.ts";
import { groupBy, isTable } from "../../core/json.ts";
import { isMeantForUs, namespaceOf } from "../render/envelope.ts";
import { type Manifest, metadataOf } from "../render/manifests.ts";

const OTHER_KINDS = ["v1 Secret", "v1 ConfigMap", "apps/v1 Deployment"];

export interface Address {
  kind: string;
  /** Empty for a RunnerClass. */
  namespace: string;
  name: string;
}

export interface Item extends Address {
  manifest: Manifest;
}

/** The objects that matter on one side of the comparison. */
export interface Snapshot {
  items: Item[];
  find: (address: Address) => Item | undefined;
  /** Whether an object that is not found does not exist. Only the cluster can tell, and only of what may be read. */
  knows: (address: Address) => boolean;
  isCluster: boolean;
}

/** What is there, and what is to be applied. */
export interface Edit {
  before: Snapshot;
  input: Snapshot;
}

export function keyOf({ kind, namespace, name }: Address): string {
  return `${kind} ${namespace && `${namespace}/`}${name}`;
}

export function classAddress(name: string): Address {
  return { kind: CLASS_KIND, namespace: "", name };
}

/** A misspelt kind counts, so that it is reported. */
export function isParent({ kind, manifest }: Item): boolean {
  return kind !== CLASS_KIND && isMeantForUs(manifest);
}

export function isRelevant(manifest: Manifest): boolean {
  return isMeantForUs(manifest) || OTHER_KINDS.includes(`${manifest.value.apiVersion} ${manifest.value.kind}`);
}

/** `answered` is what the cluster was asked for and told; without it the snapshot is one of files. */
export function snapshotOf(manifests: Manifest[], namespace: string, answered?: Address[]): Snapshot {
  const items = manifests.filter(isRelevant).map((manifest): Item => {
    const kind = String(manifest.value.kind);
    const home = kind === CLASS_KIND ? "" : String(namespaceOf(manifest, namespace));
    return { kind, namespace: home, name: String(metadataOf(manifest).name), manifest };
  });
  const byKey = groupBy(items, keyOf);
  const known = new Set(answered?.map(keyOf));
  return {
    items,
    find: (address) => byKey.get(keyOf(address))?.[0],
    knows: (address) => known.has(keyOf(address)),
    isCluster: answered !== undefined,
  };
}

/** As the API server hands a spec to the hook: with sorted keys, which decide the order in config.toml, and no nulls. */
export function storedSpec({ manifest }: Item): unknown {
  const stored = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(stored);
    if (!isTable(value)) return value;
    const keys = Object.keys(value).filter((key) => value[key] !== null);
    return Object.fromEntries(keys.sort().map((key) => [key, stored(value[key])]));
  };
  return stored(manifest.value.spec);
}
