// What the customize hooks ask Metacontroller for. The commands assemble their requests by the same rules.
import { classLabel } from "../api/class.ts";
import { childName } from "../api/names.ts";
import { type ParentObject, readParent } from "../api/parent.ts";
import { API_VERSION } from "../api/spec.ts";
import type { RelatedRule } from "../protocol/messages.ts";
import type { Settings } from "../settings/settings.ts";
import { buildBindingRules, WITNESS_ACCOUNT } from "./build-bindings.ts";
import { classNameOf } from "./class.ts";
import { referencesOf } from "./references.ts";

/**
 * Asks for the objects that the spec names. It also asks for the Secret, ConfigMap and ServiceAccount with a child's
 * name, since the manager would use one that is not ours. Add no kind lightly: Metacontroller matches every event of a
 * kind, from the whole cluster, against every rule of every object.
 * Metacontroller caches the answer by generation, so it must depend on nothing but the spec and deletion.
 */
export function relatedRules(object: ParentObject, settings: Settings): RelatedRule[] {
  const parent = readParent(object);
  const { namespace } = parent;
  const name = childName(parent);
  const byName = (resource: string, names: string[]): RelatedRule => ({
    apiVersion: "v1",
    resource,
    namespace,
    names: [...new Set(names)],
  });
  const references = referencesOf(object.spec);
  const rules = [
    byName("secrets", [name, ...references.Secret]),
    byName("configmaps", [name, ...references.ConfigMap]),
  ];
  const className = classNameOf(object.spec);
  if (className !== undefined)
    rules.push(
      { apiVersion: API_VERSION, resource: "runnerclasses", names: [className] },
      ...classSourceRules(className, settings),
    );
  if (parent.deletedAt !== undefined) return rules;
  const inBuildNamespaces = buildBindingRules(parent, object.spec, settings);
  const accounts = inBuildNamespaces.length > 0 ? [name, WITNESS_ACCOUNT] : [name];
  return [...rules, ...inBuildNamespaces, byName("serviceaccounts", accounts)];
}

/** By label, since the customize hook of a Runner cannot see which names its class refers to. */
export function classSourceRules(name: string, { classNamespace: namespace }: Settings): RelatedRule[] {
  const labelSelector = { matchExpressions: [{ key: classLabel(name), operator: "Exists" as const }] };
  return ["secrets", "configmaps"].map((resource) => ({ apiVersion: "v1", resource, namespace, labelSelector }));
}
