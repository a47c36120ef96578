import { isIP } from "node:net";
import { MOUNT_PROPAGATIONS } from "../api/check-kubernetes.ts";
import type { ExecutorConfig } from "../api/executor/executor.ts";
import { RESOURCE_STEMS, resourceFields } from "../api/executor/resources.ts";
import { DNS_LABEL, DNS_SUBDOMAIN } from "../api/parent.ts";
import { exceeds, parseQuantity, QUANTITY_FORM } from "../api/quantity.ts";
import { InputError, LimitError, readDocuments } from "../core/documents.ts";
import { isTable, type Table } from "../core/json.ts";
import { choiceFault, type Report } from "../core/report.ts";
import { isRe2 } from "./check-extra.ts";
import { checkJobPod } from "./check-job-pod.ts";

const PULL_POLICIES = ["always", "if-not-present", "never"];
const DNS_POLICIES = ["none", "default", "cluster-first", "cluster-first-with-host-net"];
/** By how many times its own length a patch may grow through its aliases. */
const MOST_PATCH_GROWTH = 10;
const PATCH_TYPES = ["strategic", "merge", "json"];

/** Finds settings that gitlab-runner loads without complaint, but then ignores or fails jobs on. */
export function checkExecutor(config: ExecutorConfig, report: Report): void {
  const checks = [checkQuantities, checkPatterns, checkImages, checkNetwork, checkVolumes, checkPatches, checkJobPod];
  for (const check of [...checks, checkIgnored]) check(config, report);
}

export function checkEnvironment(environment: string[] | undefined, report: Report): void {
  for (const [index, variable] of (environment ?? []).entries()) {
    if (!/^[^=]+=/.test(variable)) report.ignored(["environment", index], "is dropped; write it as KEY=value");
  }
}

function checkQuantities(config: Table, report: Report): void {
  for (const [key, value] of Object.entries(config)) {
    if (!Object.hasOwn(resourceFields, key) || !value) continue;
    if ((parseQuantity(String(value))?.nanos ?? -1n) < 0n) report.fails([key], QUANTITY_FORM);
  }
  for (const stem of RESOURCE_STEMS) {
    if (exceeds(config[`${stem}_request`], config[`${stem}_limit`])) {
      report.fails([`${stem}_request`], `must not be above ${stem}_limit`);
    }
  }
}

function checkPatterns(config: Table, report: Report): void {
  for (const [key, value] of Object.entries(config)) {
    if (!key.endsWith("_overwrite_allowed") || typeof value !== "string") continue;
    if (!isRe2(value)) report.fails([key], "must be an RE2 regular expression, such as .* to allow anything");
  }
}

function checkImages(
  { pull_policy = [], allowed_pull_policies = [], services = [] }: ExecutorConfig,
  report: Report,
): void {
  for (const [key, policies] of Object.entries({ pull_policy, allowed_pull_policies })) {
    for (const [index, policy] of policies.entries()) report.fails([key, index], choiceFault(policy, PULL_POLICIES));
  }
  if (allowed_pull_policies.length > 0 && !pull_policy.some((policy) => allowed_pull_policies.includes(policy))) {
    report.fails(["allowed_pull_policies"], "needs a pull_policy that it allows, or jobs that name no policy fail");
  }
  for (const [index, service] of services.entries()) {
    const within = report.within(["services", index]);
    if (!service.name) within.ignored([], "is skipped; give its image as name");
    if (service.alias?.split(/[\s,]+/).some((alias) => alias !== "" && !DNS_SUBDOMAIN.test(alias))) {
      within.fails(["alias"], "must be host names of lower-case letters, digits, - and .");
    }
    checkEnvironment(service.environment, within);
  }
}

function checkNetwork(config: ExecutorConfig, report: Report): void {
  report.ignored(["dns_policy"], choiceFault(config.dns_policy, DNS_POLICIES));
  if (config.dns_policy === "none" && !config.dns_config?.nameservers?.length) {
    report.fails(["dns_policy"], "none needs dns_config.nameservers");
  }
  for (const [index, address] of (config.dns_config?.nameservers ?? []).entries()) {
    if (isIP(address) === 0) report.fails(["dns_config", "nameservers", index], "must be an IP address");
  }
  for (const [index, { ip }] of (config.host_aliases ?? []).entries()) {
    if (isIP(ip ?? "") === 0) report.fails(["host_aliases", index, "ip"], "must be an IP address");
  }
  if (config.cert_file && !(config.key_file && config.ca_file))
    report.fails(["cert_file"], "needs key_file and ca_file");
}

