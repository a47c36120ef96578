import { childMetadata, childName, managerLabels } from "../api/names.ts";
import type { Parent } from "../api/parent.ts";
import type { Child } from "../protocol/objects.ts";

/** None for a single manager, where a budget would either do nothing or block every node drain. */
export function buildDisruptionBudget(parent: Parent, replicas: number): Child | undefined {
  if (replicas <= 1) return undefined;
  return {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: childMetadata(parent, childName(parent)),
    spec: { maxUnavailable: 1, selector: { matchLabels: managerLabels(parent) } },
  };
}
