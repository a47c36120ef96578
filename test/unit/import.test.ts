import { readFileSync } from "node:fs";
import { parse as parseToml } from "smol-toml";
import { describe, expect, test } from "vitest";
import { convert } from "../../lib/cli/import/convert.ts";
import { writeManifests, writeNotes } from "../../lib/cli/import/print.ts";
import { InputError, readDocuments } from "../../lib/core/documents.ts";
import { AWKWARD_CONFIG, AWKWARD_MAP } from "../fixtures/import/awkward-text.ts";
import { runCli } from "../helpers/processes.ts";

const URL = "https://git.example.com";
const BASE = { gitlabUrl: URL, runnerToken: "glrt-given" };
const FIXTURES = ["values.yaml", "helmrelease.yaml", "application.yaml", "config.toml"];

const fixture = (name) => readFileSync(`test/fixtures/import/${name}`, "utf8");
const ref = (name, key) => ({ secret_key_ref: { name, key } });
const config = (lines, more = {}) => ({ runners: { config: `[[runners]]\n${lines}`, ...more } });
const kubernetes = (lines) => config(`[runners.kubernetes]\n${lines}`);
const s3 = '[runners.cache]\nType = "s3"\n[runners.cache.s3]\nBucketName = "b"\n';
const gcs = '[runners.cache]\nType = "gcs"\n[runners.cache.gcs]\nBucketName = "b"\n';
const flux = (name, spec) => JSON.stringify({ apiVersion: "helm/v2", kind: "HelmRelease", metadata: { name }, spec });

function imported(input, flags = {}, file = "in") {
  const result = convert(typeof input === "string" ? input : JSON.stringify({ ...BASE, ...input }), file, flags);
  return { ...result, spec: result.object.spec, stdout: writeManifests(result), stderr: writeNotes(result.notes) };
}

