import { childName, deploymentName } from "../../api/names.ts";
import { CLASS_KIND, KINDS } from "../../api/spec.ts";
import { uniqueBy } from "../../core/json.ts";
import { classNameOf } from "../../resolve/class.ts";
import { metadataOf } from "../render/manifests.ts";
import { referencesIn } from "../render/related.ts";
import { type Address, classAddress, type Edit, type Item, isParent, keyOf } from "./snapshot.ts";

/** A Runner or MultiRunner that the edit may change. */
export interface Subject extends Address {
  /** Undefined for a new object. */
  before: Item | undefined;
  /** Undefined for a removed one, and the same as `before` for one that only its class or a Secret reaches. */
  after: Item | undefined;
}

export function subjectsOf(edit: Edit, classNamespace: string): Subject[] {
  const { before, input } = edit;
  const written = uniqueBy(input.items.filter(isParent), keyOf).map((item) => subject(item, before.find(item), item));
  const others = before.items.filter((item) => isParent(item) && !input.find(item));
  if (!before.isCluster) return [...written, ...others.map((item) => subject(item, item, undefined))];
  const isReached = (item: Item): boolean =>
    [...classesOf(item), ...sourcesOf(item, edit, classNamespace)].some((address) => input.find(address));
  const reached = others.filter((item) => !metadataOf(item.manifest).deletionTimestamp && isReached(item));
  return [...written, ...reached.map((item) => subject(item, item, item))];
}

function subject({ kind, namespace, name }: Address, before: Item | undefined, after: Item | undefined): Subject {
  return { kind, namespace, name, before, after };
}

export function classesOf({ manifest }: Item): Address[] {
  const name = classNameOf(manifest.value.spec);
  return name === undefined ? [] : [classAddress(name)];
}

/** The Secrets and ConfigMaps that an object or its class names. No effect depends on the class's access token. */
export function sourcesOf(item: Item, { before, input }: Edit, classNamespace: string): Address[] {
  const classes = classesOf(item).flatMap((address) => [before.find(address) ?? [], input.find(address) ?? []].flat());
  return [item, ...classes].flatMap((owner) =>
    referencesIn(owner.manifest.value.spec, [])
      .filter(({ path }) => owner.kind !== CLASS_KIND || path[0] !== "access_token")
      .map(({ kind, name }) => ({ kind, name, namespace: owner.namespace || classNamespace })),
  );
}

/** The children that hold what runs now. The Secret, with config.toml and the record, is first. */
export function childrenOf({ kind: written, namespace, name }: Address): Address[] {
  const kind = KINDS.find((known) => known === written);
  if (kind === undefined) return [];
  return [
    { kind: "Secret", namespace, name: childName({ kind, name }) },
    { kind: "Deployment", namespace, name: deploymentName({ kind, name }) },
  ];
}
