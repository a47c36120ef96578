import type { Owner } from "../api/owner.ts";
import { GROUP } from "../api/spec.ts";
import type { Child, ObservedObject } from "../protocol/objects.ts";
import type { Grant } from "../registration/record.ts";
import { childMetadata, childName, ROLES, type Role } from "./names.ts";

/** The label by which a ServiceAccount asks the Namespace decorator for roles in a build namespace. */
export function buildNamespaceLabel(namespace: string): string {
  return `build.${GROUP}/${namespace}`;
}

export function rolesAskedFor(account: ObservedObject, namespace: string): Role[] {
  const asked = account.metadata.labels?.[buildNamespaceLabel(namespace)]?.split(".") ?? [];
  return ROLES.filter((role) => asked.includes(role));
}

export function buildServiceAccount(
  owner: Owner,
  grants: Grant[],
  annotations: Record<string, string> = {},
): Child | undefined {
  const own = grants.filter(({ ownsAccount }) => ownsAccount);
  if (own.length === 0) return undefined;
  const rolesIn = (namespace: string): string =>
    ROLES.filter((role) => own.some((grant) => grant.namespace === namespace && grant.role === role)).join(".");
  const abroad = own.filter(({ namespace }) => namespace !== owner.namespace);
  const labels = Object.fromEntries(
    abroad.map(({ namespace }) => [buildNamespaceLabel(namespace), rolesIn(namespace)]),
  );
  return {
    apiVersion: "v1",
    kind: "ServiceAccount",
    metadata: {
      ...childMetadata(owner, childName(owner), labels),
      ...(Object.keys(annotations).length > 0 && { annotations }),
    },
  };
}
