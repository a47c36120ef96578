import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { diffFiles } from "../../lib/cli/diff/diff.ts";
import { reportText } from "../../lib/cli/diff/text.ts";
import {
  classSecretWith,
  classWith,
  fromSecret,
  managedAuth,
  ownAuth,
  parentWith,
  secretWith,
} from "../helpers/manifests.ts";
import { PROGRAM, run, runCli } from "../helpers/processes.ts";
import { scratchDirectory } from "../helpers/scratch.ts";

const URL = "http://127.0.0.1:1";
const MAY_UPDATE = "the access token may update runners (scope api or manage_runner); if not, the runner is replaced";

const runner = (spec = {}) => parentWith({ gitlab_instance_url: URL, authentication: managedAuth(), ...spec });
const multi = (entries, spec = {}) => parentWith({ gitlab_instance_url: URL, entries, ...spec });
const options = (more, rest = {}) => runner({ authentication: { ...managedAuth(more), ...rest } });
const inPlace = (more) => options(more, { update_strategy: "InPlace" });
const entry = (name, rest = {}) => ({ name, authentication: managedAuth(), ...rest });
const team = (defaults, rest = {}) =>
  classWith({ gitlab_instance_url: URL, defaults, tenants: [{ namespaces: ["*"] }], ...rest });
const member = (spec = {}) => parentWith({ class_name: "team", authentication: ownAuth(), ...spec });

function filesOf(before, after) {
  const yamlOf = (objects) =>
    [objects]
      .flat()
      .map((one) => stringify(one))
      .join("---\n");
  const directory = scratchDirectory({ "old.yaml": yamlOf(before), "new.yaml": yamlOf(after) });
  return { directory, from: join(directory, "old.yaml"), file: join(directory, "new.yaml") };
}

async function diff(before, after) {
  const { directory, from, file } = filesOf(before, after);
  const report = await diffFiles([file], { from }, () => expect.fail("kubectl was run"));
  return { ...report, errors: report.errors.map((line) => line.replaceAll(`${directory}/`, "")) };
}

/** Each effect with its causes. */
async function effectsOf(before, after) {
  const { objects, errors } = await diff(before, after);
  expect(errors).toEqual([]);
  const parts = objects.flatMap(({ manager, entries }) => [manager, ...entries]);
  const told = ({ field, layer, source }) =>
    [layer, field.replace("authentication.create_options", "…"), source].filter(Boolean).join(" ");
  return parts.flatMap(({ effects }) =>
    effects.map(({ effect, causes }) => `${effect}: ${causes.map(told).join(", ")}`),
  );
}

