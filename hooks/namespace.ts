import { buildCrossNamespaceBinding } from "../lib/children/role-binding.ts";
import { buildNamespaceLabel, rolesAskedFor } from "../lib/children/service-account.ts";
import { MINUTE } from "../lib/core/time.ts";
import { type CustomizeReply, type DecoratorReply, type DecoratorRequest, resyncAt } from "../lib/protocol/messages.ts";
import type { ObservedObject } from "../lib/protocol/objects.ts";
import { mayBuildIn } from "../lib/settings/settings.ts";
import type { Context } from "./context.ts";

/** The same for every namespace, allowed or not, so that Metacontroller's cache cannot outlive a change of settings. */
export function namespaceCustomize({ parent }: { parent: ObservedObject }): CustomizeReply {
  const matchExpressions = [{ key: buildNamespaceLabel(parent.metadata.name), operator: "Exists" as const }];
  return { relatedResources: [{ apiVersion: "v1", resource: "serviceaccounts", labelSelector: { matchExpressions } }] };
}

/** Binds the managers of other namespaces that ask to run jobs in this one, where the administrator allows it. */
export function namespaceSync(
  { object, related }: DecoratorRequest,
  { settings }: Pick<Context, "settings">,
): DecoratorReply {
  const buildNamespace = object.metadata.name;
  const accounts = related.filter(({ kind }) => kind === "ServiceAccount");
  const attachments = accounts.flatMap((account) => {
    const { name, namespace } = account.metadata;
    if (namespace === undefined || namespace === buildNamespace || !mayBuildIn(settings, buildNamespace, namespace))
      return [];
    return rolesAskedFor(account, buildNamespace).map((role) =>
      buildCrossNamespaceBinding(buildNamespace, role, { name, namespace }),
    );
  });
  // No event tells Metacontroller that the service has restarted with another list.
  return { attachments, ...(accounts.length > 0 && resyncAt(Math.min(MINUTE, settings.syncPeriod), 0)) };
}
