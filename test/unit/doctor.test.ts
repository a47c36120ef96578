import { describe, expect, test } from "vitest";
import { classLabel } from "../../lib/api/class.ts";
import { writeMarker } from "../../lib/api/marker.ts";
import { childMetadata, managerLabels, systemId } from "../../lib/api/names.ts";
import { emptyRecord, writeRecord } from "../../lib/api/record.ts";
import { API_VERSION } from "../../lib/api/spec.ts";
import { readAdmission } from "../../lib/cli/doctor/admission.ts";
import { examine } from "../../lib/cli/doctor/examine.ts";
import { formatJson, formatText } from "../../lib/cli/doctor/format.ts";
import { modelJobPod } from "../../lib/cli/doctor/job-pod.ts";
import { checkLogs } from "../../lib/cli/doctor/manager-log.ts";
import { Cluster } from "../../lib/cli/objects/cluster.ts";
import { KubectlError } from "../../lib/cli/objects/kubectl.ts";
import { printable } from "../../lib/cli/printable.ts";
import { MINUTE } from "../../lib/core/time.ts";
import { createBody, wantedRunner } from "../../lib/resolve/wanted.ts";
import { DEFAULT_SETTINGS } from "../../lib/settings/settings.ts";
import { API_TOKEN, PROJECT_ID, StandInGitLab } from "../fakes/gitlab/gitlab.ts";
import { kubectlOver } from "../fakes/kubectl.ts";
import { lines } from "../helpers/cluster/doctor.ts";

const URL = "https://127.0.0.1:1";
const OTHER_URL = "https://127.0.0.1:2";
const NOW = Date.parse("2026-01-01T12:00:00Z");
const EARLIER = "2026-01-01T11:55:00Z";
const PARENT = { kind: "Runner", name: "ci", namespace: "team", uid: "uid-1" };
const IN_PROJECT = { runner_type: "project_type", scopeId: PROJECT_ID };

const secret = (metadata, key, text) => ({ apiVersion: "v1", kind: "Secret", metadata, data: { [key]: btoa(text) } });

/** A ready Runner whose runner is in contact, behind a kubectl and a GitLab that are both in memory. */
function setUp({ options = {}, spec = {}, recorded = {}, ready = {}, replicas = 1, tenant = undefined } = {}) {
  const gitlab = new StandInGitLab({ clock: () => NOW });
  const create_options = { runner_type: "project_type", project_id: PROJECT_ID, ...options };
  const wanted = wantedRunner(PARENT, "ci", { url: URL, options: create_options, inPlace: false });
  const runner = gitlab.addRunner({ ...createBody(wanted), ...IN_PROJECT });
  gitlab.poll(runner, systemId(PARENT));
  const { hash, scope } = wanted;
  const stored = { entry: "ci", id: 1, url: URL, token: runner.token, hash, scope, obtainedAt: EARLIER, ...recorded };
  const accessSecret = (metadata) => ({
    ...secret(metadata, "token", API_TOKEN),
    data: { token: btoa(API_TOKEN), username: btoa("gitlab-runner") },
  });
  const access_token = { secret_key_ref: { name: "access" } };
  const condition = { type: "Ready", status: "True", reason: "Reconciled", message: "", lastTransitionTime: EARLIER };
  const child = childMetadata(PARENT, "gitlab-runner-ci");
  const parent = {
    apiVersion: API_VERSION,
    kind: "Runner",
    metadata: { name: "ci", namespace: "team", uid: PARENT.uid, generation: 1 },
    spec: tenant
      ? { class_name: "shared", authentication: { create_options }, ...spec }
      : { gitlab_instance_url: URL, authentication: { access_token, create_options }, ...spec },
    status: { observed_generation: 1, ready: true, conditions: [{ ...condition, ...ready }] },
  };
  const children = [
    secret(child, "registrations.json", writeRecord({ ...emptyRecord(PARENT.uid), runners: [stored] })),
    { apiVersion: "apps/v1", kind: "Deployment", metadata: child, spec: { replicas, template: { spec: {} } } },
    {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "manager", namespace: "team", labels: managerLabels(PARENT), creationTimestamp: EARLIER },
      status: {
        phase: "Running",
        containerStatuses: [{ name: "runner" }],
        conditions: [{ type: "Ready", status: "True" }],
      },
    },
  ];
  const classSpec = { gitlab_instance_url: URL, access_token, tenants: [{ namespaces: ["team"], ...tenant }] };
  const owner = tenant
    ? { namespace: "gitlab-runner-hooks", labels: { [classLabel("shared")]: "" } }
    : { namespace: "team" };
  const others = [
    parent,
    { apiVersion: API_VERSION, kind: "RunnerClass", metadata: { name: "shared" }, spec: classSpec },
    accessSecret({ name: "access", ...owner }),
  ];

  const run = async ({ settings = {}, forbids = undefined, log = "", ...query } = {}) => {
    const kubectl = Object.assign(
      kubectlOver(() => [...children, ...others], forbids),
      { log },
    );
    const requests = [];
    const transport = async (call) => requests.push(call.url) && gitlab.exchange(call);
    const context = { kubectl, transport, clock: () => NOW, settings: { ...DEFAULT_SETTINGS, ...settings } };
    const { report, secrets } = await examine({ namespace: "team", ...query }, context);
    const printed = JSON.parse(formatJson(report, secrets));
    return { ...printed, requests, found: lines(printed.objects[0].findings), text: formatText(report, secrets) };
  };
  return { gitlab, runner, children, others, run };
}

