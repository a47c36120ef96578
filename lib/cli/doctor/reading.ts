// Reads through kubectl that may fail, since doctor goes on with what it can see.
import { z } from "zod";
import { DNS_SUBDOMAIN } from "../../api/parent.ts";
import { InputError } from "../../core/documents.ts";
import { parseJson } from "../../core/json.ts";
import { type ClusterObject, clusterObject, isForbidden, type Kubectl, list } from "../kubectl.ts";

/** Either `why` says what kept it from being read, or `items` is complete. */
export interface Reading<Item = ClusterObject> {
  items: Item[];
  why?: string | undefined;
  cause?: "forbidden" | "unknownKind" | "failed";
}

/** `action` completes "you may not". */
export async function attempt<Item>(action: string, reading: Promise<Item[]>): Promise<Reading<Item>> {
  try {
    return { items: await reading };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    if (isForbidden(error)) return { items: [], why: `you may not ${action}`, cause: "forbidden" };
    const isUnknown = /doesn't have a resource type|could not find the requested resource/.test(error.message);
    return { items: [], why: error.message, cause: isUnknown ? "unknownKind" : "failed" };
  }
}

/** All namespaces if `namespace` is undefined. */
export function scopeOf(namespace: string | undefined): { flag: string; words: string } {
  if (namespace === undefined) return { flag: "--all-namespaces", words: "in all namespaces" };
  return { flag: `--namespace=${namespace}`, words: `in ${namespace}` };
}

const RESOURCES = {
  Secret: "secrets",
  ConfigMap: "configmaps",
  Pod: "pods",
  Event: "events",
  Deployment: "deployments.apps",
  StatefulSet: "statefulsets.apps",
};

export type ListedKind = keyof typeof RESOURCES;
export type ByKind<Kind extends ListedKind> = (kind: Kind) => Reading;

/** Starts kubectl once. One forbidden kind fails the whole call, so only then is each kind read by itself. */
export async function listKinds<Kind extends ListedKind>(
  kubectl: Kubectl,
  kinds: Kind[],
  { namespace, filter }: { namespace: string | undefined; filter: string },
): Promise<ByKind<Kind>> {
  const { flag, words } = scopeOf(namespace);
  const read = (some: Kind[]): Promise<Reading> => {
    const resources = some.map((kind) => RESOURCES[kind]).join();
    return attempt(`list ${resources} ${words}`, list(kubectl, clusterObject, [resources, flag, filter]));
  };
  const together = await read(kinds);
  const isSplit = together.cause === "forbidden" && kinds.length > 1;
  const apart = isSplit ? await Promise.all(kinds.map((kind) => read([kind]))) : [];
  return (kind) =>
    apart[kinds.indexOf(kind)] ?? { ...together, items: together.items.filter((item) => item.kind === kind) };
}

/** For one name kubectl prints the object, for several a list, and nothing if none exists. */
const namedObjects = z.union([
  z.object({ items: z.array(clusterObject) }).transform(({ items }) => items),
  clusterObject.transform((object) => [object]),
]);

/** Those of the named objects that exist. Needs no right to list, and reads no Secret that nothing refers to. */
export async function getNamed(
  kubectl: Kubectl,
  namesByResource: Record<string, string[]>,
  namespace?: string,
): Promise<Reading> {
  const addresses = Object.entries(namesByResource).flatMap(([resource, names]) =>
    [...new Set(names)].filter((name) => DNS_SUBDOMAIN.test(name)).map((name) => `${resource}/${name}`),
  );
  if (addresses.length === 0) return { items: [] };
  const scope = namespace === undefined ? undefined : scopeOf(namespace);
  const parse = (output: string): ClusterObject[] => {
    const objects = output.trim() === "" ? [] : namedObjects.safeParse(parseJson(output)).data;
    if (objects === undefined) throw new InputError("kubectl get did not print Kubernetes objects");
    return objects;
  };
  const args = ["get", ...addresses, ...(scope ? [scope.flag] : []), "--ignore-not-found", "--output=json"];
  const resources = new Set(addresses.map((address) => address.split("/")[0]));
  const action = `get ${[...resources].join(" and ")}${scope ? ` ${scope.words}` : ""}`;
  return attempt(action, kubectl(args).then(parse));
}

/** The items that pass the test and the schema. */
export function narrowed<Item>(
  { items, ...rest }: Reading,
  schema: z.ZodType<Item>,
  keeps: (object: ClusterObject) => boolean,
): Reading<Item> {
  return { ...rest, items: items.filter(keeps).flatMap((object) => schema.safeParse(object).data ?? []) };
}

export function hasLabels({ metadata }: ClusterObject, labels: Record<string, string>): boolean {
  return Object.entries(labels).every(([key, value]) => metadata.labels?.[key] === value);
}

/** Calls `read` once for each key. */
export function once<Key, Value>(read: (key: Key) => Value): (key: Key) => Value {
  const values = new Map<Key, Value>();
  return (key) => {
    const value = values.get(key) ?? read(key);
    values.set(key, value);
    return value;
  };
}
