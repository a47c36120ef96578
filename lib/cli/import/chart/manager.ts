import { METRICS_PORT } from "../../../api/names.ts";
import type { Path } from "../../../core/json.ts";
import { DEFAULT_SETTINGS } from "../../../settings/settings.ts";
import { at, derived, type Setting, startsWith, under, without } from "../setting.ts";
import { POD_FIELDS } from "./names.ts";
import { UNRESOLVED } from "./template.ts";
import type { ChartValues } from "./values.ts";

const CHART_IMAGE = { registry: "registry.gitlab.com", image: "gitlab-org/gitlab-runner" };
const FS_GROUP = ["runner_pod_security_context", "fsGroup"];
const CHART_FS_GROUP = 65533;
const CHART_METRICS_PORT = "9252";
const SCRAPE_PORT = ["runner_pod_annotations", "prometheus.io/port"];

/** The spec's fields for the manager pod. */
export function managerFields(values: ChartValues): Setting[] {
  const fields = Object.entries(POD_FIELDS).flatMap(([key, field]) => values.moved([key], [field]));
  // Early charts had one securityContext, the pod's.
  const oldGroup = at(fields, "runner_security_context", "fsGroup");
  const group = values.log.override(
    oldGroup ? [{ ...oldGroup, path: FS_GROUP }] : defaultGroup(values),
    under(fields, ...FS_GROUP),
  );
  return [
    ...image(values),
    ...without(fields, [...under(fields, ...FS_GROUP), ...(oldGroup ? [oldGroup] : [])])
      .map((field) => (field.path[0] === "runner_pod_labels" ? values.rendered(field) : field))
      .map((field) => withOurMetricsPort(field, values))
      .map(asReference),
    ...group,
    ...serviceAccount(values),
  ];
}

/** The chart's default matters only for volumes, whose files that group owns. A null turns it off. */
function defaultGroup(values: ChartValues): Setting[] {
  const isOff = values.release.values.some(
    ({ path, value }) => value === null && startsWith(["podSecurityContext", "fsGroup"], path),
  );
  return values.under("volumes").length > 0 && !isOff ? [derived(FS_GROUP, CHART_FS_GROUP)] : [];
}

/** Any other port is that of an injected sidecar. */
function withOurMetricsPort(field: Setting, values: ChartValues): Setting {
  const [given, ours] = [String(field.value), String(METRICS_PORT)];
  const isCharts = [CHART_METRICS_PORT, values.text("metrics", "port")].includes(given);
  if (!startsWith(field.path, SCRAPE_PORT) || !isCharts || given === ours) return field;
  values.log.note("changed", field, `the manager serves metrics on port ${ours}`);
  return { ...field, value: ours };
}

function asReference(field: Setting): Setting {
  const isBareName = field.path[0] === "runner_image_pull_secrets" && field.path.length === 2;
  return isBareName ? { ...field, path: [...field.path, "name"] } : field;
}

function image(values: ChartValues): Setting[] {
  const whole = values.at("image");
  if (whole) return [{ ...values.rendered(whole), path: ["runner_image"] }];
  const parts = ["registry", "image", "tag"].flatMap((key) => values.at("image", key) ?? []);
  const hasNoRegistry = values.all.some(({ path, value }) => `${path}` === "image,registry" && value === "");
  const registry = hasNoRegistry ? [] : [values.text("image", "registry") ?? CHART_IMAGE.registry];
  const repository = [...registry, values.text("image", "image") ?? CHART_IMAGE.image].join("/");
  const given = String(values.rendered(derived([], values.text("image", "tag") ?? UNRESOLVED)).value);
  if (!given.includes(UNRESOLVED)) return [derived(["runner_image"], `${repository}:${given}`, parts)];

  const { defaultRunnerImage } = DEFAULT_SETTINGS;
  if (repository === `${CHART_IMAGE.registry}/${CHART_IMAGE.image}`) {
    return values.log.leaveOut(parts, `the chart's version chose the tag; the default is now ${defaultRunnerImage}`);
  }
  const tag = defaultRunnerImage.slice(defaultRunnerImage.lastIndexOf(":") + 1);
  values.log.note("to do", parts[0], `the chart's version chose the tag; see that this repository has ${tag}`);
  return [derived(["runner_image"], `${repository}:${tag}`, parts)];
}

/** The name of the ServiceAccount that the chart makes, and so deletes; null if it makes none. */
export function chartAccount(values: ChartValues): string | undefined | null {
  const creates = (values.at("serviceAccount", "create") ?? values.at("rbac", "create"))?.value;
  if (!creates) return null;
  return (
    values.text("serviceAccount", "name") ?? values.text("rbac", "generatedServiceAccountName") ?? values.fullName()
  );
}

function serviceAccount(values: ChartValues): Setting[] {
  const { log } = values;
  const target: Path = ["runner_service_account", "annotations"];
  const annotations = log.override(
    values.moved(["rbac", "serviceAccountAnnotations"], target),
    values.moved(["serviceAccount", "annotations"], target),
  );
  const pullSecrets = ["serviceAccount", "rbac"].flatMap((key) => values.under(key, "imagePullSecrets"));
  log.markUsed([...values.under("serviceAccount", "create"), ...values.under("rbac", "create")]);
  if (chartAccount(values) === null) {
    log.leaveOut([...annotations, ...pullSecrets], "the chart reads this only for a ServiceAccount that it makes");
    const name = values.at("serviceAccount", "name") ?? values.at("rbac", "serviceAccountName");
    return name ? [{ ...name, path: ["runner_service_account", "name"] }] : [];
  }
  if (annotations.length > 0) {
    log.note("to do", annotations[0], "the ServiceAccount gets a new name; let any cloud identity trust that too");
  }
  const first = values.under("imagePullSecrets").length;
  return [
    ...annotations.map((annotation) => values.rendered(annotation)),
    ...pullSecrets.map((secret, index) => ({ ...secret, path: ["runner_image_pull_secrets", first + index, "name"] })),
  ];
}
