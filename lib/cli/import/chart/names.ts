export const CHART_NAME = "gitlab-runner";

/** Values that the chart writes to the top of config.toml. */
export const GLOBAL_KEYS = {
  concurrent: "concurrent",
  checkInterval: "check_interval",
  logLevel: "log_level",
  logFormat: "log_format",
  sentryDsn: "sentry_dsn",
  shutdown_timeout: "shutdown_timeout",
  connectionMaxAge: "connection_max_age",
};

/** Values that have the same shape in the spec. */
export const POD_FIELDS = {
  terminationGracePeriodSeconds: "runner_drain_seconds",
  imagePullPolicy: "runner_image_pull_policy",
  imagePullSecrets: "runner_image_pull_secrets",
  podLabels: "runner_pod_labels",
  podAnnotations: "runner_pod_annotations",
  volumes: "runner_volumes",
  volumeMounts: "runner_volume_mounts",
  nodeSelector: "runner_node_selector",
  tolerations: "runner_tolerations",
  affinity: "runner_affinity",
  topologySpreadConstraints: "runner_topology_spread_constraints",
  hostAliases: "runner_host_aliases",
  priorityClassName: "runner_priority_class_name",
};
