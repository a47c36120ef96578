import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { parse as parseToml } from "smol-toml";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { parseAllDocuments, stringify } from "yaml";
import { asReturned } from "../../lib/children/secret-data.ts";
import { convert } from "../../lib/cli/import/convert.ts";
import { renderFiles } from "../../lib/cli/render/render.ts";
import { PLACEHOLDER_CERTIFICATE } from "../../lib/cli/request/placeholders.ts";
import {
  base64,
  childOf,
  classWith,
  configIn,
  fromSecret,
  managedAuth,
  OWN_TOKEN,
  ownAuth,
  parentWith,
  secretWith,
  unbase64,
} from "../helpers/manifests.ts";
import { runCli, startService } from "../helpers/processes.ts";

const directory = mkdtempSync(join(tmpdir(), "render-"));
afterAll(() => rmSync(directory, { recursive: true }));

const yamlOf = (...objects) => objects.map((object) => stringify(object)).join("---\n");
const childrenIn = (output) => parseAllDocuments(output, { version: "1.1" }).map((document) => document.toJS());

function save(name, content) {
  writeFileSync(join(directory, name), content);
  return join(directory, name);
}

/** Renders each content as a file of its own: 0.yaml, 1.yaml and so on. */
async function render(contents, flags = {}) {
  const files = [contents].flat().map((content, index) => save(`${index}.yaml`, content));
  const result = await renderFiles(files, { namespace: "default", ...flags });
  return { ...result, findings: result.findings.map((line) => line.replaceAll(`${directory}/`, "")) };
}

const runner = (spec = {}, metadata = {}) =>
  parentWith({ authentication: ownAuth(), ...spec, gitlab_instance_url: "http://127.0.0.1:1" }, metadata);
const referring = runner({ authentication: { token: fromSecret("login") } });
const login = (fields, metadata = {}) => ({ ...secretWith("login", {}, metadata), ...fields });