describe("where an access token goes", () => {
  const granted = { projects: [PROJECT_ID], untagged: true };

  test("never to a URL that only the record names", async () => {
    const { found, requests } = await setUp({ recorded: { url: OTHER_URL } }).run();
    expect(found).toEqual([
      `unchecked GitLab: the runner in GitLab: runner 1 is at ${OTHER_URL}, and the access token is not for that URL`,
    ]);
    expect(requests.filter((url) => !url.startsWith(`${URL}/`))).toEqual([]);
  });

  test.for([
    ["a URL that is not allowed", {}, { allowedGitLabUrls: [OTHER_URL] }, "is not among the allowed GitLab URLs"],
    ["another URL than its class's", { tenant: granted, spec: { gitlab_instance_url: OTHER_URL } }, {}, "is only for"],
    ["a scope that its class does not grant", { tenant: { projects: [8] } }, {}, "with the id 7 is not granted"],
  ])("nowhere for %s", async ([, world, settings, why]) => {
    const { found, requests } = await setUp(world).run({ settings });
    expect({ found, requests }).toEqual({ found: [expect.stringContaining(why)], requests: [] });
  });

  test("a class's shows nothing of a runner or a scope that a forged record names", async () => {
    const { gitlab, run } = setUp({ tenant: granted, recorded: { id: 2, scope: "/runners/all?type=instance_type" } });
    gitlab.addRunner({ description: "another team's", paused: true });
    const { found, requests } = await run();
    expect(found).toEqual([
      "unchecked GitLab: the runner in GitLab: runner 2 lacks this entry's marker, so the class's token is not used on it",
    ]);
    expect(requests.filter((url) => url.includes("type="))).toEqual([
      `${URL}/api/v4/projects/7/runners?type=project_type&per_page=100&page=1`,
    ]);
  });
});

test.for([
  [401, '{"message":"401 Unauthorized"}', `${URL} rejects the access token (HTTP 401: 401 Unauthorized)`],
  [404, "<html>Not found</html>", `${URL} refuses (HTTP 404, not from GitLab's API)`],
  [502, "", `${URL} cannot be reached from here (HTTP 502)`],
])("HTTP %s from GitLab's address leaves the runner unchecked, and is no fault", async ([status, text, why]) => {
  const { gitlab, run } = setUp();
  gitlab.fault = (operation) => (operation === "read" ? { status, text } : undefined);
  expect((await run()).found).toEqual([`unchecked GitLab: the runner in GitLab: ${why}`]);
});

test("with several replicas, a contact under the object's own system id is the service's", async () => {
  const { gitlab, runner, run } = setUp({ replicas: 2 });
  expect((await run()).found).toEqual(["fault NoManagerContact: no manager has asked for jobs for runner 1 yet"]);
  gitlab.poll(runner, "r_a-pod", NOW - 5 * MINUTE);
  expect((await run()).text).toContain("  ok         runner 1 had a contact 5m ago\n");
});

test.for([
  ["ScaledToZero", EARLIER, "note", "True"],
  ["Progressing", EARLIER, "note"],
  ["Progressing", "2026-01-01T11:00:00Z", "fault"],
  ["GitLabUnavailable", EARLIER, "fault"],
])("the status %s since %s is a %s", async ([reason, lastTransitionTime, level, status = "False"]) => {
  const { found } = await setUp({ ready: { status, reason, message: "why", lastTransitionTime } }).run();
  expect(found).toEqual([`${level} ${reason}: why`]);
});

