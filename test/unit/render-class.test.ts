import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse as parseToml } from "smol-toml";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { parseAllDocuments, stringify } from "yaml";
import { asReturned } from "../../lib/children/secret-data.ts";
import { renderFiles } from "../../lib/cli/render/render.ts";
import {
  base64,
  CLASS_NAMESPACE,
  classSecretWith,
  classWith,
  configIn,
  fromSecret,
  ownAuth,
  parentWith,
  secretWith,
} from "../helpers/manifests.ts";
import { startService } from "../helpers/processes.ts";

const URL = "http://127.0.0.1:1";
const TOKEN = "class-access-token";
const directory = mkdtempSync(join(tmpdir(), "render-class-"));
afterAll(() => rmSync(directory, { recursive: true }));

/** Renders each object, or list of objects, as a file of its own: 0.yaml, 1.yaml and so on. */
async function render(contents, flags = {}) {
  const files = contents.map((objects, index) => {
    const file = join(directory, `${index}.yaml`);
    const documents = [objects].flat().map((one) => stringify(one, { aliasDuplicateObjects: false }));
    writeFileSync(file, documents.join("---\n"));
    return file;
  });
  const result = await renderFiles(files, { namespace: "default", ...flags });
  return { ...result, findings: result.findings.map((line) => line.replaceAll(`${directory}/`, "")) };
}

async function configOf(contents, flags = {}) {
  const { output, findings } = await render(contents, { toml: true, showTokens: true, ...flags });
  expect(findings).toEqual([]);
  return parseToml(output);
}

const childrenIn = (output) => parseAllDocuments(output, { version: "1.1" }).map((document) => document.toJS());
const tenants = [{ namespaces: ["ci"], groups: ["teams/{namespace}"], tags: ["{namespace}"], untagged: true }];
/** The fields that are given start on line 6. */
const team = (spec = {}) =>
  classWith({ ...spec, gitlab_instance_url: URL, access_token: fromSecret("access"), tenants });
const options = (rest = {}) => ({ create_options: { runner_type: "group_type", group_path: "teams/ci", ...rest } });
/** `class_name` is on line 7, and the fields that are given follow it. */
const runner = (spec = {}, metadata = {}) =>
  parentWith({ class_name: "team", ...spec, authentication: spec.authentication ?? options() }, metadata);
const s3 = { bucket_name: "b", access_key: fromSecret("keys", { key: "id" }), secret_key: fromSecret("keys") };
const caching = team({ defaults: { cache: { type: "s3", s3 } } });
const keys = classSecretWith("keys", { id: "class-id", token: "class-key" });
const access = classSecretWith("access", { token: TOKEN });
const QUANTITY = "must be a Kubernetes quantity such as 500m, 2 or 512Mi";

