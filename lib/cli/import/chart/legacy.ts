import { cacheKey } from "../../../config/cache-table.ts";
import { IDLE } from "../import-log.ts";
import { derived, moved, type Setting, stepsBelow, textAt } from "../setting.ts";
import type { ChartValues } from "./values.ts";

const LAST_MINOR_THAT_READS = 52;

const RESOURCES = Object.entries({ builds: "", services: "service_", helpers: "helper_" }).flatMap(([group, prefix]) =>
  ["cpu", "memory"].flatMap((resource) =>
    Object.entries({ Limit: "limit", Requests: "request" }).flatMap(([old, bound]): [string, string][] => {
      const [from, to] = [`${group}.${resource}${old}`, `kubernetes.${prefix}${resource}_${bound}`];
      return [
        [from, to],
        [`${from}OverwriteMaxAllowed`, `${to}_overwrite_max_allowed`],
      ];
    }),
  ),
);

const STORES = ["s3_server_address", "s3_bucket_name", "s3_bucket_location", "gcs_bucket_name"].map(
  (name): [string, string] => {
    const [store, ...words] = name.split("_");
    return [`cache.${store}${cacheKey(words.join("_"))}`, `cache.${store}.${cacheKey(words.join("_"))}`];
  },
);

/** From a value below `runners` to a key of the `[[runners]]` table. */
const KEYS: [string, string][] = [
  ...RESOURCES,
  ...STORES,
  ...Object.entries({
    image: "kubernetes.image",
    privileged: "kubernetes.privileged",
    namespace: "kubernetes.namespace",
    pollTimeout: "kubernetes.poll_timeout",
    imagePullPolicy: "kubernetes.pull_policy",
    imagePullSecrets: "kubernetes.image_pull_secrets",
    serviceAccountName: "kubernetes.service_account",
    nodeSelector: "kubernetes.node_selector",
    podLabels: "kubernetes.pod_labels",
    podAnnotations: "kubernetes.pod_annotations",
    pod_security_context: "kubernetes.pod_security_context",
    "helpers.image": "kubernetes.helper_image",
    cloneUrl: "clone_url",
    outputLimit: "output_limit",
    requestConcurrency: "request_concurrency",
    "cache.cacheType": "cache.Type",
    "cache.cachePath": "cache.Path",
    "cache.cacheShared": "cache.Shared",
    "cache.s3CacheInsecure": "cache.s3.Insecure",
  }),
];

/** The values that early charts had in place of `runners.config`, as keys of the `[[runners]]` table. */
export function legacyTable(values: ChartValues): Setting[] {
  const table = [
    ...KEYS.flatMap(([from, to]) => values.moved(["runners", ...from.split(".")], to.split("."))),
    ...values
      .moved(["runners", "env"], [])
      .filter(({ path }) => path.length === 1)
      .map((one, index) => derived(["environment", index], `${one.path[0]}=${one.value}`, [one])),
    ...stepsBelow(values.all, "runners", "nodeTolerations").map((index) => {
      const item = moved(values.all, ["runners", "nodeTolerations", index], []);
      const taint = [textAt(item, "key"), textAt(item, "value")].filter(Boolean).join("=");
      return derived(["kubernetes", "node_tolerations", taint], textAt(item, "effect") ?? "", item);
    }),
  ];
  // A newer chart ignores them, and reviving a forgotten `privileged: true` would be a bad surprise.
  const minor = values.chartMinor();
  const wereRead = minor === undefined ? !values.at("runners", "config") : minor <= LAST_MINOR_THAT_READS;
  const fact = `charts after 0.${LAST_MINOR_THAT_READS} ignore`;
  const switchedOn = table.filter(({ value }) => value !== false);
  if (!wereRead) {
    values.log.leaveOut(switchedOn, `${fact} this value; if yours reads it, move it to runners.config`);
    return values.log.leaveOut(table, IDLE);
  }
  if (minor === undefined && switchedOn.length > 0) {
    const privileged = switchedOn.find(({ path }) => path[1] === "privileged");
    values.log.note("to do", privileged ?? switchedOn[0], `${fact} this value and its like; they now take effect`);
  }
  return table;
}
