import { checkLabels, checkSelection, privilegeFault, TAINT_EFFECTS } from "../api/check-kubernetes.ts";
import type { ExecutorConfig } from "../api/executor/executor.ts";
import { DNS_LABEL } from "../api/parent.ts";
import { choiceFault, type Report } from "../core/report.ts";
import { DURATION_FORM, isGoDuration } from "./duration.ts";

/** Finds what would make the API server refuse every job's pod. */
export function checkJobPod(config: ExecutorConfig, report: Report): void {
  if (config.namespace && !DNS_LABEL.test(config.namespace)) report.fails(["namespace"], "must be a namespace name");
  if (config.cleanup_resources_timeout && !isGoDuration(config.cleanup_resources_timeout)) {
    report.fails(["cleanup_resources_timeout"], `must be ${DURATION_FORM}`);
  }
  for (const check of [checkPlacement, checkLifecycle, checkPrivileges]) check(config, report);
}

function checkPlacement({ node_selector, node_tolerations = {}, affinity = {} }: ExecutorConfig, report: Report): void {
  checkLabels(node_selector, report.within(["node_selector"]));
  for (const [taint, effect] of Object.entries(node_tolerations)) {
    report.fails(["node_tolerations", taint], choiceFault(effect, TAINT_EFFECTS));
  }
  checkSelection(affinity, report.within(["affinity"]));
  for (const kind of ["pod_affinity", "pod_anti_affinity"] as const) {
    const required = affinity[kind]?.required_during_scheduling_ignored_during_execution ?? [];
    const preferred = affinity[kind]?.preferred_during_scheduling_ignored_during_execution ?? [];
    if ([...required, ...preferred.map((one) => one.pod_affinity_term)].some((term) => !term?.topology_key)) {
      report.fails(["affinity", kind], "each term needs a topology_key");
    }
  }
}

function checkLifecycle({ container_lifecycle = {} }: ExecutorConfig, report: Report): void {
  for (const [moment, handler] of Object.entries(container_lifecycle)) {
    const within = report.within(["container_lifecycle", moment]);
    const endpoint = handler.http_get ?? handler.tcp_socket;
    if (Object.keys(handler).length !== 1) within.fails([], "give exactly one of exec, http_get and tcp_socket");
    else if (endpoint && !endpoint.port) within.fails([], "needs a port");
  }
}

function checkPrivileges(config: ExecutorConfig, report: Report): void {
  const pod = config.pod_security_context;
  const faultOf = (own: ExecutorConfig["build_container_security_context"]): string | undefined =>
    privilegeFault({
      privileged: own?.privileged ?? config.privileged,
      mayEscalate: own?.allow_privilege_escalation ?? config.allow_privilege_escalation,
      user: own?.run_as_user ?? pod?.run_as_user,
      nonRoot: own?.run_as_non_root ?? pod?.run_as_non_root,
    });
  // These two are in every job's pod; services only in some.
  for (const key of ["build_container_security_context", "helper_container_security_context"] as const) {
    const fault = faultOf(config[key]);
    if (fault === undefined) continue;
    report.fails(config[key] === undefined ? [] : [key], fault);
    return;
  }
}