describe("whole files", () => {
  test("chart values become a Runner with the chart's defaults and a Secret of its own", () => {
    const { object, secret, stderr } = imported(fixture("values.yaml"), {}, "values.yaml");
    expect(secret).toMatchObject({
      metadata: { name: "runner-credentials" },
      stringData: { token: "glrt-fixture-values-token" },
    });
    expect(object.metadata).toEqual({ name: "runner" });
    expect(object.spec).toEqual({
      gitlab_instance_url: `${URL}/`,
      concurrent: 10,
      check_interval: 5,
      log_level: "warning",
      global_extra_config: 'connection_max_age = "10m"\n',
      authentication: { token: ref("runner-credentials", "token") },
      environment: ["MODE=0644"],
      extra_config: "[custom_build_dir]\nenabled = true\n",
      executor_config: { image: "debian:13", pull_policy: ["always"] },
      cache: {
        type: "s3",
        s3: {
          bucket_name: "ci",
          access_key: ref("cache-keys", "accesskey"),
          secret_key: ref("cache-keys", "secretkey"),
        },
      },
      caCertificate: { secretKeyRef: { name: "git-ca", key: "git.example.com.crt" } },
      runner_image: "mirror.example.com/gitlab-org/gitlab-runner:alpine-v19.2.0",
      runner_replicas: 2,
      runner_resources: { limits: { cpu: "0.5" } },
      runner_pod_annotations: { "example.com/keep": "true" },
      runner_env: [{ name: "HTTPS_PROXY", value: "http://proxy.example.com:3128" }],
    });
    expect(stderr).toContain("left out: values.yaml:24: runners.tags: GitLab keeps this");
    expect(stderr).toMatch(/kubernetes\.cpu_requests: .* did you mean runners\.kubernetes\.cpu_request\?/);
    expect(stderr).toMatch(/changed: .*kubernetes\.pull_policy/);
    expect(stderr).toContain("left out, as they are empty: affinity\n");
  });

  test("a HelmRelease gives its name, its namespace and the values that the file holds", () => {
    const { object, secret, stderr } = imported(fixture("helmrelease.yaml"));
    expect(secret).toBeUndefined();
    expect(object.metadata).toEqual({ name: "ci-builds", namespace: "ci" });
    expect(object.spec).toEqual({
      gitlab_instance_url: URL,
      concurrent: 6,
      authentication: { token: ref("ci-builds-token", "runner-token") },
      executor_config: { namespace: "jobs", service_account: "ci-jobs" },
    });
    expect(stderr).toContain("spec.valuesFrom[1]: is not in this file");
    expect(stderr).toContain("runners.privileged: charts after 0.52 ignore");
    expect(stderr).toMatch(/to do: .*namespace: .*--allowed-build-namespaces/);
  });

  test("an Application's parameters beat its values", () => {
    const { object, secret, stderr } = imported(fixture("application.yaml"));
    expect(object.metadata).toEqual({ name: "builds", namespace: "ci" });
    expect(object.spec).toMatchObject({ concurrent: 7, runner_node_selector: { "kubernetes.io/arch": "arm64" } });
    expect(secret.stringData).toEqual({ token: "glrt-fixture-argo-token" });
    expect(stderr).toContain("helm.valueFiles[0]: is not in this file");
  });

  test("several runners of a config.toml become a MultiRunner in their jobs' namespace", () => {
    const { object, secret, stderr } = imported(fixture("config.toml"), { name: "ci" });
    expect(object).toMatchObject({ kind: "MultiRunner", metadata: { namespace: "ci" }, spec: { concurrent: 4 } });
    expect(object.spec.entries).toMatchObject([
      { name: "small", cache: { s3: { secret_key: ref("ci-credentials", "s3-secret-key-1") } } },
      { name: "large", limit: 2, authentication: { token: ref("ci-credentials", "token-2") } },
    ]);
    expect(secret.stringData).toEqual({
      "token-1": "glrt-fixture-small-token",
      "s3-access-key-1": "fixture-access-key",
      "s3-secret-key-1": "fixture-secret-key",
      "token-2": "glrt-fixture-large-token",
    });
    expect(stderr).toContain("runners[2]: its executor is not kubernetes");
  });

  test.each(FIXTURES)("%s gives the same with CRLF", (name) => {
    expect(imported(fixture(name).replaceAll("\n", "\r\n")).stdout).toBe(imported(fixture(name)).stdout);
  });

  test.each(FIXTURES)("render accepts what the command prints for %s, and stderr has no credential", async (name) => {
    const { stdout, stderr, code } = await runCli(["import", "-"], { input: `\uFEFF${fixture(name)}` });
    expect(code).toBe(0);
    expect(stderr).not.toContain("fixture-");
    expect(stdout.split("---\n").at(-1)).not.toContain("fixture-");
    const rendered = await runCli(["render", "--toml", "-"], { input: stdout });
    expect(rendered).toMatchObject({ code: 0 });
    expect(parseToml(rendered.stdout).runners[0].url).toBe(URL);
  });

  test("text stays text", () => {
    const [secret, object] = readDocuments(imported(AWKWARD_CONFIG).stdout, "out").map(({ value }) => value);
    expect(secret.stringData.token).toBe("0644");
    expect(object.spec.executor_config.pod_annotations).toEqual(AWKWARD_MAP);
  });
});