test.for([
  [undefined, undefined, true],
  [undefined, { projects: [PROJECT_ID], untagged: true }, true],
  [null, undefined, false],
  ["", undefined, false],
])(
  "a maintenance_note of %s, with the grant %j, shows an old GitLab: %s",
  async ([maintenance_note, tenant, isOld]) => {
    const { gitlab, run } = setUp({ tenant });
    const text = JSON.stringify({ id: 1, maintenance_note });
    gitlab.fault = (operation) => (operation === "read" ? { status: 200, text } : undefined);
    const said = lines((await run()).installation).filter((line) => line.includes("MarkerUnsupported"));
    expect(said).toEqual(isOld ? [expect.stringContaining(`note MarkerUnsupported: ${URL} is too old`)] : []);
  },
);

test.for([
  [{ args: ["--zap-log-level=4", "--apply-strategy=dynamic-apply"] }, []],
  [{ args: ["--zap-log-level=debug", "--zap-devel=false"] }, []],
  [{ args: ["--zap-log-level=6", "--zap-log-level=info"] }, []],
  [{ args: ["--apply-strategy-ssa-field-manager=server-side-apply"] }, []],
  [{ args: ["--zap-log-level=info", "--zap-log-level=5"] }, ["LogsTokens"]],
  [{ args: ["-zap-log-level", "10"] }, ["LogsTokens"]],
  [{ command: ["sh", "-c", "metacontroller --zap-log-level=6"] }, ["LogsTokens"]],
  [{ command: ["tini", "--", "metacontroller", "--zap-log-level=6"] }, ["LogsTokens"]],
  [{ args: ["--zap-devel", "--zap-log-level=info"] }, ["LogsTokens"]],
  [{ args: ["--apply-strategy=server-side-apply"] }, ["ServerSideApply"]],
  [{ args: ["--apply-strategy", "server-side-apply", "-zap-devel=1"] }, ["LogsTokens", "ServerSideApply"]],
])("a Metacontroller with %j has the faults %j", async ([container, faults]) => {
  const { others, run } = setUp();
  const set = {
    apiVersion: "apps/v1",
    kind: "StatefulSet",
    metadata: { name: "mc", namespace: "mc", labels: { "app.kubernetes.io/name": "metacontroller" } },
    spec: { template: { spec: { containers: [container] } } },
    status: { readyReplicas: 1 },
  };
  others.push(set);
  const found = (await run()).installation.filter(({ reason }) => reason.startsWith("Metacontroller"));
  expect(found.map(({ level, reason }) => `${level} ${reason}`)).toEqual([
    "ok Metacontroller",
    ...faults.map((name) => `fault Metacontroller${name}`),
  ]);
});

test("a CRD that the API server does not serve counts as missing", async () => {
  const { others, run } = setUp();
  for (const plural of ["runners", "multirunners", "runnerclasses"]) {
    others.push({
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: `${plural}.gitlab.k8s.alekc.dev` },
      status: { conditions: [{ type: "Established", status: plural === "runnerclasses" ? "False" : "True" }] },
    });
  }
  expect((await run()).installation.find(({ reason }) => reason === "CrdMissing").message).toBe(
    "these CRDs are not installed: runnerclasses.gitlab.k8s.alekc.dev",
  );
});

test("a kind that may not be listed is named, even if the other kind has objects", async () => {
  const { selection, objects } = await setUp().run({ forbids: ({ resource }) => resource === "multirunners" });
  expect(objects).toHaveLength(1);
  expect(lines(selection)).toEqual([
    "unchecked Objects: Runners and MultiRunners: you may not list Runners and MultiRunners in team",
  ]);
});

test("a Deployment that is gone is a fault, whatever status says", async () => {
  const { children, run } = setUp();
  children.splice(1);
  expect((await run()).found).toEqual(["fault NoManager: its Deployment is gone, so no manager asks for jobs"]);
});

test("an edit that has not reached GitLab is no drift", async () => {
  const { runner, run } = setUp({ options: { tag_list: ["new"] }, recorded: { hash: "earlier" } });
  runner.tag_list = ["old"];
  expect((await run()).found).toEqual(["note EditPending: runner 1 lacks the last edit of create_options"]);
});

