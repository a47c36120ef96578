import fc from "fast-check";
import { stringify as toToml } from "smol-toml";
import { expect, test } from "vitest";
import { parseAllDocuments, stringify as toYaml } from "yaml";
import { convert } from "../../lib/cli/import/convert.ts";
import { writeManifests, writeNotes } from "../../lib/cli/import/print.ts";
import runnerKeys from "../../lib/config/runner-keys.json" with { type: "json" };
import { formatPath } from "../../lib/core/json.ts";
import { compositeRequest } from "../../lib/protocol/messages.ts";
import { check } from "../../lib/render/check.ts";
import { resolve } from "../../lib/resolve/request.ts";
import { DEFAULT_SETTINGS } from "../../lib/settings/settings.ts";

const SETTINGS = { ...DEFAULT_SETTINGS, buildNamespaces: [{ name: "*", from: ["*"] }] };
const CREDENTIAL = /(token|Token|AccessKey|SecretKey|AccessID|PrivateKey|AccountKey)$/;

const VALUE_PATHS = `runnerToken runnerRegistrationToken concurrent checkInterval logLevel sentryDsn replicas image.tag
  image.image imagePullSecrets.0.name certsSecretName rbac.serviceAccountName rbac.rules.0.verbs.0 metrics.port
  serviceAccount.name serviceAccount.annotations.a podLabels.a podAnnotations.a nodeSelector.a tolerations.0.key
  tolerations.1.effect resources.limits.cpu securityContext.runAsUser securityContext.fsGroup securityContext.odd
  podSecurityContext.fsGroup volumes.0.name volumes.0.secret.secretName volumeMounts.0.mountPath envVars.0.name
  envVars.0.value extraEnv.A extraEnv.CACHE_PATH extraEnv.KUBERNETES_IMAGE extraEnvFrom.B.secretKeyRef.key
  secrets.0.name hpa.minReplicas runners.secret runners.cache.secretName runners.image runners.tags runners.name
  runners.jobNamespace runners.env.A runners.builds.cpuLimit priorityClassName hostAliases.0.ip hostAliases.0.hostnames.0
  deploymentLabels.a deploymentAnnotations.a podSecurityContext.runAsUser sessionServer.timeout odd.one global.domain`
  .split(/\s+/)
  .map((path) => path.split(".").map((step) => (/^\d$/.test(step) ? Number(step) : step)));

const CONFIG_PATHS = Object.entries(runnerKeys)
  .filter(([path, type]) => !type.startsWith("table") && !["runners.executor", "runners.url"].includes(path))
  .map(([path, type]) => [
    ...path.split(".").flatMap((step, depth, all) => {
      return runnerKeys[all.slice(0, depth + 1).join(".")] === "table[]" ? [step, 0] : [step];
    }),
    ...(type.endsWith("[]") ? [0] : type.startsWith("map") ? ["key"] : []),
  ]);
const COMMON_PATHS = CONFIG_PATHS.filter((path) => path.length < 4 || path[2] === "cache");

/** Each leaf gets a value found nowhere else, so that it can be looked for in the output. */
const leavesAt = (paths) =>
  fc
    .uniqueArray(fc.tuple(paths, fc.boolean()), { selector: ([path]) => formatPath(path), maxLength: 25, size: "max" })
    .map((picked) => picked.map(([path, isText], index) => ({ path, isText, index })));
const marked = (leaves, base) =>
  leaves.map(({ path, isText, index }) => ({ path, value: isText ? `m${base + index}` : base + index }));

const configLeaves = leavesAt(
  fc
    .tuple(fc.oneof(fc.constantFrom(...CONFIG_PATHS), fc.constantFrom(...COMMON_PATHS)), fc.nat(1), fc.nat(9))
    .map(([path, runner, typo]) =>
      path.map((step, depth) => {
        if (depth === 1 && path[0] === "runners") return runner;
        return typo === 0 && depth === path.length - 1 && typeof step === "string" ? `${step}x` : step;
      }),
    ),
);

function build(leaves, root) {
  for (const { path, value } of leaves) {
    let holder = root;
    for (const [depth, step] of path.slice(0, -1).entries()) {
      holder[step] ??= typeof path[depth + 1] === "number" ? [] : {};
      holder = holder[step];
    }
    holder[path.at(-1)] = value;
  }
  return root;
}

const configText = (leaves) => {
  const runner = () => ({ url: "https://git.example.com", cache: { Type: "s3", s3: { BucketName: "b" } } });
  return toToml(
    build(leaves, { runners: leaves.some(({ path }) => path[1] === 1) ? [runner(), runner()] : [runner()] }),
  );
};

function expectAccounted(text, leaves) {
  const conversion = convert(text, "in", { name: "r", namespace: "ci" });
  const [stdout, stderr] = [writeManifests(conversion), writeNotes(conversion.notes)];
  const listed = conversion.notes.filter(({ kind }) => kind === "left out").map(({ about }) => about.path);
  for (const { path, value } of leaves) {
    const isListed =
      listed.includes("") || path.some((_, depth) => listed.includes(formatPath(path.slice(0, depth + 1))));
    expect(isListed || stdout.replaceAll("_", "").includes(value), `${formatPath(path)} is lost`).toBe(true);
    expect(stderr).not.toContain(String(value));
    if (CREDENTIAL.test(path.at(-1)) && path.at(-1) !== "automount_service_account_token") {
      expect(JSON.stringify(conversion.object)).not.toContain(String(value));
    }
  }
  const parent = parseAllDocuments(stdout, { version: "1.1" }).at(-1).toJS();
  const { problems, warnings } = check(resolve(compositeRequest.parse({ parent }), SETTINGS), 0).resolved;
  const unknown = warnings.filter(({ reason }) => reason.startsWith("Unknown"));
  expect([...problems.filter(({ reason }) => reason !== "CredentialMissing"), ...unknown]).toEqual([]);
}

const RUNS = { seed: Number(process.env.SEED ?? 6), numRuns: 60 };

test("every leaf of a config.toml is carried over or listed, and the hook accepts the result", () => {
  fc.assert(
    fc.property(configLeaves, (picked) => {
      const leaves = marked(picked, 71000);
      expectAccounted(configText(leaves), leaves);
    }),
    RUNS,
  );
});

const WRAPPINGS = [
  { prefix: [], wrap: (values) => values },
  { prefix: ["gitlab-runner"], wrap: (values) => ({ "gitlab-runner": values }) },
  { prefix: ["spec", "values"], wrap: (values) => ({ kind: "HelmRelease", spec: { values } }) },
  {
    prefix: ["spec", "source", "helm", "values"],
    wrap: (values) => ({ kind: "Application", spec: { source: { helm: { values: toYaml(values) } } } }),
  },
];

test("every leaf of a release is carried over or listed, and the hook accepts the result", () => {
  const valueLeaves = leavesAt(fc.constantFrom(...VALUE_PATHS));
  fc.assert(
    fc.property(valueLeaves, configLeaves, fc.constantFrom(...WRAPPINGS), (outer, inner, { prefix, wrap }) => {
      const [values, config] = [marked(outer, 72000), marked(inner, 71000)];
      const text = toYaml(wrap(build(values, { runners: { config: configText(config) } })));
      const below = (leaves, ...steps) =>
        leaves.map((leaf) => ({ ...leaf, path: [...prefix, ...steps, ...leaf.path] }));
      expectAccounted(text, [...below(values), ...below(config, "runners", "config")]);
    }),
    RUNS,
  );
});
