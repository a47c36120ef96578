import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parentObject } from "../../lib/api/parent.ts";
import { applyPlans } from "../../lib/cli/adopt/apply.ts";
import { addressOf, withoutContent } from "../../lib/cli/adopt/carry-out.ts";
import { planAdoption } from "../../lib/cli/adopt/plan.ts";
import { Refusal, titleOf } from "../../lib/cli/adopt/steps.ts";
import { listClusterWide } from "../../lib/cli/adopt/survey.ts";
import { Cluster } from "../../lib/cli/objects/cluster.ts";
import { KubectlError } from "../../lib/cli/objects/kubectl.ts";
import { clusterObject, Objects } from "../../lib/cli/objects/objects.ts";
import { listParents, selector } from "../../lib/cli/objects/parents.ts";
import { check } from "../../lib/render/check.ts";
import { resolve } from "../../lib/resolve/request.ts";
import { DEFAULT_SETTINGS } from "../../lib/settings/settings.ts";
import { CA, goFinalizer, goObjects, goRemains, ourFinalizer } from "../helpers/go-objects.ts";
import {
  base64,
  configIn,
  fromSecret,
  managedAuth,
  ownAuth,
  parentWith,
  recordIn,
  unbase64,
} from "../helpers/manifests.ts";

const NOW = Date.parse("2026-06-01T00:00:00Z");
const URL = "http://127.0.0.1:1";
const RUNNER = { id: 41, token: "glrt-standin-adopted", expiresAt: "2026-07-01T00:00:00Z" };
const settings = { ...DEFAULT_SETTINGS, buildNamespaces: [{ name: "jobs", from: ["*"] }] };

/** What the Go operator leaves, with its manager running. */
function leftByGo(spec = { authentication: managedAuth() }) {
  const parent = parentWith({ gitlab_instance_url: URL, ...spec }, { uid: "uid-1", generation: 1 });
  parent.metadata.finalizers = [goFinalizer(parent.kind), ourFinalizer(parent.kind)];
  const { status, objects } = structuredClone(goObjects(parent, () => RUNNER));
  const state = { parent: { ...parent, status }, objects, elsewhere: [] };
  const { metadata, spec: manager } = one(state, "Deployment");
  const named = (suffix) => ({ ...manager.template.metadata, name: metadata.name + suffix, namespace: "ci" });
  objects.push(
    { apiVersion: "apps/v1", kind: "ReplicaSet", metadata: named("-1"), spec: manager },
    { apiVersion: "v1", kind: "Pod", metadata: named("-1-a"), spec: manager.template.spec },
  );
  return state;
}

const one = (state, kind) => state.objects.find((object) => object.kind === kind);
const parsed = (objects) => objects.map((object) => clusterObject.parse(object));

function planOf(state) {
  const objects = parsed(state.objects);
  const target = { object: clusterObject.parse(state.parent), parent: parentObject.parse(state.parent) };
  const survey = {
    targets: [target],
    classes: new Objects([]),
    objects: objects.filter(({ metadata }) => metadata.namespace === "ci"),
    bindings: objects.filter(({ kind }) => kind === "RoleBinding"),
  };
  return planAdoption(target.object.metadata.uid, survey, {
    settings: state.settings ?? settings,
    elsewhere: parsed(state.elsewhere),
    now: NOW,
  });
}

function take(state, { kind, object, index }) {
  if (kind === "unfinalize") state.parent.metadata.finalizers.splice(index, 1);
  if (kind !== "replace" && kind !== "delete") return;
  state.objects = state.objects.filter((other) => titleOf(other) !== titleOf(object));
  if (kind === "replace") state.objects.push(object);
}

const hookView = (state) =>
  check(
    resolve({ parent: parentObject.parse(state.parent), children: [], related: parsed(state.objects) }, settings),
    NOW,
  );

/** Takes the steps up to the first wait. */
function adopt(state) {
  for (const { action } of planOf(state).steps) {
    if (action.kind === "wait") break;
    take(state, action);
  }
  return state;
}

/** Adds the children that the hook asks for, with the manager available. */
function runNewManager(state) {
  const added = hookView(state).dryRun.children.filter(({ kind }) => !["Secret", "ServiceAccount"].includes(kind));
  state.objects.push(
    ...added.map((child) => ({ ...child, status: { replicas: 1, updatedReplicas: 1, availableReplicas: 1 } })),
  );
  return state;
}

const sentences = (state) => planOf(state).steps.map(({ sentence }) => sentence);

