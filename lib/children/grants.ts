import type { Role } from "../api/names.ts";
import type { Parent } from "../api/parent.ts";
import type { Grant } from "../api/record.ts";
import type { ManagerSpec } from "../api/spec.ts";
import { jobPlacementOf } from "../config/runner-config.ts";
import { type Table, uniqueBy } from "../core/json.ts";
import { kubernetesTime } from "../core/time.ts";
import { mayBuildIn, type Settings } from "../settings/settings.ts";
import { serviceAccountName } from "./manager-pod.ts";

/** The rights that the manager needs for these `[[runners]]` tables. It needs none where it runs no jobs. */
export function neededGrants(parent: Parent, spec: ManagerSpec, tables: Table[]): Grant[] {
  const ownsAccount = !spec.runner_service_account?.name;
  const grant = (namespace: string, role: Role): Grant => ({
    namespace,
    role,
    serviceAccount: serviceAccountName(parent, spec),
    ownsAccount,
  });
  return tables
    .flatMap((table) => jobPlacementOf(table) ?? [])
    .filter(({ namespace }) => ownsAccount || namespace === parent.namespace)
    .flatMap(({ namespace, pod_disruption_budget }) => [
      grant(namespace, "executor"),
      ...(pod_disruption_budget ? [grant(namespace, "pdb")] : []),
    ]);
}

export interface GrantChange {
  needed: Grant[];
  stored: Grant[];
  /** The grants that the observed RoleBindings and ServiceAccount give, whether or not the record lists them. */
  shown: Grant[];
  home: string;
  /** The ServiceAccount that the spec asks for. */
  account: string;
  settings: Settings;
  now: number;
  drainMilliseconds: number;
  /** The ServiceAccount that every manager pod that is not stopping runs as, if they agree. */
  runningAs: string | undefined;
}

const keyOf = ({ namespace, role, serviceAccount }: Grant): string => `${namespace} ${role} ${serviceAccount}`;

export function isInForce({ until }: Grant, now: number): boolean {
  return until === undefined || Date.parse(until) > now;
}

/** A role that an edit drops is kept for the drain time, for running jobs, unless its namespace is now forbidden. */
export function nextGrants(change: GrantChange): Grant[] {
  const { needed, stored, shown, home, account, settings, now, drainMilliseconds, runningAs } = change;
  // A pod under an earlier account starts to drain only once its successor runs, which may be never.
  const isStillUsed = (grant: Grant): boolean => grant.serviceAccount !== account && runningAs !== account;
  const earlier = uniqueBy([...stored, ...shown], keyOf);
  const retained = earlier
    .map((grant) =>
      grant.until || isStillUsed(grant) ? grant : { ...grant, until: kubernetesTime(now + drainMilliseconds) },
    )
    // Keep an expired grant until the children no longer give it, or the next sync would read it back from them.
    .filter((grant) => isInForce(grant, now) || shown.some((one) => keyOf(one) === keyOf(grant)));
  return uniqueBy([...needed, ...retained], keyOf)
    .filter(({ namespace }) => mayBuildIn(settings, namespace, home))
    .map((grant) => ({
      ...grant,
      // Naming our own ServiceAccount as an existing one must not delete it.
      ownsAccount:
        grant.ownsAccount || earlier.some((old) => old.ownsAccount && old.serviceAccount === grant.serviceAccount),
    }));
}
