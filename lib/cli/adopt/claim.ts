import { childMetadata, OWNER_LABEL } from "../../api/names.ts";
import type { Owner } from "../../api/parent.ts";
import { API_VERSION } from "../../api/spec.ts";
import { keepChild } from "../../children/kept.ts";
import { LAST_APPLIED } from "../../protocol/limits.ts";
import { type Child, controllerUid, isBeingDeleted } from "../../protocol/objects.ts";
import type { ClusterObject } from "./kubectl.ts";

/** `kubectl apply` leaves a copy of a restored object here, tokens included, that nothing would ever update. */
const KUBECTL_COPY = "kubectl.kubernetes.io/last-applied-configuration";

export function isChild(object: ClusterObject, { uid }: Owner): boolean {
  return object.metadata.labels?.[OWNER_LABEL] === uid && (controllerUid(object) ?? uid) === uid;
}

/** The controller of an object, unless that is this owner or an earlier one of the same name. */
export function otherController({ metadata }: ClusterObject, owner: Owner): string | undefined {
  const found = metadata.ownerReferences?.find(({ controller }) => controller);
  const isOther = found !== undefined && (found.kind !== owner.kind || found.name !== owner.name);
  return isOther ? `${found.kind} ${found.name}` : undefined;
}

export function ownedBy(object: ClusterObject, { kind, name, uid }: Owner): ClusterObject {
  const others = (object.metadata.ownerReferences ?? []).filter(({ controller }) => !controller);
  const reference = { apiVersion: API_VERSION, kind, name, uid, controller: true, blockOwnerDeletion: true };
  return { ...object, metadata: { ...object.metadata, ownerReferences: [...others, reference] } };
}

/**
 * The object as a child that Metacontroller last applied as `applied`. Metacontroller later removes only what
 * `applied` has, so whatever else the object holds stays for as long as the old pod needs it.
 */
export function claimed(object: ClusterObject, owner: Owner, applied: Child): ClusterObject {
  const { metadata } = ownedBy(object, owner);
  const { [KUBECTL_COPY]: _copy, ...annotations } = metadata.annotations ?? {};
  return {
    ...object,
    metadata: {
      ...metadata,
      labels: { ...metadata.labels, ...applied.metadata.labels },
      annotations: { ...annotations, [LAST_APPLIED]: JSON.stringify(applied) },
    },
  };
}

/** The children of an earlier object of this kind and name, as this one's. */
export function reclaimedChildren(objects: ClusterObject[], owner: Owner): ClusterObject[] {
  const { labels: ours = {} } = childMetadata(owner, owner.name);
  const { [OWNER_LABEL]: _uid, ...lasting } = ours;
  return objects
    .filter(({ kind }) => !["Secret", "ReplicaSet", "Pod"].includes(kind))
    .filter(({ metadata }) => Object.entries(lasting).every(([key, value]) => metadata.labels?.[key] === value))
    .filter((object) => !isChild(object, owner) && !isBeingDeleted(object) && !otherController(object, owner))
    .map((object) => {
      const { apiVersion, kind, metadata } = object;
      const bare: Child = { apiVersion, kind, metadata: childMetadata(owner, metadata.name) };
      const applied = metadata.annotations?.[LAST_APPLIED] ? keepChild(object) : bare;
      const labels = { ...applied.metadata.labels, ...ours };
      return claimed(object, owner, {
        ...applied,
        metadata: { ...applied.metadata, namespace: owner.namespace, labels },
      });
    });
}
