import type { Owner } from "../api/owner.ts";
import type { ManagerSpec } from "../api/spec.ts";
import { jobPlacementOf } from "../config/runner-config.ts";
import { type Table, uniqueBy } from "../json.ts";
import type { Grant } from "../registration/record.ts";
import { mayBuildIn, type Settings } from "../settings/settings.ts";
import { kubernetesTime } from "../time.ts";
import { serviceAccountName } from "./manager-pod.ts";
import type { Role } from "./names.ts";

/** The rights that the manager needs for these `[[runners]]` tables. */
export function neededGrants(owner: Owner, spec: ManagerSpec, tables: Table[]): Grant[] {
  const ownsAccount = !spec.runner_service_account?.name;
  const grant = (namespace: string, role: Role): Grant => ({
    namespace,
    role,
    serviceAccount: serviceAccountName(owner, spec),
    ownsAccount,
  });
  const forJobs = tables
    .flatMap((table) => jobPlacementOf(table) ?? [])
    .filter(({ namespace }) => ownsAccount || namespace === owner.namespace)
    .flatMap(({ namespace, pod_disruption_budget }) => [
      grant(namespace, "executor"),
      ...(pod_disruption_budget ? [grant(namespace, "pdb")] : []),
    ]);
  return [grant(owner.namespace, "executor"), ...forJobs];
}

export interface GrantChange {
  needed: Grant[];
  stored: Grant[];
  home: string;
  settings: Settings;
  now: number;
  drainMilliseconds: number;
  /** The ServiceAccount that every manager pod that is not stopping runs as, if they agree. */
  runningAs: string | undefined;
}

/** A right that an edit drops stays for the jobs that still use it, unless its namespace was withdrawn. */
export function nextGrants({
  needed,
  stored,
  home,
  settings,
  now,
  drainMilliseconds,
  runningAs,
}: GrantChange): Grant[] {
  const account = needed[0]?.serviceAccount;
  // A pod under an earlier account starts to drain only once its successor runs, which may be never.
  const isStillUsed = (grant: Grant): boolean => grant.serviceAccount !== account && runningAs !== account;
  const lingering = stored
    .map((grant) =>
      grant.until || isStillUsed(grant) ? grant : { ...grant, until: kubernetesTime(now + drainMilliseconds) },
    )
    .filter(({ until }) => until === undefined || Date.parse(until) > now);
  return uniqueBy([...needed, ...lingering], (grant) => `${grant.namespace} ${grant.role} ${grant.serviceAccount}`)
    .filter(({ namespace }) => mayBuildIn(settings, namespace, home))
    .map((grant) => ({
      ...grant,
      // Naming our own ServiceAccount as an existing one must not delete it.
      ownsAccount:
        grant.ownsAccount || stored.some((old) => old.ownsAccount && old.serviceAccount === grant.serviceAccount),
    }));
}
