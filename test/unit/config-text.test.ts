import fc from "fast-check";
import { parse } from "smol-toml";
import { describe, expect, test } from "vitest";
import { configDocument, readStoredConfig } from "../../lib/config/runner-config.ts";
import { writeToml } from "../../lib/core/toml.ts";
import { holdsToken } from "../helpers/invariants.ts";
import { managedAuth, ownAuth, unbase64 } from "../helpers/manifests.ts";
import { rendered } from "../helpers/offline.ts";

describe("text from a spec", () => {
  test("comes back the same from another parser and adds no key, or is refused", () => {
    const piece = fc.constantFrom(
      '"',
      "'",
      '"""',
      "'''",
      "\\",
      "\n",
      "\r\n",
      "\t",
      "]]",
      "[[runners]]",
      "token = 1",
      "#",
      ".",
      "é",
      "😀",
      "a",
      " ",
      "\u2028",
    );
    const text = fc.string({ unit: piece, minLength: 1 });
    const property = fc.property(text, text, text, (name, key, value) => {
      // Unlike labels and annotations, a volume's attributes may have any key.
      const volumes = { csi: [{ name: "v", mount_path: "/v", driver: "d", volume_attributes: { [key]: value } }] };
      const entry = {
        name,
        authentication: ownAuth(),
        pre_build_script: value,
        executor_config: { volumes },
      };
      const { config, child } = rendered({ entries: [entry] });
      expect(config.runners).toHaveLength(1);
      expect(Object.keys(config.runners[0])).toEqual([
        "name",
        "url",
        "token",
        "executor",
        "pre_build_script",
        "kubernetes",
      ]);
      expect(config.runners[0]).toMatchObject({
        name,
        pre_build_script: value,
        kubernetes: { volumes },
      });
      const stored = unbase64(child("Secret").data["config.toml"]);
      expect(writeToml(configDocument(readStoredConfig(stored)))).toBe(stored);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test.for([
    [{ pre_build_script: "\u001b[1m\u001b[0m" }, "spec.pre_build_script: holds a control character"],
    [{ environment: ["A=\ud800"] }, "spec.environment[0]: holds half of a Unicode surrogate pair"],
    [
      { executor_config: { node_selector: { toISOString: "a" } } },
      "node_selector.toISOString: this key cannot be written",
    ],
    [{ authentication: ownAuth("glrt-$HOME") }, "CredentialInvalid spec.authentication.token"],
    [{ authentication: managedAuth({}, "a\r\nX-Header: b") }, "CredentialInvalid spec.authentication.access_token"],
    [{ gitlab_instance_url: "https://a:b@gitlab.example" }, "must not contain credentials"],
    [{ authentication: ownAuth("glpat-mixed-up") }, "is an access token"],
    [{ gitlab_instance_url: "https://a%24b.example" }, "must not contain $"],
    [{ gitlab_instance_url: "https://git.example/ci/ci" }, "under /ci"],
    [{ gitlab_instance_url: `https://git.example${"/".repeat(3000)}a` }, "at most 2048"],
    [{ gitlab_instance_url: "https://$HOST" }, "must not contain $"],
    [
      { caCertificate: { value: "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----" } },
      "CredentialInvalid spec.caCertificate",
    ],
    [
      { authentication: managedAuth({ maintenance_note: "x".repeat(1000) }) },
      "maintenance_note: is 99 characters too long",
    ],
  ])("%j is refused with its path", ([spec, message]) => {
    expect(rendered(spec).problems).toEqual([expect.stringContaining(message)]);
  });
});

describe("extra_config", () => {
  test("merges by table, in any letter case, and a field wins", () => {
    const { table, config, warnings } = rendered({
      limit: 1,
      executor_config: { node_selector: { a: "field" } },
      extra_config:
        '\uFEFFLimit = 9\r\nUnhealthy_Interval = "5m"\r\n[kubernetes]\r\npull_policy = "never"\r\nnode_selector = { b = "extra" }',
      global_extra_config: "concurrent = 3\nshutdown_timeout = 60",
    });
    expect(table).toMatchObject({
      limit: 1,
      unhealthy_interval: "5m",
      kubernetes: { pull_policy: "never", node_selector: { a: "field", b: "extra" } },
    });
    expect(config).toMatchObject({ concurrent: 3, shutdown_timeout: 60 });
    expect(warnings).toEqual(["NoEffect spec.extra_config.limit: a field sets this too, and wins"]);
  });

  test.for([
    ["[cache.s3]\nbucket_name", "cache.s3.bucket_name", "did you mean cache.s3.BucketName?"],
    ["pre_clone_script", "pre_clone_script", "did you mean pre_get_sources_script?"],
    ["privileged", "privileged", "did you mean kubernetes.privileged?"],
    ["[kubernetes]\noutput_limit", "kubernetes.output_limit", "did you mean output_limit?"],
    ["concurrent", "concurrent", "did you mean concurrent in global_extra_config?"],
    ["from_the_future_x", "from_the_future_x", "does not read this key"],
  ])("passes the unknown %j on, masked and with a warning", ([start, path, hint]) => {
    const { table, masked, warnings } = rendered({ extra_config: `${start} = "a-standin-secret"` });
    expect(path.split(".").reduce((value, key) => value[key], table)).toBe("a-standin-secret");
    expect(warnings).toEqual([expect.stringContaining(hint)]);
    expect({ warning: warnings[0].split(":")[0], holdsToken: holdsToken(masked) }).toEqual({
      warning: `UnknownKey spec.extra_config.${path}`,
      holdsToken: false,
    });
  });

  test.for([
    ...["TOKEN", '"to\u212Aen"', "Url", "executor", "token_expires_at", "token_obtained_at", "listen_address"].map(
      (key) => `${key} = "a"`,
    ),
    ...[
      'Namespace = "a"',
      "namespace_per_job = true",
      '"name\u017Fpace" = "a"',
      'namespace_overwrite_allowed = ""',
    ].map((line) => `[Kubernetes]\n${line}`),
    ...[
      "[[runners]]",
      'limit = "2"',
      "limit = 1.5",
      'prepare_timeout = "soon"',
      "limit = 1\nLIMIT = 2",
      "cache = 1",
      "a = 1e-7",
      "a = 9223372036854775807",
    ],
    ...[
      'kubernetes.pull_policy = "Always"',
      "[[kubernetes.volumes.nfs]]",
      'labels.a = "b"',
      'shell = "zsh"',
      'a = [{ b = 1 }, "c"]',
      "glrt-standin-x y",
    ],
    ...['periods = ["weekdays"]', 'timezone = "Mars"', 'jobs_running_for_project = "("'].map(
      (line) => `[[monitoring.job_queuing_durations]]\n${line}`,
    ),
    'cache.Type = "S3x"',
  ])("%j is an error", (extra_config) => {
    const { problems, children } = rendered({ extra_config });
    expect({ problem: problems[0], children, holdsToken: holdsToken(problems.join()) }).toEqual({
      problem: expect.stringMatching(/^InvalidSpec spec\.extra_config/),
      children: [],
      holdsToken: false,
    });
  });

  test.for([
    'Listen_Address = ":1"',
    "[[RUNNERS]]",
    "concurrent = 0",
    'session_server.listen_address = "[::]:9090"',
    'log_level = ""',
  ])("%j is an error at the top level", (global_extra_config) => {
    expect(rendered({ global_extra_config }).problems).toEqual([
      expect.stringMatching(/^InvalidSpec spec\.global_extra_config/),
    ]);
  });
});

test("the ConfigMap's copy keeps names and settings and masks every value that may be secret", () => {
  const secret = "a-standin-secret";
  const { masked } = rendered({
    sentry_dsn: secret,
    environment: [`KEY=${secret}`, secret],
    clone_url: `https://user:p@ss/${secret}@git.example`,
    executor_config: {
      image: "alpine",
      bearer_token: secret,
      services: [{ name: "db", environment: [`PASSWORD=${secret}`] }],
    },
  });
  expect(holdsToken(masked)).toBe(false);
  expect(parse(masked).runners[0]).toMatchObject({
    environment: ["KEY=[MASKED]", "[MASKED]"],
    kubernetes: { image: "alpine" },
  });
});
