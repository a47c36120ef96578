import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parentObject } from "../../lib/api/parent.ts";
import { readRunnerSet } from "../../lib/api/runner-set.ts";
import { startControlPlane } from "../helpers/cluster/control-plane.ts";
import { applyCrds } from "../helpers/cluster/install.ts";
import { mayDo } from "../helpers/cluster/scenario-access.ts";
import {
  bringYourOwn,
  createNamespace,
  EXAMPLES,
  managed,
  parentOf,
  readManifests,
} from "../helpers/cluster/scenario-objects.ts";
import { ACCEPTED_SPECS, BROKEN_RULES } from "./spec-samples.ts";

let cluster = {};

beforeAll(async () => {
  cluster = await startControlPlane();
  await applyCrds(cluster, "metacontroller/crds");
});
afterAll(() => cluster.stop?.());

const admit = (parent) => cluster.api.create(parent, { dryRun: "All", fieldValidation: "Strict" });

function zodMessages(parent) {
  const { manager, entries } = readRunnerSet(parentObject.parse(parent));
  return [manager, ...entries].flatMap(({ problems }) => problems.map(({ message }) => message));
}

describe.each([
  ["Runner", "runners", (entry, shared) => ({ ...entry, ...shared })],
  ["MultiRunner", "multirunners", (entry, shared) => ({ entries: [{ name: "one", ...entry }], ...shared })],
])("the %s CRD", (_kind, plural, specOf) => {
  const parentWith = ({ entry, shared }) => parentOf("default", "ci", specOf({ ...bringYourOwn(), ...entry }, shared));

  test.each(BROKEN_RULES)("refuses as the service does: $message", async (sample) => {
    await expect(admit(parentWith(sample))).rejects.toThrow(sample.message);
    expect(zodMessages(parentWith(sample))).toContainEqual(expect.stringContaining(sample.message));
  });

  test("has no rule that the samples above leave out", () => {
    const [crd] = readManifests(`crds/${plural}.yaml`);
    const messages = [...JSON.stringify(crd).matchAll(/"rule":"[^"]+","message":"([^"]+)"/g)].map((match) => match[1]);
    expect(messages.length).toBeGreaterThan(0);
    expect(messages.filter((text) => !BROKEN_RULES.some(({ message }) => text.startsWith(message)))).toEqual([]);
  });

  test.each(ACCEPTED_SPECS)("keeps, and the service accepts, $title", async (sample) => {
    const parent = parentWith(sample);
    expect((await admit(parent)).spec).toMatchObject(parent.spec);
    expect(zodMessages(parent)).toEqual([]);
  });
});

test.each([
  ["two entries of one name", ["twin", "twin"], "Duplicate value"],
  ["no entry", [], "at least 1"],
  ["101 entries", Array.from({ length: 101 }, (_, at) => `entry-${at}`), "at most 100"],
])("a MultiRunner with %s is refused by the CRD and by the service", async (_title, names, message) => {
  const parent = parentOf("default", "ci", { entries: names.map((name) => ({ name, ...bringYourOwn() })) });
  await expect(admit(parent)).rejects.toThrow(message);
  expect(zodMessages(parent)).toHaveLength(1);
});

test("the rules' cost allows 100 entries", async () => {
  const entries = Array.from({ length: 100 }, (_, at) => ({ name: `linux / ${at}.x`, ...managed() }));
  expect((await admit(parentOf("default", "ci", { entries }))).spec.entries).toEqual(entries);
});

const GO_STATUS = {
  ready: true,
  config_map_version: "a".repeat(40),
  observed_generation: 1,
  conditions: [
    { type: "Ready", status: "True", reason: "Reconciled", message: "", lastTransitionTime: "2026-01-02T03:04:05Z" },
  ],
};

test.each([
  ["Runner", managed(), { runner_id: 5, registration_hash: "b".repeat(40), token_expires_at: "2027-01-02T03:04:05Z" }],
  [
    "MultiRunner",
    { entries: [{ name: "one", ...managed() }] },
    { runner_ids: { one: 5 }, registration_hashes: { one: "b".repeat(40) } },
  ],
])("a %s keeps the status that the Go operator wrote", async (kind, spec, own) => {
  const status = { ...GO_STATUS, ...own };
  await cluster.api.create(parentOf("default", "moved", spec));
  expect((await cluster.api.patch(kind, "default", "moved/status", { status })).status).toEqual(status);
});

test("kubectl admits every example", async () => {
  const output = await cluster.kubectl(["apply", "--dry-run=server", "--output=name", "-f", "metacontroller/examples"]);
  expect(output.match(/^(multi)?runner\./gm)).toHaveLength(EXAMPLES.length);
});

const lacksCrds = !process.env.METACONTROLLER_CRDS;

test.skipIf(lacksCrds)("kubectl apply -k installs everything, twice over (needs METACONTROLLER_CRDS)", async () => {
  await applyCrds(cluster, process.env.METACONTROLLER_CRDS);
  const apply = () => cluster.kubectl(["apply", "--warnings-as-errors", "-k", "metacontroller"]);
  expect((await apply()).match(/controller\.metacontroller\.k8s\.io\/\S+ created/g)).toHaveLength(4);
  expect(await apply()).not.toContain("created");
});

test("the narrow role's Helm values hold the same rules as its component", () => {
  const [{ clusterRole }] = readManifests("narrow-role/helm-values.yaml");
  expect(clusterRole.rules).toEqual(readManifests("narrow-role/cluster-role.yaml")[0].rules);
});

describe("the shipped roles", () => {
  const may = (role, right, namespace = "jobs") =>
    mayDo(cluster.api, { account: `jobs:${role}`, namespace, right, group: right.includes("budgets") ? "policy" : "" });

  beforeAll(async () => {
    await createNamespace(cluster.api, "jobs");
    await cluster.kubectl(["apply", "-f", "metacontroller/roles.yaml"]);
    for (const role of ["executor", "pdb"]) {
      const binding = [`--clusterrole=gitlab-runner-hooks-${role}`, `--serviceaccount=jobs:${role}`];
      await cluster.kubectl(["create", "rolebinding", role, "--namespace=jobs", ...binding]);
    }
  });

  test.each([
    ["executor", "pods", "create delete get list watch"],
    ["executor", "pods/exec", "create delete get patch"],
    ["executor", "pods/attach", "create delete get patch"],
    ["executor", "pods/log", "get list"],
    ["executor", "secrets", "create delete get update"],
    ["executor", "services", "create get"],
    ["executor", "serviceaccounts", "get"],
    ["executor", "events", "list watch"],
    ["executor", "serviceaccounts/token", ""],
    ["executor", "configmaps", ""],
    ["executor", "poddisruptionbudgets", ""],
    ["pdb", "poddisruptionbudgets", "create get"],
    ["pdb", "pods", ""],
  ])("%s may do to %s exactly [%s], and nothing in another namespace", async (role, resource, expected) => {
    const verbs = ["create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"];
    const allowedIn = async (namespace) => {
      const answers = await Promise.all(verbs.map((verb) => may(role, `${verb} ${resource}`, namespace)));
      return verbs.filter((_, at) => answers[at]).join(" ");
    };
    expect(await allowedIn("jobs")).toBe(expected);
    expect(await allowedIn("default")).toBe("");
  });
});