test.each([
  ["the chart's job image", {}, { executor_config: { image: "alpine" } }],
  [
    "an authentication token under the old name",
    { runnerToken: "", runnerRegistrationToken: "glrt-x" },
    { authentication: { token: ref("in-credentials", "token") } },
  ],
  [
    "a token among the mounted Secrets",
    { runnerToken: null, secrets: [{ name: "s", items: [{ key: "k", path: "runner-token" }] }] },
    { authentication: { token: ref("s", "k") }, runner_volume_mounts: [{ mountPath: "/secrets" }] },
  ],
  [
    "an existing ServiceAccount, old spelling",
    { rbac: { serviceAccountName: "a" } },
    { runner_service_account: { name: "a" } },
  ],
  [
    "an existing ServiceAccount, new spelling",
    { rbac: { create: true }, serviceAccount: { create: false, name: "a" } },
    { runner_service_account: { name: "a" } },
  ],
  [
    "annotations in both spellings",
    {
      rbac: { create: true, serviceAccountAnnotations: { a: "1", b: "1" } },
      serviceAccount: { annotations: { b: "2" } },
    },
    { runner_service_account: { annotations: { a: "1", b: "2" } } },
  ],
  ["an image as one string", { image: "r/i:t" }, { runner_image: "r/i:t" }],
  ["an image without a registry", { image: { registry: "", image: "i", tag: "t" } }, { runner_image: "i:t" }],
  [
    "the pod's group in the old place",
    { securityContext: { fsGroup: 5 } },
    { runner_pod_security_context: { fsGroup: 5 } },
  ],
  [
    "a bare emptyDir",
    { volumes: [{ name: "v", emptyDir: null }] },
    { runner_volumes: [{ name: "v", emptyDir: {} }], runner_pod_security_context: { fsGroup: 65533 } },
  ],
  [
    "variables that only registration read",
    {
      envVars: [{ name: "KUBERNETES_POLL_TIMEOUT", value: "600" }],
      extraEnv: { CACHE_TYPE: "s3", CACHE_S3_BUCKET_NAME: "b" },
    },
    { executor_config: { poll_timeout: 600 }, cache: { s3: { bucket_name: "b" } } },
  ],
  [
    "cache keys from variables",
    {
      ...config(s3),
      extraEnvFrom: {
        CACHE_S3_ACCESS_KEY: { secretKeyRef: { name: "s", key: "a" } },
        CACHE_S3_SECRET_KEY: { secretKeyRef: { name: "s", key: "b" } },
      },
    },
    { cache: { s3: { access_key: ref("s", "a"), secret_key: ref("s", "b") } } },
  ],
  [
    "a secret variable",
    { extraEnv: { AWS_SECRET_ACCESS_KEY: "k" } },
    { runner_env: [{ valueFrom: { secretKeyRef: { name: "in-credentials", key: "env-1" } } }] },
  ],
  [
    "GCS keys",
    config(gcs, { cache: { secretName: "g" } }),
    { cache: { gcs: { private_key: ref("g", "gcs-private-key") } } },
  ],
  [
    "a GCS key file",
    config(gcs, { cache: { secretName: "google-application-credentials" } }),
    {
      cache: { gcs: { credentials_file: "/secrets/gcs-application-credentials-file" } },
      runner_volumes: [{ projected: { sources: [{ secret: { name: "google-application-credentials" } }] } }],
    },
  ],
  [
    "an Azure key",
    config('[runners.cache]\nType = "azure"\nazure = { AccountName = "a", ContainerName = "c" }', {
      cache: { secretName: "z" },
    }),
    { cache: { azure: { account_key: ref("z", "azure-account-key") } } },
  ],
  [
    "a store's address with a scheme",
    config(`${s3}ServerAddress = "http://minio:9000"`),
    { cache: { s3: { server_address: "minio:9000", insecure: true } } },
  ],
  [
    "a named CA file",
    { certsSecretName: "c", ...config('tls-ca-file = "/home/gitlab-runner/.gitlab-runner/certs/x.pem"') },
    { caCertificate: { secretKeyRef: { name: "c", key: "x.pem" } } },
  ],
  ["keys in any case", config('[runners.Kubernetes]\nIMAGE = "i"'), { executor_config: { image: "i" } }],
  [
    "Kubernetes' spelling of a policy",
    kubernetes('pull_policy = ["IfNotPresent"]'),
    { executor_config: { pull_policy: ["if-not-present"] } },
  ],
  [
    "an empty toleration effect",
    kubernetes('node_tolerations = { spot = "" }'),
    { executor_config: { node_tolerations: { spot: "" } } },
  ],
  [
    "an early chart's values",
    { runners: { privileged: true, builds: { cpuRequests: "1" }, env: { A: 1 } } },
    { executor_config: { privileged: true, cpu_request: "1" }, environment: ["A=1"] },
  ],
  [
    "a whole config.toml",
    { runners: { configOverride: "concurrent = 3\n[[runners]]\nlimit = 2" } },
    { concurrent: 3, limit: 2 },
  ],
  [
    "several runners with one token",
    config('name = "a"\n[[runners]]\nname = "a"'),
    {
      entries: [
        { name: "a", authentication: { token: ref("in-credentials", "token-1") } },
        { name: "runner-2", authentication: { token: ref("in-token", "token-2") } },
      ],
    },
  ],
])("carries over %s", (_title, values, expected) => {
  expect(imported(values).spec).toMatchObject(expected);
});

