import { describe, expect, test } from "vitest";
import { classWith, managedAuth, ownAuth } from "../helpers/manifests.ts";
import { rendered } from "../helpers/offline.ts";

const under = (classSpec, spec) =>
  rendered(
    { class_name: "team", ...spec },
    { related: [classWith({ tenants: [{ namespaces: ["*"] }], ...classSpec })] },
  );
const entry = (name, fields = {}) => ({ name, authentication: ownAuth(), ...fields });

describe("merging", () => {
  test("takes the class's value, then entry_defaults', then the entry's own", () => {
    const { config, problems, warnings } = under(
      {
        defaults: {
          concurrent: 9,
          limit: 1,
          output_limit: 1,
          executor_config: {
            image: "class",
            node_selector: { a: "class", b: "class" },
            pull_policy: ["always", "never"],
          },
        },
      },
      {
        entry_defaults: { limit: 2, executor_config: { node_selector: { b: "defaults", c: "defaults" } } },
        entries: [
          entry("plain"),
          entry("own", {
            limit: 3,
            output_limit: null,
            executor_config: { node_selector: { c: "own" }, pull_policy: ["never"] },
          }),
        ],
      },
    );
    expect({ problems, warnings, concurrent: config.concurrent }).toEqual({
      problems: [],
      warnings: [],
      concurrent: 9,
    });
    expect(config.runners).toMatchObject([
      {
        limit: 2,
        output_limit: 1,
        kubernetes: {
          image: "class",
          node_selector: { a: "class", b: "defaults", c: "defaults" },
          pull_policy: ["always", "never"],
        },
      },
      {
        limit: 3,
        output_limit: 1,
        kubernetes: { image: "class", node_selector: { a: "class", b: "defaults", c: "own" }, pull_policy: ["never"] },
      },
    ]);
  });

  test("merges variables by name, each in its default's place", () => {
    const fromSecret = { name: "A", valueFrom: { secretKeyRef: { name: "s", key: "k" } } };
    const { table, pod } = under(
      { defaults: { environment: ["A=class", "B=$A"], runner_env: [fromSecret, { name: "B", value: "class" }] } },
      { environment: ["C=own", "A=own=1"], runner_env: [{ name: "A", value: "own" }] },
    );
    expect(table.environment).toEqual(["A=own=1", "B=$A", "C=own"]);
    expect(pod.spec.containers[0].env.filter(({ name }) => name.length === 1)).toEqual([
      { name: "A", value: "own" },
      { name: "B", value: "class" },
    ]);
  });

  test("lets entry_defaults carry the access token and the scope, without a class", () => {
    const { config, problems, warnings } = rendered({
      concurrent: 5,
      entry_defaults: { authentication: { ...managedAuth(), update_strategy: "InPlace" } },
      entries: [
        { name: "bare" },
        { name: "tagged", authentication: { create_options: { tag_list: ["a"] } } },
        { name: "by path", authentication: { create_options: { runner_type: "group_type", group_path: "a" } } },
        entry("own"),
      ],
    });
    expect({ problems, warnings, tokens: config.runners.map(({ token }) => token) }).toEqual({
      problems: [],
      warnings: [],
      tokens: [...Array(3).fill("glrt-PLACEHOLDER"), ownAuth().token.value],
    });
  });

  test.for([
    [{ runner_service_account: { annotations: { a: "b" } } }, { runner_service_account: { name: "mine" } }],
    [{ cache: { type: "s3", s3: { bucket_name: "b" } } }, { cache: { type: "gcs", gcs: { bucket_name: "b" } } }],
    [
      { runner_security_context: { seccompProfile: { type: "Localhost", localhostProfile: "p" } } },
      { runner_security_context: { seccompProfile: { type: "RuntimeDefault" } } },
    ],
    [{ authentication: { update_strategy: "InPlace" } }, {}],
  ])("drops the default %j where the object chooses an alternative", ([defaults, spec]) => {
    const { children, problems, warnings } = under({ defaults }, spec);
    expect({ children, problems, warnings }).toEqual({ children: rendered(spec).children, problems: [], warnings: [] });
  });

  test.for([
    ["https://gitlab.com/", "https://class.example"],
    [undefined, "https://class.example"],
    ["https://own.example", "https://own.example"],
  ])("reads the URL %s as %s", ([url, used]) => {
    expect(under({ gitlab_instance_url: "https://class.example" }, { gitlab_instance_url: url }).table.url).toBe(used);
  });

  test("takes no URL, token, options or replicas from a class's defaults", () => {
    const defaults = {
      gitlab_instance_url: "https://class.example",
      runner_replicas: 5,
      authentication: managedAuth(),
    };
    expect(under({ defaults }, {}).children).toEqual(rendered({}).children);
  });
});

