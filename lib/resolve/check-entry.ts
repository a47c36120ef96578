import { clusterRoleName } from "../api/names.ts";
import type { Parent } from "../api/parent.ts";
import type { EntrySpec, ManagerSpec } from "../api/spec.ts";
import { drainSeconds } from "../children/manager-pod.ts";
import { rolesFor } from "../children/role-binding.ts";
import { jobPlacementOf } from "../config/runner-config.ts";
import { isTable, type Table } from "../core/json.ts";
import type { Reporter } from "../core/report.ts";
import { mayBuildIn, type Settings } from "../settings/settings.ts";

export interface Shared {
  parent: Parent;
  manager: { spec: ManagerSpec; globals: Table } | undefined;
  settings: Settings;
}

/** Checks an entry against the manager's settings and the service's. */
export function checkEntry(entry: EntrySpec, { parent, manager, settings }: Shared, report: Reporter): void {
  const executor = entry.executor_config ?? {};
  const namespace = executor.namespace || (settings.jobNamespace ?? parent.namespace);
  if (!mayBuildIn(settings, namespace, parent.namespace)) {
    const message = settings.jobNamespace
      ? `a shoot's jobs run in ${settings.jobNamespace}; leave this field out`
      : `Runners of ${parent.namespace} may not run jobs in ${JSON.stringify(namespace)}; ask for it to be added to the chart value settings.buildNamespaces`;
    report.fails(["executor_config", "namespace"], message, "NamespaceNotAllowed");
  }
  if (manager === undefined) return;

  const account = manager.spec.runner_service_account?.name;
  if (
    namespace === parent.namespace &&
    account === (executor.service_account || "default") &&
    executor.automount_service_account_token !== false
  ) {
    const message = `jobs run as the manager's ServiceAccount ${account}, so they can read its tokens; give the jobs or the manager another account`;
    report.warns(["executor_config", "service_account"], message, "JobsShareAccount");
  }
  const drain = drainSeconds(manager.spec);
  if ((entry.authentication.create_options?.maximum_timeout ?? 0) > drain) {
    const message = `is above the drain time of ${drain} s, so replacing the manager can cut a job short; raise runner_drain_seconds`;
    report.warns(["authentication", "create_options", "maximum_timeout"], message, "DrainShorterThanJobs");
  }
  const { concurrent } = manager.globals;
  if ((entry.limit ?? 0) > Number(concurrent)) {
    report.ignored(["limit"], `is above concurrent (${concurrent}), which bounds all jobs; raise that`);
  }
}

/** An existing ServiceAccount is bound only in its own namespace. `extra_config` counts too, so the table is read. */
export function checkBinding(table: Table, { parent, manager }: Shared, report: Reporter): void {
  const account = manager?.spec.runner_service_account?.name;
  const jobs = jobPlacementOf(table);
  if (!account || !jobs || jobs.namespace === parent.namespace) return;
  const roles = rolesFor(jobs).map(clusterRoleName);
  const message = `bind the ServiceAccount ${account} to the ClusterRole ${roles.join(" and ")} in ${jobs.namespace} yourself`;
  report.warns(["executor_config", "namespace"], message, "BindingNeeded");
}

/** A request for jobs holds a worker for as long as GitLab's long polling lasts, and `concurrent` is their number. */
export function checkConcurrent({ concurrent }: Table, entries: number, report: Reporter): void {
  if (Number(concurrent) >= entries) return;
  const message = `${entries} entries take turns asking for jobs with concurrent at ${concurrent}, so jobs wait; raise it to ${entries + 1} or more`;
  report.warns(["concurrent"], message);
}

export function checkSessionServer(
  { spec, globals: { session_server } }: NonNullable<Shared["manager"]>,
  settings: Settings,
  report: Reporter,
): void {
  if (!isTable(session_server) || !session_server.listen_address) return;
  const path = ["global_extra_config", "session_server", "listen_address"];
  if (settings.metricsNamespaces !== undefined)
    report.ignored(path, "the manager's NetworkPolicy closes this port; add a policy of your own that opens it");
  if ((spec.runner_replicas ?? 1) > 1)
    report.warns(path, "a terminal opens only if GitLab reaches the replica that took the job; use one replica");
}
