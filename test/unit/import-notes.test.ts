import { expect, test } from "vitest";
import { BASE, config, imported, kubernetes, s3, URL } from "../helpers/imported.ts";

test.each([
  [{ runnerToken: "old" }, "a stopping chart pod would delete the runner"],
  [
    kubernetes('helper_image = "mirror.example/gitlab-runner-helper:x86_64-v15.2.0"'),
    "helper_image: is version 15.2.0",
  ],
  [kubernetes('pod_labels.cpu_limit = "1"'), "pod_labels.cpu_limit: is a key of"],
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
  [
    "a registration token",
    { runnerToken: "", runnerRegistrationToken: "VALUE" },
    /to do: put .* Secret in-token.*runnerRegistrationToken: is a legacy/s,
  ],
  ["a registration token in the wrong place", { runnerToken: "GR1348941VALUE" }, /runnerToken: is a legacy/],
  ["a variable for a token", { runnerToken: "$VALUE" }, /runnerToken: is a placeholder or a variable/],
  [
    "a URL with a password",
    { gitlabUrl: "https://u:VALUE@h" },
    /replace https:\/\/gitlab.invalid.*must not contain credentials/s,
  ],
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
  [
    "a volume without a mount path",
    config('[[runners.kubernetes.volumes.empty_dir]]\nname = "v"\nmedium = "Memory"'),
    /mount_path: is required; add it and import again/,
  ],
  ["a cache without a bucket", config(s3.replace('BucketName = "b"', "Insecure = true")), /is required; add it/],
  ["a namespace of the job's choice", kubernetes('namespace_overwrite_allowed = "VALUE"'), /known in advance/],
  ["a cluster token", kubernetes('bearer_token = "VALUE"'), /in the clear/],
  [
    "a runner of another GitLab",
    config('[[runners]]\nurl = "https://other"\ntoken = "VALUE"'),
    /runners\[1\]: its url is not/,
  ],
  [
    "config.toml's keys as YAML",
    { runners: [{ kubernetes: { image: "VALUE" } }] },
    /only as TOML text in runners.config/,
  ],
  ["a mistyped value", { certSecretName: "VALUE" }, /did you mean certsSecretName\?/],
  ["an autoscaler", { hpa: { metrics: [{ type: "VALUE" }] } }, /hpa.*: the number of managers/],
])("lists %s without its value", (_title, values, note) => {
  const { stdout, stderr } = imported(values);
  expect(stderr).toMatch(note);
  expect(stdout + stderr).not.toMatch(/VALUE|UNRESOLVED/);
});

test("runners that are left out decide neither name nor namespace, and a Kubernetes one is something to do", () => {
  const table = (name, url, executor = "kubernetes") =>
    `[[runners]]\nname = "${name}"\nurl = "${url}"\ntoken = "glrt-x"\nexecutor = "${executor}"\nkubernetes.namespace = "${name}-jobs"\n`;
  const { object, stderr } = imported(table("d", URL, "docker") + table("prod", URL) + table("far", "https://other"));
  expect(object.metadata).toEqual({ name: "prod", namespace: "prod-jobs" });
  expect(stderr.match(/^to do: .*/gm)).toEqual([expect.stringMatching(/runners\[2\].* is not in the output/)]);
});

test.each([
  [config("[runners.cache]\nMaxUploadedArchiveSize = 0"), "0 means the default"],
  [
    { volumes: [{ name: "v", emptyDir: {} }], volumeMounts: [{ name: "v", mountPath: "/etc/gitlab-runner/x" }] },
    "must be outside",
  ],
])("what is left out of %j has the one true reason: %s", (values, reason) => {
  expect(imported(values).stderr.match(/^left out.*/gm)).toEqual([expect.stringContaining(reason)]);
});

test.each([
  ["a token in the values", {}],
  ["a token in a Secret", { runnerToken: "", runners: { secret: "s" } }],
  ["a token that is yet to be made", { runnerToken: "" }],
  ["several runners", config('token = "glrt-a"\n[[runners]]\ntoken = "glrt-b"')],
])("take_over is mentioned once for %s", (_title, values) => {
  expect(imported(values).stderr.match(/^.*take_over.*/gm)).toEqual([
    "hint: to have the service manage a runner under the same id, move its token to authentication.take_over, beside create_options, an access token and update_strategy: InPlace; see docs/migration.md#take-over-a-runner-made-by-hand",
  ]);
});

const release = (kind, spec) => JSON.stringify({ apiVersion: "v1", kind, metadata: { name: "r" }, spec });
const CHART = { spec: { chart: "gitlab-runner" } };

test("what needs a person comes first, and the standard differences and the wrapper's keys take a line each", () => {
  const values = { ...BASE, logLevel: "warn", hostname: "a", ...config('environment = ["NPM_TOKEN=abc"]') };
  const { stderr } = imported(release("HelmRelease", { interval: "1h", chart: CHART, timeout: "5m", values }));
  expect(stderr.trimEnd().split("\n")).toEqual([
    expect.stringMatching(/^to do: .*environment\[0\]: seems to hold a credential/),
    expect.stringMatching(/^left out: .*hostname: /),
    expect.stringMatching(/^changed: .*logLevel: /),
    expect.stringMatching(/^changed: the manager has other names.*Docker Hub.*read-only root.*ServiceAccount/),
    "left out, as they are for Flux: spec.interval, spec.chart.spec.chart, spec.timeout",
    expect.stringMatching(/^hint: /),
  ]);
});

test.each([
  [{ postRenderers: [{ kustomize: { images: [{ name: "a", newTag: "b" }] } }] }, "spec.postRenderers"],
  [{ commonMetadata: { labels: { team: "ci" } } }, "spec.commonMetadata"],
  [{ chart: { spec: { ...CHART.spec, valuesFiles: ["prod.yaml"] } } }, "spec.chart.spec.valuesFiles"],
])("%j shaped the old manager, so it is not counted among Flux's own keys", (spec, path) => {
  const { stderr } = imported(release("HelmRelease", { chart: CHART, values: BASE, ...spec }));
  const lines = stderr.split("\n").filter((line) => line.includes(path));
  expect(lines).toEqual([expect.stringMatching(/^to do: /), expect.stringMatching(/^left out: /)]);
});

test("the executor's keys are named one by one, even if all are left out for one reason", () => {
  const extraEnv = { KUBERNETES_IMAGE: "b", KUBERNETES_CPU_LIMIT: "2" };
  const { stderr } = imported({ extraEnv, ...kubernetes('image = "a"\ncpu_limit = "1"') });
  expect(stderr.match(/kubernetes\S*(?=: another setting)/g)).toEqual(["kubernetes.image", "kubernetes.cpu_limit"]);
});

test.each([
  ["HelmRelease", { values: BASE }, true],
  ["HelmRelease", { chart: { spec: { version: "0.80.0" } }, values: BASE }, true],
  ["HelmRelease", { chart: CHART, values: BASE }, false],
  ["HelmRelease", { chartRef: { kind: "OCIRepository", name: "runner" }, values: BASE }, false],
  ["Application", { source: { helm: { valuesObject: BASE } } }, true],
  ["Application", { sources: [{ targetRevision: "0.80.0", helm: { valuesObject: BASE } }] }, true],
  ["Application", { source: { repoURL: URL, path: "runner", helm: { valuesObject: BASE } } }, false],
])("the %s %j is a patch: %s", (kind, spec, isPatch) => {
  const { stderr } = imported(release(kind, spec));
  expect(/^to do: .*kustomize patch/.test(stderr)).toBe(isPatch);
  expect(stderr.includes("not as default")).toBe(!isPatch);
});