test("configOverride alone counts, and its tokens are looked up among the variables", () => {
  const runner = (token) => `[[runners]]\nurl = "{{ .Values.gitlabUrl }}"\ntoken = "${token}"\n`;
  const { spec, secret, stderr } = imported({
    concurrent: 9,
    extraEnvFrom: { SECOND: { secretKeyRef: { name: "s", key: "k" } } },
    runners: { configOverride: ["$CI_SERVER_TOKEN", "$SECOND", "glrt-own"].map(runner).join("") },
  });
  expect(spec.gitlab_instance_url).toBe(URL);
  expect(spec.concurrent).toBeUndefined();
  expect(spec.entries[1].authentication.token).toEqual(ref("s", "k"));
  expect(secret.stringData).toEqual({ "token-1": "glrt-given", "token-3": "glrt-own" });
  expect(stderr).toContain("concurrent: the chart ignores it beside runners.configOverride");
});

test.each([
  [{ runnerToken: "old" }, "a stopping chart pod would delete the runner"],
  [config('environment = ["NPM_TOKEN=abc"]'), "seems to hold a credential"],
  [config('[[runners.kubernetes.pod_spec]]\npatch = "hostname: a"'), "these patches were ignored; now they apply"],
  [config("token_expires_at = 2030-01-01T00:00:00Z"), "will not be rotated"],
  [
    { rbac: { create: true }, fullnameOverride: "a", ...kubernetes('service_account = "a"') },
    "deletes this ServiceAccount",
  ],
])("%j leaves something to do: %s", (values, message) => {
  expect(imported(values).stderr).toMatch(new RegExp(`^to do: .*${message}`, "m"));
});

test.each([
  ["{{.Release.Namespace}}-{{ $.Release.Name }}", "ci-r"],
  ['{{ default "d" .Values.absent }}', "d"],
  ['{{ .Values.team | default "d" | upper }}', "BLUE"],
  ['{{ printf "%s/%s" .Values.team (include "gitlab-runner.fullname" .) }}', "blue/r-gitlab-runner"],
  ['{{ if eq .Values.team "red" }}a{{ else if .Values.team }}b{{ else }}c{{ end }}', "b"],
  ["a {{- /* note */ -}} b", "ab"],
  ["{{`{{ x }}`}}", "{{ x }}"],
  ["{{ .Values.absent }}", undefined],
  ["{{ .Values.team | sha256sum }}", undefined],
])("the template %s gives %s", (template, image) => {
  const values = { team: "blue", ...kubernetes(`image = "${template}"`) };
  const { spec, stderr } = imported(values, { name: "r", namespace: "ci" });
  expect(spec.executor_config?.image).toBe(image);
  expect(stderr.includes("kubernetes.image: holds a template")).toBe(image === undefined);
});

test.each([
  [
    "a registration token",
    { runnerToken: "", runnerRegistrationToken: "VALUE" },
    /runnerRegistrationToken: is a legacy.*to do: put .* Secret in-token/s,
  ],
  ["a registration token in the wrong place", { runnerToken: "GR1348941VALUE" }, /runnerToken: is a legacy/],
  ["a variable for a token", { runnerToken: "$VALUE" }, /runnerToken: is a placeholder or a variable/],
  [
    "a URL with a password",
    { gitlabUrl: "https://u:VALUE@h" },
    /must not contain credentials.*replace https:\/\/gitlab.invalid/s,
  ],
  ["a bare unresolved template", config("limit = {{ .Values.VALUE }}\nshell = 'sh'"), /limit: holds a template/],
  ["a loop", config("{{- range .Values.x }}\nshell = 'VALUE'\n{{- end }}"), /its line 2 cannot be resolved/],
  ["an included part", config('{{ include "VALUE" . }}\nlimit = 1'), /its line 2 cannot be resolved/],
  ["an unknown namespace", kubernetes('image = "VALUE/{{ .Release.Namespace }}"'), /give it with --namespace/],
  [
    "a global key in the template",
    { runners: { config: 'user = "VALUE"\n[[runners]]' } },
    /config.user: never had an effect/,
  ],
  [
    "a cache key in snake case",
    config(`${s3}bucket_location = "VALUE"`),
    /did you mean runners.cache.s3.BucketLocation/,
  ],
  ["a removed key", config('pre_clone_script = "VALUE"\nlimit = 1'), /its successor is pre_get_sources_script/],
  ["a bad quantity", kubernetes('cpu_limit = "VALUE"'), /must be a Kubernetes quantity/],
  [
    "a volume without a name",
    config('[[runners.kubernetes.volumes.empty_dir]]\nmount_path = "VALUE"'),
    /empty_dir\[0\].name/,
  ],
  ["a namespace of the job's choice", kubernetes('namespace_overwrite_allowed = "VALUE"'), /known in advance/],
  ["a cluster token", kubernetes('bearer_token = "VALUE"'), /in the clear/],
  [
    "a runner of another GitLab",
    config('[[runners]]\nurl = "https://other"\ntoken = "VALUE"'),
    /runners\[1\]: its url is not/,
  ],
  ["a mistyped value", { certSecretName: "VALUE" }, /did you mean certsSecretName\?/],
  ["an autoscaler", { hpa: { metrics: [{ type: "VALUE" }] } }, /hpa.*: the number of managers/],
])("lists %s without its value", (_title, values, note) => {
  const { stdout, stderr } = imported(values);
  expect(stderr).toMatch(note);
  expect(stdout + stderr).not.toMatch(/VALUE|UNRESOLVED/);
});

