// Applies a class's suspension and `max_concurrent` to the children, whether they are newly built or kept as stored.
// So an object with an error cannot hold its class off.
import { z } from "zod";
import { ADMISSION_ANNOTATION, SPEC_HASH_ANNOTATION, SUSPENDED_ANNOTATION } from "../api/names.ts";
import { specHash } from "../children/deployment.ts";
import type { Warning } from "../core/finding.ts";
import type { Table } from "../core/json.ts";
import type { Child } from "../protocol/objects.ts";
import type { ClassLimits } from "../resolve/class-limits.ts";

const count = z.coerce.number().int().min(0);
const withReplicas = z.object({ spec: z.looseObject({ replicas: z.int() }) });

/** The replicas that a Deployment would have if this class did not suspend it. */
export function askedReplicas(deployment: Child | undefined, limits: ClassLimits | undefined): number {
  if (deployment === undefined) return 1;
  const [className, asked] = deployment.metadata.annotations?.[SUSPENDED_ANNOTATION]?.split(" ") ?? [];
  // Only the class that took them gives them back. Otherwise naming any other class would end a suspension.
  const before = limits && className === limits.className ? count.safeParse(asked).data : undefined;
  return before ?? withReplicas.safeParse(deployment).data?.spec.replicas ?? 1;
}

/** `globals` is the top level of config.toml. A suspension leaves it alone, so that lifting one needs no reload. */
export function withLimitedConcurrent(
  globals: Table,
  replicas: number,
  limits: ClassLimits | undefined,
): { globals: Table; warnings: Warning[] } {
  const asked = Number(globals.concurrent);
  if (limits === undefined || !(asked * Math.max(1, replicas) > limits.maxConcurrent)) return { globals, warnings: [] };
  const { className, maxConcurrent } = limits;
  const managers = Math.min(Math.max(1, replicas), maxConcurrent);
  const concurrent = Math.min(asked, Math.floor(maxConcurrent / managers));
  const lowered = [
    concurrent < asked && `concurrent is lowered from ${asked} to ${concurrent}`,
    managers < replicas && `runner_replicas is lowered from ${replicas} to ${managers}`,
  ];
  const message = `${lowered.filter(Boolean).join(" and ")}, since RunnerClass ${className} allows ${maxConcurrent} jobs at once for all of an object's replicas; ask for a higher max_concurrent`;
  return { globals: { ...globals, concurrent }, warnings: [{ reason: "ConcurrentLowered", message }] };
}

export function withLimitedReplicas(children: Child[], limits: ClassLimits | undefined): Child[] {
  if (limits === undefined) return children;
  return children.map((child) => (child.kind === "Deployment" ? limitedDeployment(child, limits) : child));
}

/** Whether the class gives a Deployment another number of replicas than it has. */
export function isRescaled(deployment: Child | undefined, limits: ClassLimits | undefined): boolean {
  return deployment !== undefined && limits !== undefined && limitedDeployment(deployment, limits) !== deployment;
}

/** What the ceiling takes is not remembered. Otherwise withdrawing the grant, which has the ceiling, would return it. */
function limitedDeployment(deployment: Child, limits: ClassLimits): Child {
  const allowed = Math.min(askedReplicas(deployment, limits), limits.maxConcurrent);
  const replicas = limits.isSuspended ? 0 : allowed;
  const before = withReplicas.safeParse(deployment).data?.spec;
  if (before === undefined || before.replicas === replicas) return deployment;
  const spec = { ...before, replicas };
  // The admission note would pass this Deployment off as the one that was built, with its replicas.
  const isStale = (key: string): boolean => key === SUSPENDED_ANNOTATION || key === ADMISSION_ANNOTATION;
  const annotations = {
    ...Object.fromEntries(Object.entries(deployment.metadata.annotations ?? {}).filter(([key]) => !isStale(key))),
    [SPEC_HASH_ANNOTATION]: specHash(spec),
    // A stalled object's spec cannot be trusted for the number to go back to.
    ...(replicas < allowed && { [SUSPENDED_ANNOTATION]: `${limits.className} ${allowed}` }),
  };
  return { ...deployment, metadata: { ...deployment.metadata, annotations }, spec };
}
