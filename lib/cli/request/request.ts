// What Metacontroller would send to the sync hook for one parent. The customize hook's rules say what belongs in it.
import { z } from "zod";
import { bindingName, childName, deploymentName, ROLES } from "../../api/names.ts";
import { type ParentObject, readParent } from "../../api/parent.ts";
import { API_VERSION, CLASS_KIND } from "../../api/spec.ts";
import { groupBy, uniqueBy } from "../../core/json.ts";
import type { CompositeRequest } from "../../protocol/messages.ts";
import type { ObservedObject } from "../../protocol/objects.ts";
import { classNameOf } from "../../resolve/class.ts";
import { relatedRules } from "../../resolve/related-rules.ts";
import type { Settings } from "../../settings/settings.ts";
import { CHILD_KINDS, pluralOf } from "../objects/kinds.ts";
import { type Address, type Item, type Objects, titleOf } from "../objects/objects.ts";
import { isClassToken, type LookUp, type Reference, referencesIn, type SourceObjects, sourcesWith } from "./keys.ts";

const replicated = z.object({ runner_replicas: z.number().gt(1) });

/** An object that the spec names, or that has the name of a child. */
export interface Related extends Address {
  /** The keys in it that the parent or its class names. An object that only has a child's name has none. */
  references: Reference[];
}

export interface Assembled extends Omit<SourceObjects, "objects"> {
  request: CompositeRequest;
}

/** Where the parts of a request come from. */
export interface Supplier {
  settings: Settings;
  /** The RunnerClass that the parent names. */
  runnerClass: { spec?: unknown } | undefined;
  /** The children, and whatever else a cluster has under their names. */
  stored?: Objects | undefined;
  /** Gives the value of each key that is named. */
  lookUp: LookUp;
}

/** The address of the class that a spec names, if it names one. */
export function classOf(spec: unknown): Address[] {
  const name = classNameOf(spec);
  return name === undefined ? [] : [{ kind: CLASS_KIND, namespace: "", name }];
}

export function classIn(objects: Objects, spec: unknown): Item | undefined {
  return classOf(spec).flatMap((address) => objects.at(address))[0];
}

export function classAsRelated(name: string, spec: unknown): ObservedObject {
  return { apiVersion: API_VERSION, kind: CLASS_KIND, metadata: { name }, spec };
}

/** The related objects other than the class, whose spec is needed to find them. */
export function relatedTo(parent: ParentObject, classSpec: unknown, settings: Settings): Related[] {
  const ofClass = referencesIn(classSpec, settings.classNamespace, classNameOf(parent.spec));
  const references = groupBy([...referencesIn(parent.spec, parent.metadata.namespace), ...ofClass], titleOf);
  const addresses = relatedRules(parent, settings).flatMap((rule): Address[] => {
    const { namespace } = rule;
    const kind = CHILD_KINDS.find((one) => pluralOf(one) === rule.resource);
    // Two rules have no namespace: the class's, and one for RoleBindings in build namespaces, which only status needs.
    if (kind === undefined || namespace === undefined) return [];
    // The hook asks for a class's objects by label, but uses only the named ones. Getting those needs fewer rights.
    const names = "names" in rule ? rule.names : ofClass.filter((one) => one.kind === kind).map(({ name }) => name);
    return names.map((name) => ({ kind, namespace, name }));
  });
  const all = uniqueBy([...addresses, ...otherChildren(parent, settings)], titleOf);
  return all.map((one) => ({ ...one, references: references.get(titleOf(one)) ?? [] }));
}

/** The hook learns only afterwards that one of these names is taken. A command can afford to look. */
function otherChildren(object: ParentObject, { metricsNamespaces }: Settings): Address[] {
  const parent = readParent(object);
  if (parent.deletedAt !== undefined) return [];
  const at = (kind: string, name: string): Address => ({ kind, namespace: parent.namespace, name });
  return [
    at("Deployment", deploymentName(parent)),
    ...ROLES.map((role) => at("RoleBinding", bindingName(parent, role))),
    ...(replicated.safeParse(object.spec).success ? [at("PodDisruptionBudget", childName(parent))] : []),
    ...(metricsNamespaces ? [at("NetworkPolicy", childName(parent))] : []),
  ];
}

/** The same, under the version of the parent's class that is among these objects. */
export function relatedUnder(classes: Objects, parent: ParentObject, settings: Settings): Related[] {
  return relatedTo(parent, classIn(classes, parent.spec)?.manifest.value.spec, settings);
}

/** False for the Secret that holds only a class's access token, which no dry run needs and a team should not read. */
export function isNeededOffline({ references }: Related): boolean {
  return references.length === 0 || !references.every(isClassToken);
}

export function requestFor(parent: ParentObject, { settings, runnerClass, stored, lookUp }: Supplier): Assembled {
  const related = relatedTo(parent, runnerClass?.spec, settings);
  const named = related.flatMap(({ references }) => references);
  const { objects, ...notes } = sourcesWith(named, lookUp);
  const namesakes = related.flatMap((one) => (one.references.length === 0 && stored?.at(one)[0]?.stored) || []);
  const classes = runnerClass ? classOf(parent.spec).map(({ name }) => classAsRelated(name, runnerClass.spec)) : [];
  const children = stored?.childrenOf(parent.metadata) ?? [];
  return { ...notes, request: { parent, children, related: [...classes, ...objects, ...namesakes] } };
}

/** The request as the cluster's objects alone make it. Nothing stands in for what could not be read. */
export function storedRequest(parent: ParentObject, stored: Objects, settings: Settings): CompositeRequest {
  const addresses = [...classOf(parent.spec), ...relatedUnder(stored, parent, settings)];
  const related = addresses.flatMap((address) => stored.at(address)[0]?.stored ?? []);
  return { parent, children: stored.childrenOf(parent.metadata), related };
}

/** What kept the parent's class, or else one of these related objects, from being read. */
export function whyUnread(parent: ParentObject, related: Related[], objects: Objects): string | undefined {
  return [...classOf(parent.spec), ...related].map((address) => objects.gapAt(address)).find(Boolean)?.why;
}