describe("with the class", () => {
  test("an object gets its URL and defaults, and a path needs no GitLab", async () => {
    const defaults = { concurrent: 10, executor_config: { image: "alpine:3", cpu_request: "500m" } };
    expect(await configOf([runner({ executor_config: { image: "node:24" } }), team({ defaults })])).toMatchObject({
      concurrent: 10,
      runners: [{ url: URL, token: "glrt-PLACEHOLDER", kubernetes: { image: "node:24", cpu_request: "500m" } }],
    });
  });

  test.each([
    [
      "a scope outside the grant",
      [runner({ authentication: options({ group_path: "teams/other" }) }), team()],
      '0.yaml:11: error: Runner/build: spec.authentication.create_options.group_path: the group teams/other is not granted; RunnerClass team grants this namespace groups ["teams/ci"], tags ["ci"], untagged jobs',
    ],
    [
      "a namespace that is no tenant",
      [runner({}, { namespace: "other" }), team()],
      "0.yaml:7: error: Runner/build: spec.class_name: RunnerClass team grants nothing to the namespace other; ask for it to be added to the class's tenants",
    ],
    [
      "a field that is not allowed",
      [runner({ concurrent: 2 }), team({ allowed_fields: ["limit"] })],
      "0.yaml:8: error: Runner/build: spec.concurrent: must be removed; RunnerClass team allows class_name, authentication, limit",
    ],
    [
      "a bad label, which leaves the object in its own namespace,",
      [runner({}, { labels: { tier: 1 } }), team()],
      "0.yaml:7: error: Runner/build: metadata.labels.tier: must be text; put it in quotes",
    ],
    [
      "a bad default that two objects take",
      [[runner(), runner({}, { name: "test" })], team({ defaults: { executor_config: { cpu_request: "lots" } } })],
      `1.yaml:8: error: RunnerClass/team: spec.defaults.executor_config.cpu_request: ${QUANTITY}`,
    ],
    [
      "a default that is bad for one object only",
      [runner({ executor_config: { cpu_limit: "1" } }), team({ defaults: { executor_config: { cpu_request: "2" } } })],
      "1.yaml:8: error: Runner/build: RunnerClass team: spec.defaults.executor_config.cpu_request: must not be above cpu_limit",
    ],
    [
      "a bad value in entry_defaults that two entries take",
      [
        parentWith({
          class_name: "team",
          entry_defaults: { executor_config: { cpu_request: "lots" }, authentication: options() },
          entries: [{ name: "a" }, { name: "b" }],
          concurrent: 3,
        }),
        team(),
      ],
      `0.yaml:10: error: MultiRunner/build: spec.entry_defaults.executor_config.cpu_request: ${QUANTITY}`,
    ],
  ])("%s is one error, at the line that causes it", async (_title, contents, finding) => {
    expect(await render(contents)).toEqual({ output: "", findings: [finding], failed: true });
  });

  test("an object whose class cannot be read is pointed to the class's errors", async () => {
    expect((await render([runner(), classWith({ tenants: [{}] })])).findings).toEqual([
      "1.yaml:7: error: RunnerClass/team: spec.tenants[0].namespaces: is required",
      "0.yaml:7: error: Runner/build: spec.class_name: names a RunnerClass that has errors",
    ]);
  });

  test("of two classes with one name, the one in the same file counts", async () => {
    const [first, second] = [2, 3].map((concurrent) => team({ defaults: { concurrent } }));
    expect((await configOf([first, [runner(), second]])).concurrent).toBe(3);
  });
});

describe("a class by itself", () => {
  test.each([
    [team(), []],
    [{ ...team(), metadata: { name: "team", namespace: "added-by-kustomize" }, status: { ready: true } }, []],
    [
      team({ alowed_fields: [] }),
      ["6: error: RunnerClass/team: spec.alowed_fields: unknown field; did you mean allowed_fields?"],
    ],
    [{ ...team(), apiVersion: "v1" }, ["1: error: RunnerClass/team: apiVersion: must be gitlab.k8s.alekc.dev/v1beta2"]],
    [
      { ...team(), metadata: { name: "Team" } },
      ["4: error: RunnerClass/Team: metadata.name: must be lower-case letters, digits, - and ."],
    ],
    [
      { ...team(), kind: "RunnerClas" },
      ["2: error: RunnerClas/team: kind: must be Runner, MultiRunner or RunnerClass"],
    ],
  ])("is linted: %#", async (object, lines) => {
    const findings = lines.map((line) => `0.yaml:${line}`);
    expect(await render([object])).toEqual({ output: "", findings, failed: findings.length > 0 });
  });

  test("has no config.toml", async () => {
    const findings = ["error: the input holds no Runner or MultiRunner"];
    expect(await render([team()], { toml: true })).toEqual({ output: "", findings, failed: true });
  });
});