test("a finding says where its value was written", () => {
  const { problems, warnings } = under(
    { defaults: { executor_config: { cpu_limit: "plenty" }, environment: ["A=1"] } },
    {
      entry_defaults: { executor_config: { memory_limit: "plenty" }, limits: 1 },
      entries: [entry("a", { environment: ["no equals sign"] })],
    },
  );
  expect(problems.map((problem) => problem.replace(/: (must|is) .*/, "")).sort()).toEqual([
    "InvalidSpec RunnerClass team: spec.defaults.executor_config.cpu_limit",
    "InvalidSpec spec.entry_defaults.executor_config.memory_limit",
  ]);
  expect(warnings).toEqual([
    "UnknownField spec.entry_defaults.limits: unknown field; did you mean limit?",
    expect.stringMatching(/^NoEffect spec\.entries\[0\]\.environment\[0\]: /),
  ]);
});

test("an object that overrides a bad default works", () => {
  expect(under({ defaults: { concurrent: "many" } }, { concurrent: 2 }).config.concurrent).toBe(2);
});

test("defaults count towards the limits, and are refused before they are merged", () => {
  const pod_labels = Object.fromEntries(Array.from({ length: 5001 }, (_, index) => [`l${index}`, "v"]));
  const { problems } = rendered({ entry_defaults: { executor_config: { pod_labels } }, entries: [entry("a")] });
  expect(problems).toEqual([
    expect.stringContaining("spec.entry_defaults.executor_config.pod_labels: goes beyond the limit of 5000"),
  ]);
  expect(under({ defaults: { executor_config: { pod_labels } } }, {}).problems).toEqual([
    expect.stringContaining("ClassInvalid"),
  ]);
});

test("merging stops once the entries have used up the object's limit", () => {
  const node_selector = Object.fromEntries(Array.from({ length: 4900 }, (_, index) => [`l${index}`, "v"]));
  const entries = Array.from({ length: 100 }, (_, index) =>
    entry(`e${index}`, { executor_config: { node_selector: { a: "b" } } }),
  );
  const { problems, children } = rendered({ entry_defaults: { executor_config: { node_selector } }, entries });
  expect({ problem: problems[0], children }).toEqual({
    problem: expect.stringContaining("spec.entries[5]: with its defaults, takes the object beyond the limit of 20000"),
    children: [],
  });
});

describe("allowed_fields", () => {
  const allowed_fields = [
    "concurrent",
    "executor_config.image",
    "executor_config.pod_labels.example.com/team",
    "cache",
  ];
  const refused = (spec) =>
    under({ allowed_fields, gitlab_instance_url: "https://class.example/" }, spec).problems.map(
      (problem) => /^FieldNotAllowed (.*): must be removed/.exec(problem)?.[1] ?? problem,
    );

  test.for([
    [
      {
        concurrent: 2,
        executor_config: { image: "a", pod_labels: { "example.com/team": "a" } },
        cache: { type: "gcs", gcs: { bucket_name: "b" } },
      },
      [],
    ],
    [{ gitlab_instance_url: "https://gitlab.com/", runner_replicas: 1, caCertificate: {}, limit: null }, []],
    [{ gitlab_instance_url: "https://class.example" }, []],
    [
      { gitlab_instance_url: "https://own.example", runner_replicas: 2 },
      ["spec.gitlab_instance_url", "spec.runner_replicas"],
    ],
    [
      { extra_config: "limit = 1", executor_config: { privileged: false, pod_labels: { a: "b" } } },
      ["spec.extra_config", "spec.executor_config.privileged", "spec.executor_config.pod_labels.a"],
    ],
    [{ environment: [] }, ["spec.environment"]],
    [
      { entry_defaults: { limit: 1 }, entries: [entry("a", { shell: "sh" })] },
      ["spec.entry_defaults.limit", "spec.entries[0].shell"],
    ],
  ])("of %j refuses %j", ([spec, paths]) => {
    expect(refused(spec)).toEqual(paths);
  });

  test.for([{}, { a: null }])("cannot be passed by the empty map %j, which drops no default", (annotations) => {
    const { pod, problems } = under(
      { allowed_fields: ["runner_service_account.name"], defaults: { runner_service_account: { name: "locked" } } },
      { runner_service_account: { annotations } },
    );
    expect({ problems, account: pod.spec.serviceAccountName }).toEqual({ problems: [], account: "locked" });
  });

  test("holds back only the entry that breaks it, and names what is allowed", () => {
    const { config, problems } = under(
      { allowed_fields: ["limit"] },
      { entries: [entry("good"), entry("bad", { shell: "sh" })] },
    );
    expect({ names: config.runners.map(({ name }) => name), problems }).toEqual({
      names: ["good"],
      problems: [
        "FieldNotAllowed spec.entries[1].shell: must be removed; RunnerClass team allows class_name, authentication, limit",
      ],
    });
  });
});
