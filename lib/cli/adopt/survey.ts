import { z } from "zod";
import { type ParentObject, parentObject } from "../../api/parent.ts";
import { GROUP } from "../../api/spec.ts";
import { type ClusterObject, clusterObject, isForbidden, type Kubectl, list } from "../kubectl.ts";
import { GO_FINALIZERS, GO_LEASE, GO_MANAGER, isGoBinding, MANAGED_BY, tokenKeysOf } from "./go-operator.ts";

const PARENTS = `runners.${GROUP},multirunners.${GROUP}`;
const CHILD_RESOURCES = [
  ...["secrets", "configmaps", "serviceaccounts", "rolebindings.rbac.authorization.k8s.io"],
  ...["poddisruptionbudgets.policy", "networkpolicies.networking.k8s.io"],
  // Owners come first, so that once a ReplicaSet is seen to be gone, the list has every pod that it created.
  ...["deployments.apps", "replicasets.apps", "pods"],
].join();

export interface Target {
  object: ClusterObject;
  parent: ParentObject;
}

/** One namespace at one moment. */
export interface Snapshot {
  targets: Target[];
  objects: ClusterObject[];
  /** Either operator's, from every namespace. */
  bindings: ClusterObject[];
}

const target = z
  .unknown()
  .transform((raw) => ({ object: raw, parent: raw }))
  .pipe(z.object({ object: clusterObject, parent: parentObject }));

export function listTargets(kubectl: Kubectl, scope: string[]): Promise<Target[]> {
  return list(kubectl, target, [PARENTS, ...scope]);
}

export async function readSnapshot(kubectl: Kubectl, namespace: string): Promise<Snapshot> {
  const scope = `--namespace=${namespace}`;
  const [targets, objects] = await Promise.all([
    listTargets(kubectl, [scope]),
    list(kubectl, clusterObject, [CHILD_RESOURCES, scope]),
  ]);
  // A restore needs no right beyond its namespace.
  const hasGoTraces =
    targets.some(({ parent }) => parent.metadata.finalizers?.some((one) => GO_FINALIZERS.includes(one))) ||
    objects.some((object) => isGoBinding(object) || tokenKeysOf(object).length > 0);
  const selector = `--selector=${MANAGED_BY} in (${GO_MANAGER},gitlab-runner-hooks)`;
  const everywhere = ["rolebindings.rbac.authorization.k8s.io", "--all-namespaces", selector];
  return { targets, objects, bindings: hasGoTraces ? await list(kubectl, clusterObject, everywhere) : [] };
}

/** What the safety checks look at in other namespaces. A kind that the user may not list is passed to `skip`. */
export async function listClusterWide(kubectl: Kubectl, skip: (why: string) => void): Promise<ClusterObject[]> {
  const queries = [
    ["leases.coordination.k8s.io", `--field-selector=metadata.name=${GO_LEASE}`],
    ["deployments.apps"],
    [PARENTS],
  ];
  const lists = queries.map((query) =>
    list(kubectl, clusterObject, [...query, "--all-namespaces"]).catch((error: unknown) => {
      if (!isForbidden(error)) throw error;
      skip(`you may not list ${query[0]} in all namespaces, so the checks that need them are left out`);
      return [];
    }),
  );
  return (await Promise.all(lists)).flat();
}