describe("effects and their causes", () => {
  const byPath = (project_path, more = {}) => options({ project_id: undefined, project_path, ...more });
  const fromTokens = (name = "tokens") => runner({ authentication: { token: fromSecret(name) } });
  const takeOver = { take_over: { value: "glrt-by-hand" }, update_strategy: "InPlace" };
  const variables = (...names) => runner({ runner_env: names.map((name) => ({ name, value: "1" })) });

  test.each([
    [
      "fields that the API server fills in",
      member(),
      member({ gitlab_instance_url: "https://gitlab.com/", runner_replicas: 1 }),
      [],
    ],
    [
      "the order of a map's keys",
      runner({ executor_config: { node_selector: { a: "1", b: "2" } } }),
      runner({ executor_config: { node_selector: { b: "2", a: "1" } } }),
      [],
    ],
    ["the order of runner_env, which Metacontroller keeps", variables("A", "B"), variables("B", "A"), []],
    ["a new object", [], runner(), ["create: own spec"]],
    ["a removed object", runner(), [], ["delete: own spec"]],
    [
      "the pod and the top of config.toml",
      runner(),
      runner({ concurrent: 2, runner_image: "runner:2", runner_replicas: 2 }),
      ["reload: own spec.concurrent", "roll: own spec.runner_image"],
    ],
    ["a tag", options(), options({ tag_list: ["a"] }), ["reload: own spec.….tag_list", "replace: own spec.….tag_list"]],
    [
      "a tag, beside an empty description that changes nothing",
      options(),
      options({ tag_list: ["a"], description: "" }),
      ["reload: own spec.….tag_list", "replace: own spec.….tag_list"],
    ],
    [
      "a removed object whose options had become invalid",
      runner({ authentication: { ...managedAuth(), create_options: {} } }),
      [],
      ["delete: own spec"],
    ],
    ["a tag in place", inPlace(), inPlace({ tag_list: ["a"] }), ["update: own spec.….tag_list"]],
    [
      "a scope and a tag in place",
      inPlace(),
      inPlace({ project_id: 8, tag_list: ["a"] }),
      ["reload: own spec.….project_id", "replace: own spec.….project_id"],
    ],
    ["a pause under Recreate", options(), options({ paused: true }), ["update: own spec.….paused"]],
    ["a pause that is removed", byPath("a/b", { paused: true }), byPath("a/b"), ["update: own spec.….paused"]],
    [
      "another path",
      byPath("a/b"),
      byPath("a/c"),
      ["reload: own spec.….project_path", "replace: own spec.….project_path"],
    ],
    [
      "another GitLab",
      runner(),
      runner({ gitlab_instance_url: "http://127.0.0.1:2" }),
      ["reload: own spec.gitlab_instance_url", "replace: own spec.gitlab_instance_url"],
    ],
    [
      "a switch to token",
      runner(),
      fromTokens(),
      ["reload: own spec.authentication.token Secret tokens", "delete: own spec.authentication.token Secret tokens"],
    ],
    [
      "a take-over of the token in use",
      runner({ authentication: ownAuth("glrt-by-hand") }),
      options({}, takeOver),
      ["update: own spec.authentication.take_over.value"],
    ],
    ["take_over removed once it is done", options({}, takeOver), inPlace(), []],
    [
      "a switch from take_over to its token, which may have been rotated since",
      options({}, takeOver),
      runner({ authentication: ownAuth("glrt-by-hand") }),
      [],
    ],
    [
      "a renamed entry",
      multi([entry("a")]),
      multi([entry("b")]),
      ["reload: own spec.entries[0]", "reload: own spec.entries[0]"],
    ],
    ["a removed object whose options were invalid", options({ locked: "maybe" }), [], ["delete: own spec"]],
    [
      "options that were invalid",
      options({ locked: "maybe" }),
      options({ locked: true }),
      ["reload: own spec.….locked", "replace: own spec.….locked"],
    ],
    [
      "an added and a removed entry",
      multi([entry("a"), entry("b")]),
      multi([{ name: "c", authentication: managedAuth({ locked: true }) }, entry("a")]),
      [
        "reload: own spec.entries[0]",
        "create: own spec.entries[0]",
        "reload: own spec.entries[1]",
        "delete: own spec.entries[1]",
      ],
    ],
    [
      "the order of entries",
      multi([entry("a"), entry("b")]),
      multi([entry("b"), entry("a")]),
      ["reload: own spec.entries"],
    ],
    [
      "entry_defaults, for the entry that takes them",
      multi([entry("a"), entry("b", { shell: "bash" })]),
      multi([entry("a"), entry("b", { shell: "bash" })], { entry_defaults: { shell: "sh" } }),
      ["reload: entry_defaults spec.entry_defaults.shell"],
    ],
    [
      "a class's variable among the object's",
      [team({ environment: ["A=1"] }), member({ environment: ["B=1"] })],
      [team({ environment: ["A=2"] }), member({ environment: ["B=1"] })],
      ["reload: class spec.defaults.environment[0]"],
    ],
    [
      "the order of variables",
      runner({ environment: ["A=1", "B=1"] }),
      runner({ environment: ["B=1", "A=1"] }),
      ["reload: own spec.environment"],
    ],
    [
      "a pause and a tag under Recreate",
      options(),
      options({ paused: true, tag_list: ["a"] }),
      ["reload: own spec.….tag_list", "replace: own spec.….tag_list"],
    ],
    [
      "a field that goes, so that a default shows",
      [team({ limit: 1 }), member({ limit: 0 })],
      [team({ limit: 1 }), member()],
      ["reload: own spec.limit"],
    ],
    [
      "a Secret's value",
      [fromTokens(), secretWith("tokens", { token: "glrt-one" })],
      [fromTokens(), secretWith("tokens", { token: "glrt-two" })],
      ["reload: own spec.authentication.token Secret tokens"],
    ],
    [
      "another Secret that neither side holds",
      fromTokens(),
      fromTokens("other"),
      ["reload: own spec.authentication.token Secret other"],
    ],
    [
      "the same token moved into a Secret",
      runner({ authentication: ownAuth("glrt-one") }),
      [fromTokens(), secretWith("tokens", { token: "glrt-one" })],
      [],
    ],
    [
      "a class's Secret",
      ...["one", "two"].map((key) => [
        team({
          cache: { type: "s3", s3: { bucket_name: "b", access_key: { value: "id" }, secret_key: fromSecret("s3") } },
        }),
        classSecretWith("s3", { token: key }),
        member(),
      ]),
      ["reload: class spec.defaults.cache.s3.secret_key Secret s3"],
    ],
  ])("%s", async (_title, before, after, expected) => {
    expect(await effectsOf(before, after)).toEqual(expected);
  });

  test.each([
    ["the token's scope", options(), options({ paused: true }), [MAY_UPDATE]],
    [
      "the token's scope in place",
      inPlace(),
      inPlace({ locked: true }),
      [
        "the access token may update runners (scope api or manage_runner); if not, the edit fails and the runner stays as it is",
      ],
    ],
    [
      "a path's id",
      options(),
      byPath("a/b"),
      ["project a/b is not project 7, which only GitLab can tell; if it is, that edit replaces nothing"],
    ],
    [
      "whose token it is",
      runner(),
      fromTokens(),
      ["token is not the managed runner's own; if it is, that runner is kept and nothing is deleted"],
    ],
    [
      "a take-over",
      [],
      options({}, takeOver),
      [
        "take_over has the token of a runner in this scope that no other entry manages, and the access token may read and update it; if not, the entry stalls",
      ],
    ],
    [
      "an encrypted value",
      ...["one", "two"].map((data) => [
        fromTokens(),
        { ...secretWith("tokens", {}), stringData: { token: `ENC[${data}]` } },
      ]),
      ['the key "token" of Secret ci/tokens does not change, since the manifests do not show its value'],
    ],
    [
      "a class that is not given",
      member(),
      member({ limit: 1 }),
      [
        "RunnerClass team grants all, keeps the URL and has no defaults, not even update_strategy, since --from does not have it; add its manifest",
      ],
    ],
  ])("it says what it assumed of %s", async (_title, before, after, expected) => {
    expect((await diff(before, after)).objects[0].assumptions).toEqual(expected);
  });
});