describe("adopting from the Go operator", () => {
  test("the hook is then not blocked, and finds the runner with its id, token, hash and expiry", () => {
    const state = adopt(leftByGo());
    const { blockers, dryRun } = hookView(state);
    expect(blockers).toEqual([]);
    expect(dryRun.record).toMatchObject({
      uid: "uid-1",
      runners: [{ ...RUNNER, entry: "build", url: URL, hash: state.parent.status.registration_hash }],
      retiring: [],
    });
  });

  test("a run that is cut off after any step is finished by the next, and no step is taken twice", () => {
    const state = leftByGo({ authentication: managedAuth(), caCertificate: { value: CA } });
    const taken = [];
    for (let steps = planOf(state).steps; steps.length > 0; steps = planOf(state).steps) {
      const { sentence, action } = steps.find((step) => step.action.kind !== "probe");
      expect(taken).not.toContain(sentence);
      taken.push(sentence);
      if (action.kind === "wait") runNewManager(state);
      take(state, action);
      if (!one(state, "Pod")) continue;
      expect(configIn(one(state, "Secret")).runners[0].token).toBe(RUNNER.token);
      expect(unbase64(one(state, "Secret").data["ca.crt"])).toBe(CA);
      expect(goRemains(state.objects).map(({ kind }) => kind)).toContain("RoleBinding");
    }
    expect(goRemains([state.parent, ...state.objects])).toEqual([]);
  });

  test.each([[[goFinalizer("Runner")]], [[]]])(
    "with the finalizers %j, only the probe precedes the wait for ours",
    (finalizers) => {
      const state = leftByGo();
      state.parent.metadata.finalizers = finalizers;
      expect(sentences(state).slice(0, 3)).toEqual([
        expect.stringMatching(/^check that the Go operator/),
        "wait until Metacontroller has added its finalizer",
        expect.stringMatching(/^record the runners/),
      ]);
    },
  );

  test("without Metacontroller a run ends at the wait, having written only the probe", async () => {
    const state = leftByGo();
    state.parent.metadata.finalizers.pop();
    const verbs = [];
    const planFor = async () => new Map([["it", planOf(state)]]);
    const kubectl = async ([verb]) => verbs.push(verb) && "MQ==";
    const verdicts = await applyPlans(await planFor(), { kubectl, planFor, say: () => {}, deadline: 0 });
    expect(verdicts.get("it").steps[0].sentence).toBe("wait until Metacontroller has added its finalizer");
    expect(verbs).toEqual(["patch", "get", "patch"]);
  }, 30_000);

  test("a token stays with the GitLab and the hash that it was made for when the spec has moved on", () => {
    const state = leftByGo();
    Object.assign(state.parent.spec, {
      gitlab_instance_url: "http://127.0.0.1:2",
      authentication: managedAuth({ paused: true }),
    });
    expect(planOf(state).notes).toEqual([expect.stringContaining("so the service will replace it")]);
    const [runner] = recordIn(one(adopt(state), "Secret")).runners;
    expect(runner).toMatchObject({ url: URL, hash: state.parent.status.registration_hash });
  });

  test("a user's own token is never recorded under an id left in status", () => {
    const state = leftByGo({ authentication: ownAuth() });
    Object.assign(state.parent.status, { runner_id: 9, registration_hash: "old" });
    expect(planOf(state).notes).toEqual([expect.stringContaining("runner 9 is not adopted")]);
    expect(recordIn(one(adopt(state), "Secret")).runners).toEqual([]);
  });

  test("an entry added since the Go operator stopped is announced and does not block the others", () => {
    const state = leftByGo({ entries: [{ name: "a", authentication: managedAuth() }] });
    state.parent.spec.entries.push({ name: "b", authentication: managedAuth() });
    expect(planOf(state).notes).toEqual([
      'entry "a": runner 41 keeps its id and token',
      'entry "b": it has no runner yet, so the service will create one',
    ]);
  });

  test("an account that the spec no longer wants is left to the old pod and deleted after it", () => {
    const state = leftByGo({ authentication: managedAuth(), runner_service_account: { name: "mine" } });
    const steps = sentences(state);
    const aboutAccount = steps.filter((sentence) => sentence.includes("ServiceAccount"));
    expect(aboutAccount).toEqual(["delete the old ServiceAccount ci/gitlab-runner-build"]);
    expect(steps.indexOf(aboutAccount[0])).toBeGreaterThan(
      steps.indexOf("wait until the old pod has finished its jobs"),
    );
  });

  test("a MultiRunner of the same name keeps its manager and bindings", () => {
    const state = leftByGo();
    const alone = sentences(state);
    state.objects.push(...leftByGo({ entries: [{ name: "a", authentication: ownAuth() }] }).objects);
    expect(sentences(state)).toEqual(alone);
  });

  test("a build namespace that adopt was not told of is a note, since the service may allow it", () => {
    const state = leftByGo({ authentication: ownAuth(), executor_config: { namespace: "jobs" } });
    expect(planOf({ ...state, settings: DEFAULT_SETTINGS }).notes).toEqual([
      expect.stringContaining("settings.buildNamespaces"),
    ]);
  });

  test.each([
    ["its pod is not available", (state) => delete one(state, "Deployment").status, "waiting for"],
    ["status tells of a fault", (state) => Object.assign(state.parent.status, { ready: false }), "waiting for"],
    [
      "the hook has not seen the latest edit",
      (state) => Object.assign(state.parent.metadata, { generation: 2 }),
      "waiting for",
    ],
    [
      "it is not bound in a build namespace",
      (state) => {
        const secret = one(state, "Secret");
        const grants = [
          { namespace: "jobs", role: "executor", serviceAccount: "gitlab-runner-build", ownsAccount: true },
        ];
        secret.data["registrations.json"] = base64(JSON.stringify({ ...recordIn(secret), grants }));
      },
      "no RoleBinding in jobs",
    ],
  ])("the old manager is not stopped for a new one while %s", (_title, spoil, cause) => {
    const state = runNewManager(adopt(leftByGo()));
    expect(planOf(state).steps[0].action.kind).toBe("delete");
    spoil(state);
    expect(planOf(state).steps[0].action).toEqual({ kind: "wait", cause: expect.stringContaining(cause) });
  });
});