test.each([
  ["a subchart key", JSON.stringify({ other: { a: 1 }, "gitlab-runner": { concurrent: 3 } })],
  ["an alias", JSON.stringify({ a: { b: { ...BASE, concurrent: 3 } }, policy: { "gitlab-runner": { port: 1 } } })],
  ["the alias that --name picks", JSON.stringify({ a: BASE, r: { ...BASE, concurrent: 3 } })],
  [
    "the release that --name picks",
    `${flux("a", { values: BASE })}\n---\n${flux("r", { values: { ...BASE, concurrent: 3 } })}`,
  ],
  ["a List", `{"kind": "List", "items": [${flux("a", { values: { concurrent: 3 } })}]}`],
  [
    "a targetPath",
    `${flux("a", { values: { concurrent: 1 }, valuesFrom: [{ kind: "Secret", name: "s", valuesKey: "n", targetPath: "concurrent" }] })}\n---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {"n": Mw==}}`,
  ],
  [
    "valuesObject",
    "{apiVersion: a, kind: Application, spec: {source: {helm: {values: 'concurrent: 1', valuesObject: {concurrent: 3}}}}}",
  ],
  ["the output of helm get values", "USER-SUPPLIED VALUES:\nconcurrent: 3\n"],
])("finds the values under %s", (_title, text) => {
  expect(imported(text, { name: "r" }).spec.concurrent).toBe(3);
});

test.each([
  ["", /holds no values/],
  ["replicaCount: 1", /holds no values/],
  ["- a", /in:1: expected Helm values/],
  ["concurrent = 1", /no \[\[runners\]\] table/],
  ['[[runners]]\ntoken = "glrt-x', /in:2: not valid TOML$/],
  [config("limit = = 1"), /runners.config is not valid TOML at its line 2/],
  [JSON.stringify({ a: BASE, b: BASE }), /\(a, b\); choose one with --name/],
])("refuses %j and says why", (input, message) => {
  expect(() => imported(input)).toThrow(InputError);
  expect(() => imported(input)).toThrow(message);
});