test.for([
  [{ tag_list: ["a,b", "c"] }, ["b", "a"], "yes", []],
  [{ tag_list: ["a"] }, [], "yes", []],
  [{ tag_list: ["a"], run_untagged: false }, [], "no", ["it takes no untagged jobs (it has a)"]],
  [{ tag_list: ["GPU"] }, ["gpu"], "no", ["its tags lack gpu (it has GPU)"]],
  [{ paused: true }, ["a"], "no", ["it is paused", "its tags lack a (it has no tags)"]],
])("a runner with %j and a job tagged %j: %s", async ([options, tags, takes, reasons]) => {
  const { job } = await setUp({ options }).run({ tags });
  expect(job.runners).toEqual([{ kind: "Runner", namespace: "team", name: "ci", entry: "ci", takes, reasons }]);
  expect(lines(job.findings)).toEqual(
    takes === "no" ? ["fault NoRunnerForJob: none of these runners would take the job"] : [],
  );
});

test("a suspension is named as the reason why a runner takes no job", async () => {
  const { text } = await setUp({ tenant: {}, ready: { reason: "Suspended" } }).run({ tags: [] });
  expect(text).toMatch(/ no +Runner team\/ci: its class has this namespace in suspended_namespaces/);
});

test("someone who may not read the class is told of a misspelt tag in the spec, and of the rest in one line", async () => {
  const { run } = setUp({ tenant: {}, options: { tag_list: ["linxu"] } });
  const { text } = await run({ tags: ["linux"], forbids: ({ resource }) => !/runners$/.test(resource) });
  expect(text).toContain("Runner team/ci: its tags lack linux (it has linxu); by the spec");
  expect(text.match(/.*checked.*/g)).toEqual([expect.stringMatching(/^Not checked .*: the installation, Events, /)]);
});

const REFUSED = 'Job failed (system failure): pods "runner-a" is forbidden';
const logOf = (...entries) => entries.map((line) => `${EARLIER} ${line}\n`).join("");

test.for([
  `\u001b[31;1mERROR: ${REFUSED}\u001b[0;m  \u001b[31;1mduration_s\u001b[0;m=1 runner=a`,
  `time="${EARLIER}" level=error msg=${JSON.stringify(REFUSED)} runner=a`,
  JSON.stringify({ level: "error", msg: REFUSED, runner: "a" }),
])("a system failure is a fault until the same runner gets a job to its script: format %#", async (line) => {
  const found = async (...later) => (await setUp().run({ log: logOf(line, line, ...later) })).found;
  const message = '2 jobs failed outside the script, last TIME ago: pods "runner-a" is forbidden';
  expect(await found("Job succeeded     job=3 runner=b")).toEqual([`fault JobsFailing: ${message}`]);
  const script = "WARNING: Job failed: command terminated with exit code 1  failure_reason=script_failure runner=a";
  expect(await found(script)).toEqual([`note JobsFailed: ${message}`]);
});

const NO_TRACE = "create job trace: open /tmp/trace1: no such file or directory";

test.for([
  `WARNING: Failed to process runner   builds=0 error=${NO_TRACE} executor=kubernetes runner=a`,
  JSON.stringify({ error: NO_TRACE, level: "warning", msg: "Failed to process runner", runner: "a" }),
])("a manager that cannot start a job's log has a fault: format %#", async (line) => {
  const afterScript = "WARNING: Failed to process runner   error=command terminated with exit code 1 runner=a";
  expect((await setUp().run({ log: logOf(afterScript, line) })).found).toEqual([
    `fault JobsFailing: a job failed outside the script, last TIME ago: ${NO_TRACE}`,
  ]);
});

test("a failure passes although its message looks like the field of another runner", async () => {
  const log = logOf("ERROR: Job failed (system failure): no image ci-runner:v2  runner=a", "Job succeeded  runner=a");
  expect((await setUp().run({ log })).found).toEqual([expect.stringMatching(/^note JobsFailed/)]);
});

test("a log without the jobs that passed shows no fault, and is not taken for a full check", () => {
  const pod = {};
  const logs = new Map([[pod, { items: [{ time: NOW, runner: "a", cause: "refused" }] }]]);
  const levels = (log_level) =>
    checkLogs({ pods: { items: [pod] }, config: { globals: { log_level } } }, logs, NOW).map(({ level }) => level);
  expect([levels("info"), levels("warn")]).toEqual([["fault"], ["note", "unchecked"]]);
});

test.for([
  ["limits.cpu=2,pods=1", "full"],
  ["limits.cpu=4001m,pods=1", "tooSmall"],
])("a quota of 4 CPUs that refuses %s is %s", ([requested, quota]) => {
  const text = `exceeded quota: q, requested: ${requested}, used: limits.cpu=3,pods=1, limited: limits.cpu=4,pods=1`;
  const complaint = `Error from server (Forbidden): error when creating "STDIN": pods "a" is forbidden: ${text}\n`;
  expect(new KubectlError("create", complaint).refusal).toEqual({ message: text, quota });
});

