import { managed } from "../helpers/cluster/scenario-objects.ts";

const inline = { value: "text" };
const named = { name: "some" };
const { access_token, create_options } = managed().authentication;
const authentication = (value) => ({ entry: { authentication: value } });
const executor = (executor_config) => ({ entry: { executor_config } });
const cache = (type, store) => ({ entry: { cache: { type, ...(store && { [type]: store }) } } });

/** Each breaks one rule. `entry` holds fields of one runner, `shared` those of the manager. */
export const BROKEN_RULES = [
  { message: "give either token, or access_token", ...authentication({}) },
  { message: "give either token, or access_token", ...authentication({ token: inline, access_token, create_options }) },
  { message: "access_token and create_options go together", ...authentication({ create_options }) },
  { message: "access_token and create_options go together", ...authentication({ token: inline, access_token }) },
  { message: "give exactly one of value", ...authentication({ token: { value: "" } }) },
  { message: "give exactly one of value", ...authentication({ token: { ...inline, secret_key_ref: named } }) },
  ...["group", "project"].map((scope) => ({
    message: `runner_type ${scope}_type needs ${scope}_id`,
    ...authentication({ access_token, create_options: { runner_type: `${scope}_type` } }),
  })),
  { message: "namespace_per_job is refused", ...executor({ namespace_per_job: true }) },
  { message: "namespace_overwrite_allowed is refused", ...executor({ namespace_overwrite_allowed: ".*" }) },
  {
    message: "type Localhost needs localhost_profile",
    ...executor({ pod_security_context: { seccomp_profile: { type: "Localhost", localhost_profile: "" } } }),
  },
  ...["s3", "gcs", "azure"].map((type) => ({ message: `a cache of type ${type} needs`, ...cache(type) })),
  { message: "access_key and secret_key go together", ...cache("s3", { bucket_name: "b", access_key: inline }) },
  { message: "access_id and private_key go together", ...cache("gcs", { bucket_name: "b", private_key: inline }) },
  { message: "give at most one of value", shared: { caCertificate: { secretKeyRef: named, configMapKeyRef: named } } },
  { message: "give name or annotations", shared: { runner_service_account: { ...named, annotations: { a: "b" } } } },
  {
    message: "type Localhost needs localhostProfile",
    shared: { runner_security_context: { appArmorProfile: { type: "Localhost" } } },
  },
];

/** The Go operator writes an object back whole, with its structs' zero values, when it adds its finalizer. */
export const ACCEPTED_SPECS = [
  { title: "an empty executor_config", entry: { ...managed(), executor_config: {} } },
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
