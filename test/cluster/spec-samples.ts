import { managed } from "../helpers/cluster/scenario-objects.ts";

const inline = { value: "text" };
const named = { name: "some" };
const { access_token, create_options } = managed().authentication;
const authentication = (value) => ({ entry: { authentication: value } });
const executor = (executor_config) => ({ entry: { executor_config } });
const cache = (type, store) => ({ entry: { cache: { type, ...(store && { [type]: store }) } } });
const options = (given) => authentication({ access_token, create_options: given });

/** Each breaks one rule, whatever the defaults. `entry` holds fields of one runner, `shared` those of the manager. */
export const BROKEN_RULES = [
  {
    message: "give either token, or access_token with create_options, not both",
    ...authentication({ token: inline, access_token, create_options }),
  },
  { message: "give exactly one of value", ...authentication({ token: { value: "" } }) },
  { message: "give exactly one of value", ...authentication({ token: { ...inline, secret_key_ref: named } }) },
  ...["group", "project"].flatMap((scope) => [
    {
      message: `${scope}_path needs runner_type ${scope}_type`,
      ...options({ runner_type: "instance_type", [`${scope}_path`]: "a/b" }),
    },
    {
      message: "give a path or an id, not both",
      ...options({ runner_type: `${scope}_type`, [`${scope}_path`]: "a/b", [`${scope}_id`]: 7 }),
    },
  ]),
  { message: "namespace_per_job is refused", ...executor({ namespace_per_job: true }) },
  { message: "namespace_overwrite_allowed is refused", ...executor({ namespace_overwrite_allowed: ".*" }) },
  {
    message: "type Localhost needs localhost_profile",
    ...executor({ pod_security_context: { seccomp_profile: { type: "Localhost", localhost_profile: "" } } }),
  },
  { message: "give at most one of value", shared: { caCertificate: { secretKeyRef: named, configMapKeyRef: named } } },
  { message: "give name or annotations", shared: { runner_service_account: { ...named, annotations: { a: "b" } } } },
  {
    message: "type Localhost needs localhostProfile",
    shared: { runner_security_context: { appArmorProfile: { type: "Localhost" } } },
  },
];

const missing = (at, field) => ({ at, message: `${field} is required`, field: [at, field].filter(Boolean).join(".") });

/** Each lacks something that defaults may supply, in the object `at`. `field` is set where a required one is missing. */
export const PARTIAL_SPECS = [
  { ...missing("", "authentication"), ...authentication(undefined) },
  { at: "authentication", message: "give either token, or access_token with create_options", ...authentication({}) },
  ...[{ create_options }, { token: inline, access_token }].map((given) => ({
    at: "authentication",
    message: "access_token and create_options go together, unless a class has the access token",
    ...authentication(given),
  })),
  { ...missing("authentication.create_options", "runner_type"), ...options({ tag_list: ["linux"] }) },
  ...["group", "project"].map((scope) => ({
    at: "authentication.create_options",
    message: `runner_type ${scope}_type needs ${scope}_id or ${scope}_path`,
    ...options({ runner_type: `${scope}_type` }),
  })),
  { ...missing("cache", "type"), entry: { cache: { path: "payments" } } },
  ...["s3", "gcs", "azure"].map((type) => ({
    at: "cache",
    message: `a cache of type ${type} needs the ${type} section`,
    ...cache(type),
  })),
  ...["s3", "gcs"].map((type) => ({ ...missing(`cache.${type}`, "bucket_name"), ...cache(type, {}) })),
  { ...missing("cache.azure", "account_name"), ...cache("azure", { container_name: "c" }) },
  { ...missing("cache.azure", "container_name"), ...cache("azure", { account_name: "a" }) },
  {
    at: "cache.s3",
    message: "access_key and secret_key go together; leave both out to use workload identity",
    ...cache("s3", { bucket_name: "b", access_key: inline }),
  },
  {
    at: "cache.gcs",
    message: "access_id and private_key go together; leave both out to use workload identity",
    ...cache("gcs", { bucket_name: "b", private_key: inline }),
  },
].map((sample) => ({ ...sample, refusal: [sample.at, sample.message].filter(Boolean).join(": ") }));

/** The Go operator writes an object back whole, with its structs' zero values, when it adds its finalizer. */
export const ACCEPTED_SPECS = [
  { title: "an empty executor_config", entry: { ...managed(), executor_config: {} } },
  { title: "a group's path", ...options({ runner_type: "group_type", group_path: "teams/payments" }) },
  { title: "a project's path", ...options({ runner_type: "project_type", project_path: "2026/.web.site" }) },
  { title: "an empty CA source", shared: { caCertificate: {} } },
  { title: "an empty value beside a reference", ...authentication({ token: { value: "", secret_key_ref: named } }) },
  { title: "refused settings left off", ...executor({ namespace_per_job: false, namespace_overwrite_allowed: "" }) },
  {
    title: "empty sections of the executor",
    ...executor({ host: "", affinity: {}, volumes: {}, dns_config: {}, pod_security_context: {}, services: [] }),
  },
  {
    title: "volumes with empty strings",
    ...executor({ volumes: { host_path: [{ name: "data", mount_path: "/data", host_path: "", sub_path: "" }] } }),
  },
  { title: "zeros", entry: { limit: 0, request_concurrency: 0, executor_config: { poll_timeout: 0 } } },
  { title: "quantities as numbers and as text", shared: { runner_resources: { limits: { cpu: 1, memory: "1Gi" } } } },
];