describe("refusals", () => {
  const lease = (age) => ({
    apiVersion: "coordination.k8s.io/v1",
    kind: "Lease",
    metadata: { name: "e47991d1.k8s.alekc.dev", namespace: "system" },
    spec: { renewTime: new Date(NOW - age * 1000).toISOString(), leaseDurationSeconds: 15 },
  });
  const operator = (image, replicas) => ({
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "operator", namespace: "system" },
    spec: { template: { spec: { containers: [{ image }] } } },
    status: { replicas },
  });
  const inSecret = (change) => (state) => change(one(state, "Secret"));
  const without = (kind) => (state) => state.objects.splice(state.objects.indexOf(one(state, kind)), 1);
  const deletionTimestamp = "2026-06-01T00:00:00Z";

  test.each([
    ["a fresh Lease", (state) => state.elsewhere.push(lease(5)), "still appears to run: its Lease"],
    [
      "an operator with pods",
      (state) => state.elsewhere.push(operator("alekc/gitlab-runner-operator:2", 1)),
      "has pods",
    ],
    ["no id", (state) => delete state.parent.status.runner_id, "no runner id"],
    ["no hash", (state) => delete state.parent.status.registration_hash, "no registration hash"],
    ["no token", inSecret(({ data }) => Object.assign(data, { "authentication-token-build": "" })), "no token under"],
    ["no Secret", without("Secret"), "the token of runner 41, is missing"],
    [
      "a stranger's Secret",
      inSecret(({ data }) => delete data["authentication-token-build"]),
      "neither the Go operator's",
    ],
    [
      "a broken config.toml",
      inSecret(({ data }) => Object.assign(data, { "config.toml": base64("[") })),
      "no readable config.toml",
    ],
    [
      "a damaged record",
      inSecret(({ data }) => Object.assign(data, { "registrations.json": base64("{") })),
      "is damaged",
    ],
    [
      "another controller's Secret",
      inSecret(({ metadata }) =>
        Object.assign(metadata, { ownerReferences: [{ kind: "Vault", name: "v", uid: "u", controller: true }] }),
      ),
      "belongs to the Vault v",
    ],
    [
      "a Secret that is going",
      inSecret(({ metadata }) => Object.assign(metadata, { deletionTimestamp })),
      "remove its ownerReferences",
    ],
    [
      "an object that is going",
      (state) => Object.assign(state.parent.metadata, { deletionTimestamp }),
      "it is being deleted",
    ],
    [
      "a credential that is gone",
      (state) => Object.assign(state.parent.spec.authentication, { access_token: fromSecret("gone") }),
      'Secret "gone" is not in this namespace',
    ],
    [
      "another name that is taken",
      (state) =>
        state.objects.push({
          apiVersion: "v1",
          kind: "ConfigMap",
          metadata: { name: "gitlab-runner-build", namespace: "ci" },
        }),
      "ConfigMap gitlab-runner-build; delete or rename them",
    ],
  ])("%s is named as the cause", (_title, spoil, cause) => {
    const state = leftByGo();
    spoil(state);
    expect(() => planOf(state)).toThrow(Refusal);
    expect(() => planOf(state)).toThrow(cause);
  });

  test.each([
    ["an expired Lease", lease(20)],
    ["an operator scaled to zero", operator("alekc/gitlab-runner-operator:2", undefined)],
    ["another operator of that name", operator("gitlab-org/gitlab-runner-operator:1", 1)],
  ])("%s is no cause", (_title, object) => {
    expect(sentences({ ...leftByGo(), elsewhere: [object] })).toEqual(sentences(leftByGo()));
  });

  test("a step that something keeps undoing is given up", async () => {
    const plans = new Map([["it", { steps: planOf(leftByGo()).steps.slice(1, 2) }]]);
    const run = {
      kubectl: async () => "",
      planFor: async (titles) => (titles.length > 0 ? plans : new Map()),
      say: () => {},
      deadline: 0,
    };
    expect((await applyPlans(plans, run)).get("it").refusal).toContain("keeps undoing");
  });

  test.each(["probe", "replace"])("a denied %s of the Secret shows no token", async (kind) => {
    const steps = planOf(leftByGo()).steps.filter(({ action }) => action.kind === kind);
    const plans = new Map([["it", { steps }]]);
    const run = {
      kubectl: () => Promise.reject(new KubectlError("write", `denied: ${RUNNER.token} ${base64(RUNNER.token)}`)),
      planFor: async (titles) => (titles.length > 0 ? plans : new Map()),
      say: () => {},
      deadline: 0,
    };
    expect((await applyPlans(plans, run)).get("it").refusal).toMatch(/^could not .* denied: \[masked\] \[masked\]$/);
  });
});