describe("a class's Secrets", () => {
  const keysIn = async (contents, flags) => {
    const { AccessKey, SecretKey } = (await configOf(contents, flags)).runners[0].cache.s3;
    return [AccessKey, SecretKey];
  };

  test("come from the class namespace only, and are placeholders if the input has none there", async () => {
    const tenantsOwn = classSecretWith("keys", { id: "other-id", token: "other-key" });
    tenantsOwn.metadata.namespace = "ci";
    expect(await keysIn([runner(), caching, tenantsOwn, keys])).toEqual(["class-id", "class-key"]);
    expect(await keysIn([runner(), caching, tenantsOwn])).toEqual(["PLACEHOLDER", "PLACEHOLDER"]);
    expect(await keysIn([runner(), caching, tenantsOwn], { classNamespace: "ci" })).toEqual(["other-id", "other-key"]);
  });

  test("are out of reach of the object's own references", async () => {
    const config = await configOf([runner({ authentication: { token: fromSecret("access") } }), team(), access]);
    expect(config.runners[0].token).toBe("PLACEHOLDER");
  });

  test("may be shared with an object of the class namespace", async () => {
    const own = runner({ cache: { s3: { secret_key: fromSecret("keys", { key: "own" }) } } });
    const shared = classSecretWith("keys", { id: "class-id", token: "class-key", own: "own-key" });
    shared.metadata.namespace = "ci";
    expect(await keysIn([own, caching, shared], { classNamespace: "ci" })).toEqual(["class-id", "own-key"]);
  });

  test("need the label", async () => {
    expect(
      (await render([team(), secretWith("access", { token: TOKEN }, { namespace: CLASS_NAMESPACE })])).findings,
    ).toEqual([
      '0.yaml:7: error: RunnerClass/team: spec.access_token: Secret "access" is not in the namespace gitlab-runner-hooks with the label class.gitlab.k8s.alekc.dev/team; create it with the key "token"',
    ]);
  });

  test("are masked in config.toml", async () => {
    expect(await keysIn([runner(), caching, keys], { showTokens: false })).toEqual(["[MASKED]", "[MASKED]"]);
  });

  test("never show the access token, even with --show-tokens", async () => {
    const { output } = await render([runner(), caching, keys, access], { showTokens: true });
    const stored = Object.values(childrenIn(output)[0].data).map((text) => atob(text));
    expect([output, ...stored].filter((text) => text.includes(TOKEN) || text.includes(base64(TOKEN)))).toEqual([]);
    const leaking = team({ defaults: { cache: { type: "s3", s3: { ...s3, secret_key: fromSecret("access") } } } });
    expect(await render([runner(), leaking, keys, access], { showTokens: true })).toEqual({
      output: "",
      findings: [
        "1.yaml:15: error: RunnerClass/team: spec.defaults.cache.s3.secret_key: is the class's access token, which tenants could then read in config.toml; name another key",
      ],
      failed: true,
    });
  });
});