describe("a volume of certificates", () => {
  const CERTS = "/etc/gitlab-runner/certs";
  const secret = { secretName: "x" };
  const mounting = (source, mount = {}, more = {}) => ({
    volumes: [{ name: "c", ...source }],
    volumeMounts: [{ name: "c", mountPath: CERTS, ...mount }],
    ...more,
  });
  const oneItem = { secret: { ...secret, items: [{ key: "k", path: "git.example.com.crt" }] } };

  test.each([
    ["its only item", mounting(oneItem), "secretKeyRef"],
    [
      "subPath",
      mounting({ configMap: { name: "x" } }, { mountPath: `${CERTS}/ca.crt`, subPath: "k" }),
      "configMapKeyRef",
    ],
    [
      "tls-ca-file",
      mounting({ secret }, { mountPath: `${CERTS}/` }, config(`tls-ca-file = "${CERTS}/k"`)),
      "secretKeyRef",
    ],
  ])("becomes caCertificate when %s tells the key", (_title, values, field) => {
    const { spec, stderr } = imported(values);
    expect(spec.caCertificate).toEqual({ [field]: { name: "x", key: "k" } });
    expect(Object.keys(spec).filter((key) => /^(runner_|extra_config)/.test(key))).toEqual([]);
    expect(stderr).toMatch(/^changed: .*mountPath: .* now caCertificate\n$/);
  });

  test.each([
    ["the keys are unknown", mounting({ secret })],
    ["it is in the user's directory", mounting({ secret }, { mountPath: "/home/gitlab-runner/.gitlab-runner/certs" })],
    [
      "it is no Secret or ConfigMap",
      mounting({ hostPath: { path: "/c" } }, { mountPath: `${CERTS}/ca.crt`, subPath: "k" }),
    ],
    ["it is for another host", mounting({ secret }, { mountPath: `${CERTS}/other.crt`, subPath: "k" })],
    ["certsSecretName is set too", mounting(oneItem, {}, { certsSecretName: "other" })],
  ])("is left out with something to do when %s", (_title, values) => {
    const { spec, stderr } = imported(values);
    expect(spec.caCertificate?.secretKeyRef.name).toBe(values.certsSecretName);
    expect({ volumes: spec.runner_volumes, mounts: spec.runner_volume_mounts }).toEqual({
      volumes: undefined,
      mounts: undefined,
    });
    expect(stderr).toMatch(/^to do: .*mountPath: .*caCertificate$/m);
  });

  test("stays for its other mounts", () => {
    const values = mounting({ secret });
    values.volumeMounts.push({ name: "c", mountPath: "/ca" });
    const { spec } = imported(values);
    expect({ volumes: spec.runner_volumes, mounts: spec.runner_volume_mounts }).toEqual({
      volumes: values.volumes,
      mounts: values.volumeMounts.slice(1),
    });
  });
});

test("runners that are left out decide neither name nor namespace, and a Kubernetes one is something to do", () => {
  const table = (name, url, executor = "kubernetes") =>
    `[[runners]]\nname = "${name}"\nurl = "${url}"\ntoken = "glrt-x"\nexecutor = "${executor}"\nkubernetes.namespace = "${name}-jobs"\n`;
  const { object, stderr } = imported(table("d", URL, "docker") + table("prod", URL) + table("far", "https://other"));
  expect(object.metadata).toEqual({ name: "prod", namespace: "prod-jobs" });
  expect(stderr.match(/^to do: .*/gm)).toEqual([expect.stringMatching(/runners\[2\].* is not in the output/)]);
});

test.each([
  ["9252", {}, "9090"],
  [9252, {}, "9090"],
  ["9300", { port: 9300 }, "9090"],
  ["15020", {}, "15020"],
])("the scrape port %j with the metrics %j becomes %s", (port, metrics, expected) => {
  const { spec, stderr } = imported({ metrics, podAnnotations: { "prometheus.io/port": port } });
  expect(spec.runner_pod_annotations).toEqual({ "prometheus.io/port": expected });
  expect(/^changed: .*prometheus.io\/port.*9090$/m.test(stderr)).toBe(expected !== port);
});

test.each([
  [config("[runners.cache]\nMaxUploadedArchiveSize = 0"), "0 means the default"],
  [
    { volumes: [{ name: "v", emptyDir: {} }], volumeMounts: [{ name: "v", mountPath: "/etc/gitlab-runner/x" }] },
    "must be outside",
  ],
  [config('[[runners.kubernetes.volumes.empty_dir]]\nname = "v"\nmount_path = "{{ .Values.x }}"'), "holds a template"],
  [config(s3.replace('"b"', '"{{ .Values.x }}"')), "holds a template"],
])("what is left out of %j has the one true reason: %s", (values, reason) => {
  expect(imported(values).stderr.match(/^left out: .*/gm)).toEqual([expect.stringContaining(reason)]);
});

test("the command exits with 1 and prints nothing when no valid object can be made", async () => {
  const result = await runCli(["import", "-", "--name", "Not A Name"], { input: JSON.stringify(BASE) });
  expect(result).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("name") });
});
