import { z } from "zod";
import { bindingName, childName, ROLES, type Role } from "../api/names.ts";
import type { Parent } from "../api/parent.ts";
import type { Grant } from "../api/record.ts";
import { findObject, type ObservedObject } from "../protocol/objects.ts";
import { keepChild } from "./kept.ts";
import { buildNamespaceLabel, rolesAskedFor } from "./service-account.ts";

const binding = z.object({ subjects: z.array(z.object({ name: z.string() })) });

/** The children that carry grants. */
export interface Rights {
  account: ObservedObject | undefined;
  bindings: [Role, ObservedObject | undefined][];
}

export function rightsAmong(parent: Parent, children: ObservedObject[]): Rights {
  return {
    account: findObject(children, "ServiceAccount", childName(parent)),
    bindings: ROLES.map((role) => [role, findObject(children, "RoleBinding", bindingName(parent, role))]),
  };
}

/** The grants that we last applied to the children, which a stale or lost record may lack. */
export function grantsShownBy(parent: Parent, { account, bindings }: Rights): Grant[] {
  const atHome = bindings.flatMap(([role, observed]) => {
    const subjects = (observed && binding.safeParse(keepChild(observed)).data?.subjects) ?? [];
    return subjects.map(({ name }) => ({
      namespace: parent.namespace,
      role,
      serviceAccount: name,
      ownsAccount: name === account?.metadata.name,
    }));
  });
  return account === undefined ? atHome : [...atHome, ...grantsAbroad(keepChild(account))];
}

function grantsAbroad(account: ObservedObject): Grant[] {
  const prefix = buildNamespaceLabel("");
  return Object.keys(account.metadata.labels ?? {})
    .filter((label) => label.startsWith(prefix))
    .map((label) => label.slice(prefix.length))
    .flatMap((namespace) =>
      rolesAskedFor(account, namespace).map((role) => ({
        namespace,
        role,
        serviceAccount: account.metadata.name,
        ownsAccount: true,
      })),
    );
}