test("fixing an invalid spec does not show the defaults as changes", async () => {
  const { objects } = await diff(runner({ concurrent: "2" }), runner({ concurrent: 2 }));
  expect(objects[0].otherChanges.map(({ field }) => field)).toEqual(["spec.concurrent"]);
});

test("the text shows each effect with its field, and that a masked value changed", async () => {
  const [before, after] = [
    multi([entry("a", { environment: ["NPM_TOKEN=first"] }), entry("b")]),
    multi(
      [entry("a", { environment: ["NPM_TOKEN=second"] }), { name: "b", authentication: managedAuth({ locked: true }) }],
      {
        concurrent: 2,
        runner_replicas: 2,
      },
    ),
  ];
  expect(reportText(await diff(before, after))).toBe(`MultiRunner ci/build: changed
  reload   spec.concurrent
           -concurrent = 1
           +concurrent = 2
  entry "a"
    reload   spec.entries[0].environment[0]
              [[runners]]
             -environment = [ "NPM_TOKEN=[MASKED]" ]
             +environment = [ "NPM_TOKEN=[MASKED, changed]" ]
  entry "b"
    reload   spec.entries[1].authentication.create_options.locked
              [[runners]]
             -token = "[MASKED]"
             +token = "[MASKED, changed]"
    replace  spec.entries[1].authentication.create_options.locked
  other    spec.runner_replicas

Effects: reload, replace
`);
});

test.each([
  [
    "an unknown field",
    runner(),
    runner({ concurent: 2 }),
    "new.yaml:14: error: Runner/build: spec.concurent: unknown field; did you mean concurrent?",
  ],
  [
    "an object defined twice",
    runner(),
    [runner(), runner()],
    "new.yaml:18: error: Runner/build: metadata.name: is defined twice; compare one cluster's manifests at a time",
  ],
  [
    "a Secret that a spec names and that is defined twice",
    [],
    [runner({ authentication: { token: fromSecret("t") } }), ...["a", "b"].map((token) => secretWith("t", { token }))],
    "new.yaml:24: error: Secret/t: metadata.name: is defined twice; compare one cluster's manifests at a time",
  ],
  [
    "a class that is removed while in use",
    [team({}), member()],
    member(),
    "new.yaml:7: error: Runner/build: spec.class_name: there is no RunnerClass team; see kubectl get runnerclasses",
  ],
  [
    "a class's URL, which the API server would refuse",
    team({}),
    team({}, { gitlab_instance_url: "http://127.0.0.1:2" }),
    "new.yaml:6: error: RunnerClass/team: spec.gitlab_instance_url: cannot be changed, since that would replace every runner; make another class",
  ],
])("%s is an error", async (_title, before, after, expected) => {
  expect((await diff(before, after)).errors).toEqual([expected]);
});