function checkVolumes({ volumes = {} }: ExecutorConfig, report: Report): void {
  const names = new Set<string>();
  const mountPaths = new Set<string | undefined>();
  for (const [type, list] of Object.entries(volumes)) {
    for (const [index, volume] of list.entries()) {
      const within = report.within(["volumes", type, index]);
      const name = volume.name ?? "";
      // A claim may be mounted twice, and job variables are expanded in its name.
      const isClaim = type === "pvc";
      if (!DNS_LABEL.test(name) && !(isClaim && name.includes("$"))) {
        within.fails(["name"], "must be at most 63 lower-case letters, digits and -");
      } else if (names.has(name) && !isClaim) within.fails(["name"], "is the name of another volume too");
      names.add(name);
      if (!volume.mount_path) within.fails(["mount_path"], "is required");
      else if (mountPaths.has(volume.mount_path))
        within.fails(["mount_path"], "is where another volume is mounted too");
      mountPaths.add(volume.mount_path);
      if ("mount_propagation" in volume) {
        within.fails(["mount_propagation"], choiceFault(volume.mount_propagation, MOUNT_PROPAGATIONS));
      }
      if ("size_limit" in volume && volume.size_limit && !parseQuantity(volume.size_limit)) {
        within.ignored(["size_limit"], QUANTITY_FORM);
      }
    }
  }
  for (const [index, { driver }] of (volumes.csi ?? []).entries()) {
    if (!driver) report.fails(["volumes", "csi", index, "driver"], "is required");
  }
}

function checkPatches({ pod_spec = [] }: ExecutorConfig, report: Report): void {
  for (const [index, { patch, patch_path, patch_type }] of pod_spec.entries()) {
    const within = report.within(["pod_spec", index]);
    within.fails(["patch_type"], choiceFault(patch_type, PATCH_TYPES));
    if (patch && patch_path) within.fails([], "give patch or patch_path, not both");
    if (!patch) continue;
    const parsed = readPatch(patch);
    if (parsed instanceof LimitError) within.fails(["patch"], parsed.excess);
    else if (patch_type === "json" ? !Array.isArray(parsed) && !isTable(parsed) : !isTable(parsed)) {
      within.fails(
        ["patch"],
        `must be YAML or JSON: ${patch_type === "json" ? "a list of operations" : "part of a PodSpec"}`,
      );
    }
  }
}

function readPatch(patch: string): unknown {
  try {
    return readDocuments(patch, "patch", MOST_PATCH_GROWTH * patch.length)[0]?.value;
  } catch (error) {
    if (error instanceof LimitError) return error;
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

function checkIgnored(config: ExecutorConfig, report: Report): void {
  if (config.terminationGracePeriodSeconds !== undefined) {
    report.ignored(
      ["terminationGracePeriodSeconds"],
      "gitlab-runner dropped this key in 17.0; use pod_termination_grace_period_seconds and cleanup_grace_period_seconds",
    );
  }
  if (config.use_service_account_image_pull_secrets && config.image_pull_secrets?.length) {
    report.ignored(["image_pull_secrets"], "is discarded because use_service_account_image_pull_secrets is true");
  }
  for (const key of ["allowed_users", "allowed_groups"] as const) {
    for (const [index, id] of (config[key] ?? []).entries()) {
      if (!/^\d+$/.test(id)) report.ignored([key, index], "is skipped; give a numeric id");
    }
  }
  for (const label of Object.keys(config.pod_labels ?? {})) {
    if (/(^|\.)runner\.gitlab\.com(\/|$)/i.test(label)) {
      report.ignored(["pod_labels", label], "is dropped; gitlab-runner keeps runner.gitlab.com for itself");
    }
  }
  for (const container of ["init_permissions", "build", "helper", "service"] as const) {
    const key = `${container}_container_security_context` as const;
    report.ignored([key, "proc_mount"], choiceFault(config[key]?.proc_mount, ["Default", "Unmasked"]));
  }
}
