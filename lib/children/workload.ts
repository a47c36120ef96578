import type { Parent } from "../api/parent.ts";
import type { ManagerSpec } from "../api/spec.ts";
import type { Child } from "../protocol/objects.ts";
import type { Settings } from "../settings/settings.ts";
import { buildDeployment } from "./deployment.ts";
import { buildDisruptionBudget } from "./disruption-budget.ts";
import { buildNetworkPolicy } from "./network-policy.ts";

/** The children that follow from the spec alone, whatever is stored and whatever GitLab says. */
export function buildWorkload(parent: Parent, spec: ManagerSpec, settings: Settings): Child[] {
  return [
    buildDeployment(parent, spec, settings),
    buildDisruptionBudget(parent, spec.runner_replicas),
    buildNetworkPolicy(parent, settings),
  ].filter((child) => child !== undefined);
}