describe("without the class", () => {
  const NOTICE =
    "0.yaml:7: warning: Runner/build: spec.class_name: RunnerClass team is not in the input, so its defaults, grants and allowed_fields are left out; add its manifest";
  const OPEN = "; the class may supply that, so no children are shown";

  test("every scope and tag passes, and there is one warning for all objects", async () => {
    const others = [
      { runner_type: "instance_type", tag_list: ["a/b"] },
      { runner_type: "project_type", project_id: 7 },
      { runner_type: "group_type", group_id: 12 },
    ].map((create_options, index) => runner({ limit: 5, authentication: { create_options } }, { name: `r${index}` }));
    const { output, findings, failed } = await render([[runner(), ...others]]);
    expect({ findings, failed }).toEqual({ findings: [NOTICE], failed: false });
    expect(output.match(/^kind: Deployment$/gm)).toHaveLength(4);
  });

  test.each([
    [{}, {}, "https://placeholder.invalid"],
    [{}, { allowedGitlabUrls: [URL] }, URL],
    [{ gitlab_instance_url: URL }, {}, URL],
  ])("the spec %j with %j has the URL %s", async (spec, flags, url) => {
    const { output } = await render([runner(spec)], { toml: true, ...flags });
    expect(parseToml(output).runners[0].url).toBe(url);
  });

  test.each([
    [{ cache: { path: "ci" } }, "8", "spec.cache.type: is required"],
    [{ cache: { gcs: { bucket_name: "b" } } }, "8", "spec.cache.type: is required"],
    [{ cache: { type: "azure" } }, "8", "spec.cache: a cache of type azure needs the azure section"],
    [{ cache: { type: "s3", s3: { insecure: true } } }, "10", "spec.cache.s3.bucket_name: is required"],
    [
      { runner_volume_mounts: [{ name: "certs", mountPath: "/certs" }] },
      "9",
      "spec.runner_volume_mounts[0].name: must name one of runner_volumes",
    ],
    [
      { executor_config: { dns_policy: "none" } },
      "9",
      "spec.executor_config.dns_policy: none needs dns_config.nameservers",
    ],
  ])("%j is a warning, since a default could complete it", async (spec, line, message) => {
    const findings = [NOTICE, `0.yaml:${line}: warning: Runner/build: ${message}${OPEN}`];
    expect(await render([runner(spec)])).toEqual({ output: "", findings, failed: false });
  });

  test.each([
    [runner({ authentication: {} }), "spec.authentication: give either token, or access_token with create_options"],
    [
      runner({ authentication: { create_options: { runner_type: "group_type" } } }),
      "spec.authentication.create_options: runner_type group_type needs group_id or group_path",
    ],
    [
      runner({ authentication: { create_options: { group_id: 1 } } }),
      "spec.authentication.create_options.runner_type: is required",
    ],
    [{ ...parentWith({ class_name: "team" }), kind: "MultiRunner" }, "spec.entries: is required"],
    [
      runner({ cache: { s3: { access_key: { secret_key_ref: { key: "id" } } } } }),
      "spec.cache.s3.access_key.secret_key_ref.name: is required",
    ],
    [
      runner({ cache: { path: "ci" }, executor_config: { cpu_request: "lots" } }),
      `spec.executor_config.cpu_request: ${QUANTITY}`,
    ],
    [
      runner({ cache: { s3: { server_address: "http://s3" } } }),
      "spec.cache.s3.server_address: must be host[:port] without a scheme; for http set insecure",
    ],
    [runner({ concurent: 2 }), "spec.concurent: unknown field; did you mean concurrent?"],
  ])("what no class could mend stays an error: %#", async (object, message) => {
    const { output, findings, failed } = await render([object]);
    const errors = findings.flatMap((line) => line.split(/: error: \S+ /)[1] ?? []);
    expect({ output, errors, failed }).toEqual({ output: "", errors: [message], failed: true });
  });
});

describe("--payload", () => {
  test("sent to /sync, it gets the children that render prints", async () => {
    const own = runner({ authentication: { token: fromSecret("keys") } });
    const input = [own, secretWith("keys", { token: ownAuth().token.value }), caching, keys, access];
    const service = await startService();
    onTestFinished(() => service.stop());
    const { output: body } = await render(input, { payload: true });
    const headers = { "content-type": "application/json" };
    const { children } = await (await fetch(`${service.url}/sync`, { method: "POST", headers, body })).json();
    expect(children).toEqual(asReturned(childrenIn((await render(input, { showTokens: true })).output), []));
    expect(configIn(children[0]).runners).toMatchObject([
      { token: "glrt-standin-own-token", cache: { s3: { SecretKey: "class-key" } } },
    ]);
  });

  test("it holds the class and the keys that the class names", async () => {
    const secret = classSecretWith("access", { token: TOKEN, other: "x" });
    const { output } = await render([runner(), { ...team(), status: { ready: true } }, secret], { payload: true });
    expect(JSON.parse(output).related).toEqual({
      "Secret.v1": { "gitlab-runner-hooks/access": access },
      "ConfigMap.v1": {},
      "RunnerClass.gitlab.k8s.alekc.dev/v1beta2": { team: team() },
    });
  });

  test.each([{}, { cache: { path: "ci" } }])("it never holds the stand-in: %j", async (spec) => {
    const { output } = await render([runner(spec)], { payload: true });
    expect(JSON.parse(output)).toEqual({
      parent: runner(spec),
      children: {},
      related: { "Secret.v1": {}, "ConfigMap.v1": {} },
    });
  });
});