test("the pod of the dry run has labels, images and paths as gitlab-runner makes them", () => {
  const kubernetes = {
    namespace: "ci",
    pod_labels: { team: "(Team A/b)" },
    helper_image: "mirror.example.com/helper:v$CI_RUNNER_VERSION",
    volumes: { host_path: [{ name: "a", mount_path: "/cache" }] },
  };
  expect(modelJobPod({ name: "a", kubernetes }).manifest).toMatchObject({
    metadata: { labels: { team: "Team_A_b" } },
    spec: { initContainers: [{ image: "mirror.example.com/helper:vx" }], volumes: [{ hostPath: { path: "/cache" } }] },
  });
});

test("a tenant with many refused pods does not keep another's from being tried", async () => {
  const stateOf = (namespace, count) => ({
    models: Array.from({ length: count }, (_, at) => modelJobPod({ kubernetes: { namespace, image: `image:${at}` } })),
  });
  const kubectl = async ([command]) => {
    if (command === "get") return "";
    throw new KubectlError(command, 'Error from server: error when creating "STDIN": refused');
  };
  const { answers } = await readAdmission(new Cluster(kubectl), [stateOf("many", 60), stateOf("one", 1)]);
  expect([...answers].find(([key]) => key.includes('"one"'))[1]).toEqual({ refusal: { message: "refused" } });
});

test("in a crowded scope it bounds its reads, takes runners without a manager first, and says what it left", async () => {
  const { gitlab, run } = setUp();
  for (let count = 0; count < 1100; count += 1) gitlab.addRunner({ ...IN_PROJECT, contacted: true });
  Object.assign(gitlab.runners.get(900), { contacted: false, maintenance_note: writeMarker("lost", "ci", "0") });
  const { unowned, text } = await run();
  expect({ lists: gitlab.count("list"), reads: gitlab.count("read") }).toEqual({ lists: 10, reads: 201 });
  expect(unowned.runners).toEqual([{ url: URL, id: 900, description: "", uid: "lost", lastContact: null }]);
  expect(text).toContain(`runner 900 at ${URL}, never in contact`);
  expect(lines(unowned.findings)).toEqual([
    `unchecked Unowned: the runners of project 7 at ${URL}: only the first 1000 were listed`,
    "unchecked Unowned: 799 more runners: one run reads 200 at most",
  ]);
});

test("a cache's key is masked, and what else its Secret holds is not", async () => {
  const azure = { account_name: "a", container_name: "c", account_key: { value: "key of the cache" } };
  const { runner, run } = setUp({ spec: { cache: { type: "azure", azure } } });
  runner.description = "key of the cache of gitlab-runner";
  expect((await run()).text).toContain('GitLab has description "[MASKED] of gitlab-runner"');
});

test("a token of any form is masked where GitLab quotes it", async () => {
  const { runner, run } = setUp({ recorded: { token: "t1_plain" } });
  runner.description = "has t1_plain";
  const { found, text } = await run();
  expect(found).toEqual(['note RunnerDrifted: runner 1 differs from the spec: GitLab has description "has [MASKED]"']);
  expect(text).not.toContain("t1_plain");
});

test("a placeholder for a token does not blank out the report", async () => {
  const { text } = await setUp({ recorded: { token: "e" } }).run();
  expect(text).toContain("  ok         its status is Ready\n");
});

test.for([
  ["one\ntwo\r\u2028three\u0085four", "one two three four"],
  ["\u001b]0;title\u0007\u009b2J\u202eend", "]0;title 2J end"],
  ["pulling https://me:pass@registry.example/image", "pulling https://[MASKED]@registry.example/image"],
  ["with API_TOKEN=abc and LEVEL=debug", "with API_TOKEN=[MASKED] and LEVEL=debug"],
  ["x".repeat(2001), `${"x".repeat(2000)}…`],
])("text is made fit to print: case %#", ([text, expected]) => {
  expect(printable(text, [])).toBe(expected);
});

test("a cluster that cannot be reached is an error, not a clean report", async () => {
  const kubectl = () => Promise.reject(new KubectlError("get", "the connection\nwas refused"));
  await expect(examine({}, { kubectl, clock: () => NOW, settings: DEFAULT_SETTINGS })).rejects.toThrow(
    "kubectl get failed: the connection was refused",
  );
});