describe("the command", { timeout: 60_000 }, () => {
  const replacing = () => filesOf(options(), options({ locked: true }));

  test.each([
    [0, "an effect that is not named", ["--fail-on=roll,delete"]],
    [1, "an effect that is named", ["--fail-on=roll,replace"]],
    [2, "a file that cannot be read, whatever else it finds", ["--fail-on=replace", "missing.yaml"]],
    [2, "a configuration that cannot be read", ["--config=missing.yaml"]],
  ])("exits with %i on %s", async (code, _title, args) => {
    const { from, file } = replacing();
    expect((await runCli(["diff", "--from", from, file, ...args])).code).toBe(code);
  });

  test("exits with 2 when its output cannot be written", async () => {
    const { from, file } = replacing();
    const command = '"$0" "$@" >/dev/full';
    const { code, stderr } = await run("sh", [
      "-c",
      command,
      process.execPath,
      ...PROGRAM,
      "diff",
      "--from",
      from,
      file,
    ]);
    expect({ code, stderr }).toEqual({
      code: 2,
      stderr: "error: the output cannot be written (ENOSPC: no space left on device, write)\n",
    });
  });

  test("prints JSON", async () => {
    const { from, file } = filesOf(options(), options({ paused: true }));
    const causes = [{ field: "spec.authentication.create_options.paused", layer: "own" }];
    expect(JSON.parse((await runCli(["diff", "--from", from, file, "-o", "json"])).stdout)).toEqual({
      effects: ["update"],
      objects: [
        {
          ...{ kind: "Runner", namespace: "ci", name: "build", change: "changed" },
          manager: { effects: [], config: [] },
          entries: [{ name: "build", effects: [{ effect: "update", causes }], config: [] }],
          otherChanges: [],
          assumptions: [MAY_UPDATE],
        },
      ],
      warnings: [],
      errors: [],
    });
  });
});

describe("an edit of a class shows for each member", () => {
  const capped = (max_concurrent) => ({ tenants: [{ namespaces: ["*"], max_concurrent }] });
  const privileged = { executor_config: { privileged: true } };
  const invalid = { executor_config: { privileged: true, service_account: "Jobs" } };
  const suspended = { suspended_namespaces: ["*"] };

  test.for([
    ["a suspension", {}, {}, suspended, ["suspend: class spec.suspended_namespaces"]],
    ["its end", {}, suspended, {}, ["resume: class spec.suspended_namespaces"]],
    ["another team's suspension", {}, {}, { suspended_namespaces: ["other"] }, []],
    ["a ceiling", { concurrent: 50 }, {}, capped(20), ["lower: class spec.tenants", "reload: class spec.tenants"]],
    ["a ceiling that it is below", { concurrent: 20 }, {}, capped(20), []],
    ["the end of a ceiling", { concurrent: 50 }, capped(20), {}, ["reload: class spec.tenants"]],
    [
      "a field that it loses",
      privileged,
      {},
      { allowed_fields: [] },
      ["drop: own spec.executor_config", "reload: own spec.executor_config.privileged"],
    ],
    [
      "what it misses while it is stalled",
      invalid,
      {},
      { ...suspended, defaults: { output_limit: 7 }, allowed_fields: ["executor_config.service_account"] },
      [
        "suspend: class spec.suspended_namespaces",
        "miss: class spec.defaults.output_limit, own spec.executor_config.privileged",
      ],
    ],
  ])("%s", async ([, spec, before, after, effects]) => {
    expect(await effectsOf([team({}, before), member(spec)], [team({}, after), member(spec)])).toEqual(effects);
  });

  test("a field that the member itself adds is still an error", async () => {
    const narrow = team({}, { allowed_fields: [] });
    const { errors } = await diff([narrow, member()], [narrow, member(privileged)]);
    expect(errors).toEqual([expect.stringContaining("spec.executor_config: must be removed")]);
  });
});
