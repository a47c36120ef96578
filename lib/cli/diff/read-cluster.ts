import pLimit from "p-limit";
import { z } from "zod";
import { DNS_LABEL, DNS_SUBDOMAIN } from "../../api/parent.ts";
import { CLASS_KIND, GROUP } from "../../api/spec.ts";
import { InputError } from "../../core/documents.ts";
import { groupBy, parseJson, uniqueBy } from "../../core/json.ts";
import { isForbidden, type Kubectl, list } from "../kubectl.ts";
import type { Manifest } from "../render/manifests.ts";
import { type Address, type Item, isParent, keyOf, type Snapshot, snapshotOf } from "./snapshot.ts";
import { childrenOf, classesOf, sourcesOf, subjectsOf } from "./subjects.ts";

const PARENTS = `runners.${GROUP},multirunners.${GROUP}`;
const RESOURCES = new Map([
  ["Secret", "secrets"],
  ["ConfigMap", "configmaps"],
  ["Deployment", "deployments.apps"],
  [CLASS_KIND, `runnerclasses.${GROUP}`],
]);
const CALLS_AT_ONCE = 4;

const anyObject = z.looseObject({ kind: z.string(), metadata: z.looseObject({ name: z.string() }) });
/** kubectl prints a list only for several names. */
const oneOrMany = z.union([
  z.object({ items: z.array(anyObject) }).transform(({ items }) => items),
  anyObject.transform((one) => [one]),
]);

interface Answer {
  manifests: Manifest[];
  answered: Address[];
}

export interface ClusterReading {
  before: Snapshot;
  /** What is missing from the comparison as a whole. */
  warnings: string[];
}

/** Reads the objects that the input may change, and all that their children depend on. */
export async function readCluster(
  kubectl: Kubectl,
  input: Snapshot,
  { namespace, classNamespace }: { namespace: string; classNamespace: string },
): Promise<ClusterReading> {
  const { manifests, warnings } = await listParents(kubectl, input, { namespace, classNamespace });
  const parents = [...snapshotOf(manifests, namespace).items, ...input.items.filter(isParent)];
  const classes = await getEach(kubectl, [...parents.flatMap(classesOf), ...input.items.filter(isClass)]);

  const edit = { before: snapshotOf([...manifests, ...classes.manifests], namespace, []), input };
  const needed = subjectsOf(edit, classNamespace).flatMap((subject) => [
    ...childrenOf(subject),
    ...[subject.before, subject.after].flatMap((item) => (item ? sourcesOf(item, edit, classNamespace) : [])),
  ]);
  const rest = await getEach(kubectl, needed);
  const all = [...manifests, ...classes.manifests, ...rest.manifests];
  return { before: snapshotOf(all, namespace, [...classes.answered, ...rest.answered]), warnings };
}

/** The namespace that kubectl would apply an object to if it names none. This reads only the kubeconfig. */
export async function contextNamespace(kubectl: Kubectl): Promise<string> {
  const output = await kubectl(["config", "view", "--minify", "--output=jsonpath={.contexts[0].context.namespace}"]);
  return output.trim() || "default";
}

const isClass = ({ kind }: Item): boolean => kind === CLASS_KIND;

async function listParents(
  kubectl: Kubectl,
  { items }: Snapshot,
  { namespace, classNamespace }: { namespace: string; classNamespace: string },
): Promise<{ manifests: Manifest[]; warnings: string[] }> {
  const listIn = async (scope: string): Promise<Manifest[]> =>
    (await list(kubectl, anyObject, [PARENTS, scope])).map(asManifest);
  const listEach = async (namespaces: string[]): Promise<Manifest[]> =>
    (await pLimit(CALLS_AT_ONCE).map(namespaces, (one) => listIn(`--namespace=${one}`))).flat();
  const namespacesOf = (some: Item[]): string[] =>
    [...new Set(some.map((item) => item.namespace))].filter((one) => DNS_LABEL.test(one));

  const sources = items.filter(({ kind }) => kind !== "Deployment");
  const mayBeClasses = (item: Item): boolean => isClass(item) || (!isParent(item) && item.namespace === classNamespace);
  const written = namespacesOf(sources.filter((item) => !mayBeClasses(item)));
  if (!sources.some(mayBeClasses)) return { manifests: await listEach(written), warnings: [] };

  const everywhere = await unlessForbidden(listIn("--all-namespaces"));
  if (everywhere) return { manifests: everywhere, warnings: [] };
  const nearby = written.length > 0 ? written : [namespace];
  const warning = `you may not list Runners and MultiRunners in all namespaces, so of the objects that a class reaches only those in ${nearby.join(", ")} are shown`;
  return { manifests: await listEach(nearby), warnings: [warning] };
}

/** By name, so that no other Secret is read. What the caller may not read is left unanswered. */
async function getEach(kubectl: Kubectl, addresses: Address[]): Promise<Answer> {
  // kubectl would take another name for a flag or for a kind.
  const valid = uniqueBy(addresses, keyOf).filter(({ name }) => DNS_SUBDOMAIN.test(name));
  const groups = groupBy(valid, ({ kind, namespace }) => `${kind} ${namespace}`);
  const answers = await pLimit(CALLS_AT_ONCE).map(groups.values(), async (group): Promise<Answer> => {
    const [{ kind, namespace }] = group;
    const resource = RESOURCES.get(kind) ?? kind;
    const scope = namespace === "" ? [] : [`--namespace=${namespace}`];
    const args = ["get", resource, ...group.map(({ name }) => name), ...scope, "--ignore-not-found", "--output=json"];
    const output = await unlessForbidden(kubectl(args));
    if (output === undefined) return { manifests: [], answered: [] };
    const objects = output.trim() === "" ? [] : oneOrMany.safeParse(parseJson(output)).data;
    if (objects === undefined) throw new InputError(`kubectl get ${resource} did not print such objects`);
    return { manifests: objects.map(asManifest), answered: group };
  });
  return { manifests: answers.flatMap((one) => one.manifests), answered: answers.flatMap((one) => one.answered) };
}

function unlessForbidden<Value>(call: Promise<Value>): Promise<Value | undefined> {
  return call.catch((error: unknown) => {
    if (isForbidden(error)) return undefined;
    throw error;
  });
}

function asManifest(value: z.output<typeof anyObject>): Manifest {
  const { namespace } = value.metadata;
  const place = typeof namespace === "string" ? `namespace ${namespace}` : "cluster";
  return { value, file: place, locate: () => place, repeatedKeys: [] };
}