describe("input", () => {
  const plain = runner({ concurrent: 4, environment: ["CITY=Zürich"] });
  const text = yamlOf(plain);
  const exported = {
    ...plain,
    metadata: {
      ...plain.metadata,
      creationTimestamp: "2026-01-02T03:04:05Z",
      deletionTimestamp: null,
      generation: 7,
      resourceVersion: "12",
      finalizers: ["example.com/hold"],
      annotations: { "kubectl.kubernetes.io/last-applied-configuration": "{}" },
      managedFields: [{ manager: "kubectl" }],
    },
    status: { ready: true, runner_id: 5 },
  };
  const foreign = { apiVersion: "apps.gitlab.com/v1beta2", kind: "Runner", metadata: { name: "theirs" } };

  test.each([
    ["JSON", JSON.stringify(plain, null, "\t")],
    ["lone CRs after a comment", `# a comment\n${text}`.replaceAll("\n", "\r")],
    ["CRLF and a BOM", `\uFEFF${text.replaceAll("\n", "\r\n")}`],
    ["UTF-16 from PowerShell", Buffer.from(`\uFEFF${text}`, "utf16le")],
    ["empty documents", `---\n# nothing\n---\n${text}---\n`],
    ["other kinds and another project's Runner", yamlOf({ apiVersion: "v1", kind: "Namespace" }, foreign, plain, "x")],
    ["kubectl get's List", yamlOf({ apiVersion: "v1", kind: "List", items: [exported] })],
    ["a JSON array", JSON.stringify([plain])],
    ["anchors and merge keys", text.replace("concurrent: 4", "<<: &shared {concurrent: 4}")],
    ["a key with nothing after it", `${text}  executor_config:\n`],
  ])("%s gives the same children as a clean file", async (_form, content) => {
    const clean = await render(text);
    expect(configIn(childrenIn(clean.output)[0])).toMatchObject({ concurrent: 4 });
    expect(await render([content])).toEqual({ output: clean.output, findings: [], failed: false });
  });

  test("text that looks like a boolean or a number stays text for kubectl", async () => {
    const labels = { a: "on", b: "0644", c: "1e3" };
    const { output } = await render(JSON.stringify(runner({ runner_pod_labels: labels })));
    expect(childOf({ children: childrenIn(output) }, "Deployment").spec.template.metadata.labels).toMatchObject(labels);
  });

  test("--namespace places objects and Secrets that name none", async () => {
    const homeless = { namespace: undefined };
    const files = yamlOf(runner(referring.spec, homeless), secretWith("login", { token: OWN_TOKEN }, homeless));
    const { output } = await render(files, { namespace: "team", toml: true, showTokens: true });
    expect(parseToml(output).runners).toMatchObject([{ token: OWN_TOKEN, kubernetes: { namespace: "team" } }]);
  });

  test("--toml names each object when there are several", async () => {
    const { output } = await render(yamlOf(runner(), runner({}, { name: "test" })), { toml: true });
    expect(output.match(/^#.*/gm)).toEqual(["# Runner ci/build", "# Runner ci/test"]);
  });
});

describe("findings", () => {
  const entries = [{ name: "a", authentication: ownAuth(), executor_config: { pull_policy: ["Always"] } }];

  test.each([
    [runner({ concurent: 2 }), /^0.yaml:10: error: Runner\/build: spec.concurent: .* did you mean concurrent\?$/],
    [runner({}, { lables: {} }), /^0.yaml:6: error: Runner\/build: metadata.lables: .* did you mean labels\?$/],
    [{ ...runner(), specs: {} }, /^0.yaml:11: error: Runner\/build: specs: .* did you mean spec\?$/],
    [runner({}, { labels: { tier: 1 } }), /^0.yaml:7: error: .* metadata.labels.tier: must be text/],
    [runner({}, { name: "two\nlines" }), /^0.yaml:4: error: Runner\/two\\nlines: metadata.name: must be/],
    [{ ...runner(), kind: "Runer" }, /^0.yaml:2: error: .* kind: must be Runner, MultiRunner or RunnerClass$/],
    [{ ...runner(), apiVersion: undefined }, /^0.yaml:1: error: .* apiVersion: must be gitlab.k8s.alekc.dev\/v1beta2$/],
    [{ ...runner(), apiVersion: "gitlab.k8s.alek.dev/v1beta2" }, /apiVersion: must be gitlab.k8s.alekc.dev\/v1beta2$/],
    [{ ...runner(), apiVersion: "gitlab.k8s.alekc.dev/v1beta1" }, /registration_config .* became authentication/],
    [parentWith({ entries }), /^0.yaml:14: error: MultiRunner\/build: spec.entries\[0\].*\[0\]: .*write always$/],
    [{ kind: "List", items: [runner({ limit: -1 })] }, /^0.yaml:12: error: Runner\/build: spec.limit: /],
  ])("an error has its file, line and path, and nothing is printed (%#)", async (object, line) => {
    expect(await render(yamlOf(object))).toEqual({ output: "", findings: [expect.stringMatching(line)], failed: true });
  });

  const leftOut = (line) =>
    `0.yaml:${line}: warning: Runner/build: spec.gitlab_instance_url: is left out, so the token would go to gitlab.com; give your GitLab's URL, or https://gitlab.com if that is meant`;
  const team = (spec) => [classWith({ tenants: [{ namespaces: ["*"] }], ...spec })];
  test.each([
    ["is left out", {}, [], [leftOut(6)]],
    ["is left out of the class too", { class_name: "team" }, team(), [leftOut(6)]],
    ["is gitlab.com, written out", { gitlab_instance_url: "https://gitlab.com/" }, [], []],
    ["is the class's", { class_name: "team" }, team({ gitlab_instance_url: "http://127.0.0.1:1" }), []],
    ["may be the class's", { class_name: "team" }, [], []],
  ])("gitlab.com gets a warning only if nobody chose it: the URL %s", async (_case, spec, others, expected) => {
    const { findings } = await render(yamlOf(parentWith({ authentication: ownAuth(), ...spec }), ...others));
    expect(findings.filter((line) => line.includes("gitlab_instance_url"))).toEqual(expected);
  });

  test("a bad name hides no fault of the spec", async () => {
    const { findings } = await render(yamlOf(runner({ limit: -1 }, { name: "Build" })));
    expect(findings).toEqual([expect.stringContaining("metadata.name"), expect.stringContaining("spec.limit")]);
  });

  test("a broken document or file hides none of the others", async () => {
    const files = [`a: b: c\n---\n${yamlOf(runner({ limit: -1 }))}`, Buffer.from([0xe9]), yamlOf(runner())];
    const { findings, output, failed } = await render(files);
    expect(findings.map((line) => line.split(": ", 2).join(" "))).toEqual([
      "0.yaml:1 error",
      "1.yaml:1 error",
      "0.yaml:12 error",
    ]);
    expect({ output, failed }).toEqual({ output: (await render(files[2])).output, failed: true });
  });

  test.each([
    ["is a warning while the allow list is unknown", {}, ["warning"]],
    ["passes when the flag allows it", { allowedBuildNamespaces: ["jobs"] }, []],
    ["is an error when the flag does not", { allowedBuildNamespaces: ["other"] }, ["error"]],
    ["is an error when the service's file does not", { config: save("service.yaml", "logLevel: info\n") }, ["error"]],
  ])("another build namespace %s", async (_outcome, flags, severities) => {
    const { findings, failed, output } = await render(
      yamlOf(runner({ executor_config: { namespace: "jobs" } })),
      flags,
    );
    expect(findings.map((line) => line.split(": ")[1])).toEqual(severities);
    expect({ failed, isOutputEmpty: output === "" }).toEqual({
      failed: severities.includes("error"),
      isOutputEmpty: severities.includes("error"),
    });
  });

  test.each([
    [{}, "warning", false],
    [{ toml: true }, "error", true],
  ])("with %j, input without a Runner gets a(n) %s", async (flags, severity, failed) => {
    const findings = [`${severity}: the input holds no Runner or MultiRunner`];
    expect(await render(yamlOf(login()), flags)).toEqual({ output: "", findings, failed });
  });

  test("an object with a child's name is a conflict, but an exported child is not", async () => {
    const taken = await render(yamlOf(runner(), secretWith("gitlab-runner-build", {})));
    expect(taken.findings).toEqual([expect.stringMatching(/error: .* children: Secret gitlab-runner-build/)]);
    const alone = await render(yamlOf(runner()));
    expect(await render([yamlOf(runner()), alone.output])).toEqual(alone);
  });

  test.each([
    [{}, false],
    [{ uid: "earlier" }, true],
    [{ kind: "MultiRunner" }, true],
    [{ apiVersion: "actions.summerwind.dev/v1alpha1" }, true],
    [{ controller: false }, true],
  ])("a namesake whose controller differs from the object by %j is a conflict: %s", async (difference, failed) => {
    const parent = runner({}, { uid: "live" });
    const controller = { apiVersion: parent.apiVersion, kind: "Runner", name: "build", uid: "live", controller: true };
    const secret = secretWith("gitlab-runner-build", {}, { ownerReferences: [{ ...controller, ...difference }] });
    expect(await render(yamlOf(parent, secret))).toMatchObject({ failed });
  });
});

describe("references", () => {
  const encrypted = "ENC[AES256_GCM,data:AAAA,iv:BBBB,tag:CCCC,type:str]";

  test.each([
    ["under data", login({ data: { token: base64(`${OWN_TOKEN}\n`) } }), OWN_TOKEN],
    ["under both", login({ data: { token: base64("old") }, stringData: { token: OWN_TOKEN } }), OWN_TOKEN],
    ["in another namespace", secretWith("login", { token: OWN_TOKEN }, { namespace: "other" }), "PLACEHOLDER"],
    [
      "sealed",
      { ...login({ data: { other: "" } }), apiVersion: "bitnami.com/v1", kind: "SealedSecret" },
      "PLACEHOLDER",
    ],
    ["encrypted by SOPS", login({ data: { token: encrypted }, sops: {} }), "PLACEHOLDER"],
    ["in a Secret without keys", login({ data: null }), "PLACEHOLDER"],
    ...["", null, `\${TOKEN}`, "{{ .Values.token }}", "<your token>"].map((token) => [
      `written as ${JSON.stringify(token)}`,
      login({ stringData: { token } }),
      "PLACEHOLDER",
    ]),
  ])("a token in another file, %s, resolves without a finding", async (_form, secret, token) => {
    const { output, findings } = await render([yamlOf(referring), yamlOf(secret)], { toml: true, showTokens: true });
    expect(findings).toEqual([]);
    expect(parseToml(output).runners[0].token).toBe(token);
  });

  test.each([
    [{ stringData: { other: OWN_TOKEN } }, /has nothing under the key "token"/],
    [{ data: { other: encrypted }, sops: {} }, /has nothing under the key "token"/],
    [{ data: { token: OWN_TOKEN } }, /at 1.yaml:7 must be base64; plain text goes under stringData$/],
    [{ stringData: { token: 12345 } }, /must be text/],
    [{ stringData: { token: `${OWN_TOKEN} two` } }, /is no token/],
  ])("a Secret with %j is an error that quotes no value", async (fields, message) => {
    const { findings, failed } = await render([yamlOf(referring), yamlOf(login(fields))]);
    expect({ findings, failed }).toEqual({ findings: [expect.stringMatching(message)], failed: true });
    expect(findings[0]).toMatch(/^0.yaml:8: error: Runner\/build: spec.authentication.token: /);
    expect(findings[0]).not.toContain(OWN_TOKEN);
  });

  test("of two Secrets with one name, the one in the same file counts", async () => {
    const files = [
      yamlOf(secretWith("login", { token: "far" })),
      yamlOf(referring, secretWith("login", { token: "near" })),
    ];
    expect((await render(files, { toml: true, showTokens: true })).output).toContain('token = "near"');
  });

  const [authority] = rootCertificates;
  const bodyOf = (pem) => pem.replace(/\s/g, "");
  test.each([
    ["configMapKeyRef", [{ ...login({ data: { "ca.crt": authority } }), kind: "ConfigMap" }], authority],
    ["secretKeyRef", [secretWith("login", { "ca.crt": authority })], authority],
    ["configMapKeyRef", [secretWith("login", { "ca.crt": authority })], PLACEHOLDER_CERTIFICATE],
    ["secretKeyRef", [], PLACEHOLDER_CERTIFICATE],
  ])("a CA by %s is the input's, or else a placeholder (%#)", async (field, objects, expected) => {
    const { output } = await render(yamlOf(runner({ caCertificate: { [field]: { name: "login" } } }), ...objects));
    expect(bodyOf(childOf({ children: childrenIn(output) }, "ConfigMap").data["ca.crt"])).toBe(bodyOf(expected));
  });
});

describe("masking", () => {
  const s3 = { bucket_name: "b", access_key: { value: "hidden-id" }, secret_key: fromSecret("login", { key: "s3" }) };
  const everything = yamlOf(
    parentWith({
      sentry_dsn: "https://hidden-dsn@sentry.example.com/1",
      runner_env: [
        { name: "HTTPS_PROXY", value: "http://me:hidden-proxy@proxy.example.com" },
        { name: "AWS_SECRET_ACCESS_KEY", value: "hidden-aws" },
      ],
      entries: [
        { name: "managed", authentication: managedAuth({}, "hidden-access"), cache: { type: "s3", s3 } },
        {
          name: "own",
          authentication: { token: fromSecret("login") },
          executor_config: { bearer_token: "hidden-bearer" },
          environment: ["LANG=C=x", "DOCKER_AUTH_CONFIG=hidden-auth", "BOT=glpat-hidden-bot"],
          extra_config: '[kubernetes]\nnew_key = "hidden-unknown"',
        },
      ],
    }),
    secretWith("login", { token: "hidden-token", s3: "hidden-key" }),
  );
  const credentialsIn = (output) => {
    const decoded = output.replace(/[A-Za-z0-9+/]{40,}=*/g, unbase64);
    return [...new Set(decoded.match(/(?<=hidden-)\w+/g))].sort();
  };

  test("the token of a runner that is taken over appears neither in config.toml nor in the record", async () => {
    const authentication = { ...managedAuth(), take_over: { value: "glrt-hidden-taken" } };
    const [masked, shown] = [
      await render(yamlOf(runner({ authentication }))),
      await render(yamlOf(runner({ authentication })), { showTokens: true }),
    ];
    expect([credentialsIn(masked.output), credentialsIn(shown.output)]).toEqual([[], ["taken"]]);
  });

  test.each([[{}], [{ toml: true }]])("with %j no credential appears, plain or in base64", async (flags) => {
    const { output, findings, failed } = await render(everything, flags);
    expect({ failed, credentials: credentialsIn(output + findings.join()) }).toEqual({
      failed: false,
      credentials: [],
    });
  });

  test("--show-tokens shows all but the access token, which is never stored", async () => {
    const { output } = await render(everything, { showTokens: true });
    expect(credentialsIn(output).join(" ")).toBe("auth aws bearer bot dsn id key proxy token unknown");
  });

  test.each([
    ...["DB_PASSWD", "DB_PASS", "SIGNING_KEY", "AWS_ACCESS_KEY_ID", "SENTRY_DSN"].map((name) => [
      name,
      "x",
      "[MASKED]",
    ]),
    ["DB_PASSWORD", "$2b$x", "[MASKED]"],
    ["X", "gldt-x", "[MASKED]"],
    ["HTTPS_PROXY", "u:pw@proxy:3128", "[MASKED]@proxy:3128"],
    ["X", "https://key@host/a", "https://[MASKED]@host/a"],
    ...[
      ["BYPASS", "1"],
      ["NPM_TOKEN", "$CI_JOB_TOKEN"],
      ["X", "https://ci:$CI_JOB_TOKEN@host"],
      ["X", "ssh://git@host/a"],
      ["X", "alpine:3@sha256:abc"],
      ["X", "global-build-cache-bucket"],
    ].map(([name, value]) => [name, value, value]),
  ])("%s=%s is shown as %s, and import hides it exactly if that differs", async (name, value, shown) => {
    const spec = { environment: [`${name}=${value}`], runner_env: [{ name, value }] };
    const children = childrenIn((await render(yamlOf(runner(spec)))).output);
    expect(configIn(children[0]).runners[0].environment).toEqual([`${name}=${shown}`]);
    const [{ env }] = childOf({ children }, "Deployment").spec.template.spec.containers;
    expect(env).toContainEqual({ name, value: shown });
    const { secret } = convert(JSON.stringify({ extraEnv: { [name]: value } }), "in", {});
    expect(secret?.stringData["env-1"]).toBe(shown === value ? undefined : value);
  });

  test("ordinary variables stay readable", async () => {
    const { runners } = parseToml((await render(everything, { toml: true })).output);
    expect(runners[1].environment).toEqual(["LANG=C=x", "DOCKER_AUTH_CONFIG=[MASKED]", "BOT=[MASKED]"]);
  });
});

describe("--payload", () => {
  test("sent to /sync, it gets the children that render prints", async () => {
    const spec = { ...referring.spec, caCertificate: { configMapKeyRef: { name: "absent" } }, runner_replicas: 2 };
    const input = yamlOf(runner(spec), secretWith("login", { token: OWN_TOKEN }));
    const service = await startService();
    onTestFinished(() => service.stop());
    const { output: body } = await render(input, { payload: true });
    const headers = { "content-type": "application/json" };
    const { children } = await (await fetch(`${service.url}/sync`, { method: "POST", headers, body })).json();
    expect(children).toEqual(asReturned(childrenIn((await render(input, { showTokens: true })).output), []));
    expect(configIn(children[0]).runners[0].token).toBe(OWN_TOKEN);
  });

  test("it leaves out a live object's uid and status, and what the spec does not name", async () => {
    const live = { ...runner(referring.spec, { uid: "live-uid" }), status: { runner_id: 5 } };
    const input = yamlOf(
      live,
      secretWith("login", { token: OWN_TOKEN, other: "x" }),
      secretWith("unrelated", { a: "b" }),
    );
    const { parent, related } = JSON.parse((await render(input, { payload: true })).output);
    expect(parent).toEqual(referring);
    expect(related["Secret.v1"]).toEqual({ login: secretWith("login", { token: OWN_TOKEN }) });
  });
});

test.each([
  ["a warning", ["-"], 0, /^-:10: warning: Runner\/build: spec.limit: [^\n]*\n$/],
  ["an error", ["absent.yaml", "-"], 1, /^absent.yaml: error: cannot be read/],
])("the command reads standard input, and with %s still prints what is sound", async (_what, files, code, stderr) => {
  const result = await runCli(["render", "--toml", ...files], { input: yamlOf(runner({ limit: 5 })) });
  expect(result).toEqual({ code, stdout: expect.stringContaining("limit = 5"), stderr: expect.stringMatching(stderr) });
});