describe("adopting a restored copy", () => {
  function restored() {
    const state = leftByGo();
    const { children } = hookView(adopt(state)).dryRun;
    const ownerReferences = [{ kind: "Runner", name: "build", uid: "uid-1", controller: true }];
    const objects = children.map((child) => {
      const annotations = { "metacontroller.k8s.io/last-applied-configuration": JSON.stringify(child) };
      return { ...child, metadata: { ...child.metadata, ownerReferences, annotations, finalizers: ["kept"] } };
    });
    return {
      parent: parentWith(state.parent.spec, { uid: "uid-2", finalizers: [ourFinalizer("Runner")] }),
      objects,
      elsewhere: [],
    };
  }

  test("no trace of the old uid remains, and the runner and the finalizers do", () => {
    const state = adopt(restored());
    expect(JSON.stringify(state.objects)).not.toContain("uid-1");
    expect(hookView(state)).toMatchObject({ blockers: [], observed: { record: { uid: "uid-2", runners: [RUNNER] } } });
    expect(one(state, "Secret").metadata.finalizers).toEqual(["kept"]);
    expect(sentences(state)).toEqual([]);
  });

  test("a copy is refused while its original still uses the runner", () => {
    const elsewhere = [parentWith({}, { namespace: "first", uid: "uid-1" })];
    expect(() => planOf({ ...restored(), elsewhere })).toThrow("in use by the Runner first/build");
  });
});

test("kubectl's complaints about a Secret show no token, plain or encoded", () => {
  const secret = one(adopt(leftByGo()), "Secret");
  const quoted = [...Object.values(secret.data), ...Object.values(secret.data).map(unbase64), RUNNER.token];
  expect(withoutContent(`denied: ${quoted.join(" ")}`, secret)).toMatch(/^denied:( \[masked\])+$/);
});

test.each([
  ["build", true],
  ["Runner/build", true],
  ["runner.gitlab.k8s.alekc.dev/build", true],
  ["multirunner/build", false],
  ["other", false],
])("%s picks the Runner build: %s", (reference, isPicked) => {
  expect(selector(reference)({ parent: parentWith({}) })).toBe(isPicked);
});

describe("another project's runners are never meant", () => {
  const BARE = /(?<=[ ,])(multi)?runners?(?=[ ,/]|$)/i;

  test("by adopt's calls", async () => {
    const calls = [`patch ${addressOf(parentWith({})).join(" ")}`];
    const kubectl = async (args) => calls.push(args.join(" ")) && '{"items": []}';
    const cluster = new Cluster(kubectl);
    await Promise.all([listParents(cluster, "current"), listClusterWide(cluster)]);
    expect(calls.filter((call) => /runner/i.test(call))).toHaveLength(3);
    expect(calls.filter((call) => BARE.test(call))).toEqual([]);
  });

  test.each(["install", "migration"])("by the commands in docs/%s.md", (page) => {
    const commands = readFileSync(`docs/${page}.md`, "utf8").match(/kubectl [^`|\n]*/g);
    expect(commands.filter((command) => BARE.test(command))).toEqual([]);
  });
});
