import { ownAuth } from "./manifests.ts";

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const lines = (count, make) => times(count, make).join("\n");
const toml = (text) => ({ extra_config: text });
const executor = (executor_config) => ({ executor_config });
const pattern = (text) => executor({ service_account_overwrite_allowed: text });
const patch = (text) => executor({ pod_spec: [{ patch: text }] });
const policy = (text) => `[[kubernetes.autoscaler.policy]]\n${text}`;

/** Ways for an entry to grow: each gives its fields with about `n` of something that is parsed or compared. */
export const ENTRY_SHAPES = {
  variables: (n) => ({ environment: times(n, (index) => `V${index}=x`) }),
  "bad variables": (n) => ({ environment: times(n, () => "") }),
  "wrong types": (n) => ({ environment: times(n, (index) => index) }),
  "unknown fields": (n) => executor(Object.fromEntries(times(n, (index) => [`cpu_limit_${index}`, 1]))),
  tags: (n) => ({ authentication: { create_options: { runner_type: "instance_type", tag_list: times(n, String) } } }),
  "unknown keys": (n) => toml(`[kubernetes]\n${lines(n, (index) => `cpu_limit_${index}=1`)}`),
  "dotted key": (n) => toml(`${"a.".repeat(n)}a = 1`),
  "nested arrays": (n) => toml(`a = ${"[".repeat(n)}${"]".repeat(n)}`),
  "tables under a long key": (n) => toml(`[${"a".repeat(n * 10)}]\n${lines(n, (index) => `k${index}.a=1`)}`),
  "long integer": (n) => toml(`a = ${"9".repeat(n)}`),
  "long duration": (n) => toml(`unhealthy_interval = "${"9".repeat(n)}s"`),
  "long quantity": (n) => executor({ cpu_limit: "9".repeat(n), cpu_request: `0.${"9".repeat(n)}` }),
  "long choice": (n) => executor({ dns_policy: "none".repeat(n) }),
  repeats: (n) => pattern("a{1000}".repeat(n)),
  "folded ranges": (n) => pattern(`(?i)${"[B-\u{1e942}]".repeat(n)}`),
  "Unicode classes": (n) => pattern("\\pL|".repeat(n)),
  alternatives: (n) => pattern(`${".".repeat(n)}a|${".".repeat(n)}b`),
  "patch keys": (n) => patch(lines(n, (index) => `k${index}: 1`)),
  "patch faults": (n) => patch("]".repeat(n)),
  "nested patch": (n) => patch(`a: ${"[".repeat(n)}${"]".repeat(n)}`),
  "patch aliases": (n) => patch(`k0: &k0 []\n${lines(n, (at) => `k${at + 1}: &k${at + 1} [*k${at}, *k${at}]`)}`),
  "cron years": (n) => toml(policy(`periods = [${times(n, () => '"* * * * * * 1-9999,*"')}]`)),
  "time zones": (n) => toml(lines(n, () => policy('timezone = "Europe/Paris"'))),
  "URL schemes": (n) => ({ pre_build_script: "://:".repeat(n) }),
  logins: (n) => ({ environment: [`A=${"a:b,".repeat(n)}`] }),
  "long token": (n) => ({ authentication: ownAuth("a".repeat(n)) }),
};

/** The same for what the entries share. */
export const SHARED_SHAPES = {
  "manager variables": (n) => ({ runner_env: times(n, (index) => ({ name: `V${index}` })) }),
  mounts: (n) => ({ runner_volume_mounts: times(n, (index) => ({ name: "a", mountPath: `/${index}` })) }),
  "global keys": (n) => ({ global_extra_config: lines(n, (index) => `k${index}=1`) }),
  "certificate headers": (n) => ({ caCertificate: { value: "-----BEGIN CERTIFICATE-----".repeat(n) } }),
};

/** A MultiRunner's spec with that shape in `count` entries, or in what they share. */
export function largeSpec(shape, n, count) {
  const fields = ENTRY_SHAPES[shape]?.(n);
  return {
    entries: times(count, (index) => ({ name: `e${index}`, authentication: ownAuth(), ...fields })),
    ...SHARED_SHAPES[shape]?.(n),
  };
}
