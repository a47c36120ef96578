import { childMetadata, childName, METRICS_PORT, managerLabels } from "../api/names.ts";
import type { Parent } from "../api/parent.ts";
import type { Child } from "../protocol/objects.ts";
import type { Settings } from "../settings/settings.ts";
import { asStored } from "./as-stored.ts";

export function buildNetworkPolicy(parent: Parent, { metricsNamespaces }: Settings): Child | undefined {
  if (metricsNamespaces === undefined) return undefined;
  const from = metricsNamespaces.map((namespaceSelector) => ({ namespaceSelector }));
  return {
    apiVersion: "networking.k8s.io/v1",
    kind: "NetworkPolicy",
    metadata: childMetadata(parent, childName(parent)),
    spec: asStored({
      podSelector: { matchLabels: managerLabels(parent) },
      policyTypes: ["Ingress"],
      // A rule with an empty `from` would admit everyone.
      ingress: from.length === 0 ? [] : [{ from, ports: [{ protocol: "TCP", port: METRICS_PORT }] }],
    }),
  };
}
