import { afterAll, expect as expectAtEnd, test } from "vitest";
import { classLabel } from "../../lib/api/class.ts";
import { writeMarker } from "../../lib/api/marker.ts";
import { systemId } from "../../lib/api/names.ts";
import { API_VERSION, GROUP } from "../../lib/api/spec.ts";
import { HOUR, MINUTE } from "../../lib/core/time.ts";
import { API_TOKEN, PROJECT_ID } from "../fakes/gitlab/gitlab.ts";
import { diagnose, kubeconfigWith, lines, POD_STATUS, steady, used, warningEvent } from "../helpers/cluster/doctor.ts";
import { SERVICE_NAMESPACE } from "../helpers/cluster/install.ts";
import { bringYourOwn, createNamespace, managed } from "../helpers/cluster/scenario-objects.ts";
import { describeScenario } from "../helpers/cluster/scenario-suite.ts";
import { eventually } from "../helpers/loopback.ts";
import { runCli } from "../helpers/processes.ts";

const OWN = "it brings its own token, and asking GitLab with that would count as a contact";
const UNASKED = `unchecked GitLab: the runner in GitLab: ${OWN}`;
const IN_PROJECT = { runner_type: "project_type", scopeId: PROJECT_ID };

/** The rights that the manual lists. */
const DOCTOR_RULES = [
  { apiGroups: [GROUP], resources: ["runners", "multirunners", "runnerclasses"], verbs: ["get", "list"] },
  { apiGroups: [""], resources: ["secrets", "configmaps"], verbs: ["get", "list"] },
  { apiGroups: [""], resources: ["services"], verbs: ["get"] },
  { apiGroups: [""], resources: ["pods", "events"], verbs: ["list"] },
  { apiGroups: [""], resources: ["pods"], verbs: ["create"] },
  { apiGroups: ["apps"], resources: ["deployments", "statefulsets"], verbs: ["list"] },
  { apiGroups: ["authorization.k8s.io"], resources: ["localsubjectaccessreviews"], verbs: ["create"] },
  { apiGroups: ["apiextensions.k8s.io"], resources: ["customresourcedefinitions"], verbs: ["get"] },
  { apiGroups: ["rbac.authorization.k8s.io"], resources: ["clusterroles"], verbs: ["get"] },
  {
    apiGroups: ["admissionregistration.k8s.io"],
    resources: ["validatingadmissionpolicies", "validatingadmissionpolicybindings"],
    verbs: ["get"],
  },
  {
    apiGroups: ["metacontroller.k8s.io"],
    resources: ["compositecontrollers", "decoratorcontrollers"],
    verbs: ["list"],
  },
];

describeScenario("doctor", { args: ["--allowed-build-namespaces=jobs"] }, (scenario) => {
  const check = (query) => diagnose(scenario.cluster.kubeconfig, query);
  const podOf = (stage, name) =>
    eventually(`a pod of ${name}`, async () =>
      (await stage.pods()).find(({ metadata }) => metadata.name.startsWith(`gitlab-runner-${name}-`)),
    );
  const setStatus = ({ metadata }, status) =>
    scenario.cluster.api.patch("Pod", metadata.namespace, `${metadata.name}/status`, { status });

  /** A ready Runner, with its runner in GitLab and a way for its manager to ask for jobs. */
  async function running(stage, name, spec) {
    const object = await stage.create(name, spec);
    const runner = stage.gitlab.runners.get((await object.ready()).runner_id);
    const { uid } = (await object.get()).metadata;
    return { ...object, runner, uid, poll: (at) => stage.gitlab.poll(runner, systemId({ uid }), at) };
  }

  afterAll(() => {
    expectAtEnd([...used.kubectl].sort()).toEqual([
      "create LocalSubjectAccessReview",
      "create Pod --dry-run=server",
      "get",
    ]);
    expectAtEnd([...used.gitlab]).toEqual(["GET"]);
  });

  test("a sound Runner has no fault, for a user who may only read and for one who sees little", async ({ expect }) => {
    const { cluster } = scenario;
    const stage = await scenario.stage("sound");
    (await running(stage, "ci", managed({ tag_list: ["linux"] }))).poll();
    const reader = await kubeconfigWith(cluster, "reader", DOCTOR_RULES);
    const { stdout, code } = await runCli(["doctor", "ci", "-n", "sound", "--tags=linux", `--kubeconfig=${reader}`]);
    // Metacontroller may have lost a write to a conflict, which leaves an Event.
    expect(
      steady(stdout)
        .replace(/.* Event: .*\n/g, "")
        .replace(/127\.0\.0\.1:\d+/, "HOST"),
    ).toBe(`Installation
  ok         the CRDs are installed
  ok         the ClusterRoles are installed
  ok         the admission policies are installed
  ok         the controllers are installed
  unchecked  whether Metacontroller runs: no StatefulSet or Deployment has the label app.kubernetes.io/name=metacontroller
  unchecked  whether the service runs: its address, HOST, is no Service of the cluster

Runner sound/ci
  ok         its status is Ready
  ok         pod sound/gitlab-runner-ci-POD is ready
  ok         no job pod is pending in sound
  ok         the manager may run jobs in sound
  ok         sound admits a job's pod
  ok         runner 1 had a contact TIME ago, which may be the service's own check

Who would take a job tagged linux
  yes        Runner sound/ci

Runners in GitLab that have lost their object
  ok         none in the groups and projects of these objects

No fault found; 2 checks could not be made.
`);
    expect(code).toBe(0);

    const rules = [
      DOCTOR_RULES[0],
      { apiGroups: ["", "apps"], resources: ["configmaps", "deployments"], verbs: ["list"] },
    ];
    const viewer = await kubeconfigWith(cluster, "viewer", rules, "sound");
    const report = await diagnose(viewer, { namespace: "sound", tags: ["linux"] });
    expect(lines([...report.installation, ...report.of("ci"), ...report.unowned.findings])).toEqual([
      "unchecked Crds: the CRDs: you may not get customresourcedefinitions",
      "unchecked ClusterRoles: the ClusterRoles: you may not get clusterroles",
      "unchecked AdmissionPolicies: the admission policies: you may not get validatingadmissionpolicies and validatingadmissionpolicybindings",
      "unchecked Controllers: the controllers: you may not list Metacontroller's controllers",
      "unchecked Metacontroller: whether Metacontroller runs: you may not list deployments.apps in all namespaces",
      "unchecked Service: whether the service runs: you may not list deployments.apps in all namespaces",
      "unchecked Events: Events: you may not list events in sound",
      "unchecked ManagerPods: the manager's pods: you may not list pods in sound",
      "unchecked JobPods: pending job pods in sound: you may not list pods in sound",
      "unchecked Rights: the manager's rights in sound: you may not create localsubjectaccessreviews in sound",
      "unchecked Policies: Pod Security, quotas and LimitRanges in sound: you may not get namespaces",
      "unchecked DryRun: a dry run of a job's pod in sound: you may not create pods in sound",
      "unchecked GitLab: the runner in GitLab: no access token can be used, since you may not get secrets in sound",
      "unchecked Unowned: all scopes: there is no access token to list them with",
    ]);
    expect(report.text).toContain("  yes        Runner sound/ci: by the spec, since GitLab was not read\n");
    expect({ faults: report.faults, requests: report.requests }).toEqual({ faults: 0, requests: [] });
  });

  test("it names what keeps a manager's pod from running, and prints no token and no escape", async ({ expect }) => {
    const { api } = scenario.cluster;
    scenario.pending.add("pods");
    const stage = await scenario.stage("pods");
    const names = ["full", "typo", "crash", "config", "mount"];
    const objects = await Promise.all(names.map((name) => stage.create(name, bringYourOwn())));
    const [full, typo, crash, config, mount] = await Promise.all(names.map((name) => podOf(stage, name)));
    const lastWords = "bad token glrt-made-by-hand.01.secret\n\u001b[2J  ok  DB_PASSWORD=hunter2";
    const terminated = { exitCode: 1, reason: "Error", message: lastWords };
    await Promise.all([
      setStatus(full, POD_STATUS.unschedulable("0/3 nodes are available: 3 Insufficient cpu.")),
      setStatus(typo, POD_STATUS.waiting("runner", "ErrImagePull", "manifest unknown")),
      setStatus(crash, POD_STATUS.waiting("runner", "CrashLoopBackOff", "back-off 5m0s", { terminated })),
      setStatus(config, POD_STATUS.waiting("runner", "CreateContainerConfigError", 'secret "proxy" not found')),
      api.create(warningEvent({ ...mount, kind: "Pod" }, "FailedMount", 'configmap "extra" not found')),
      api.create(warningEvent(await objects[0].get(), "SyncError", "sent glpat-in-an-event\r\nFAULT")),
      ...objects.map((object) => object.reaches("ManagerUnavailable")),
    ]);

    await api.patch("Deployment", "pods", "gitlab-runner-typo", { spec: { progressDeadlineSeconds: 1 } });
    await eventually("the deadline", async () =>
      JSON.stringify(await objects[1].child("Deployment")).includes("DeadlineExceeded"),
    );

    const report = await check({ namespace: "pods", later: 5 * MINUTE, tags: [] });
    const [status] = lines(report.of("full"));
    expect(status).toMatch(/^fault ManagerUnavailable: /);
    expect(report.text).not.toContain("doctor");
    expect(report.text).toMatch(/FAULT +RolloutStuck: ReplicaSet "gitlab-runner-typo-\w+" has timed out progressing/);
    const found = (name) => lines(report.of(name)).filter((line) => /^fault Manager(?!Unavailable)/.test(line));
    expect(names.flatMap(found)).toEqual([
      "fault ManagerUnschedulable: pod pods/gitlab-runner-full-POD fits no node: 0/3 nodes are available: 3 Insufficient cpu.",
      "fault ManagerImagePull: container runner of pod pods/gitlab-runner-typo-POD cannot pull its image: manifest unknown",
      "fault ManagerCrashing: container runner of pod pods/gitlab-runner-crash-POD crashes with exit code 1 (Error: bad token [MASKED] [2J ok DB_PASSWORD=[MASKED]",
      'fault ManagerCannotStart: container runner of pod pods/gitlab-runner-config-POD cannot start: secret "proxy" not found',
      'fault ManagerNotReady: pod pods/gitlab-runner-mount-POD is not ready, TIME after it was created: FailedMount: configmap "extra" not found',
    ]);
    expect(lines(report.of("full"))).toContain("note Event: SyncError on the Runner, TIME ago: sent [MASKED] FAULT");
    expect(report.text).toContain("  no         Runner pods/full: no manager pod is ready\n");
    expect(report.text.replaceAll("\n", "")).not.toMatch(/\p{Cc}|glrt-|glpat-|hunter2/u);
  });

  test("it finds a stalled spec, a paused Deployment, a refused pod, lacking rights and stuck jobs", async ({
    expect,
  }) => {
    const { api } = scenario.cluster;
    const [stage, tight] = await Promise.all([scenario.stage("objects"), scenario.stage("tight")]);
    const quota = {
      kind: "ResourceQuota",
      metadata: { name: "none", namespace: "tight" },
      spec: { hard: { pods: "0" } },
    };
    await api.create(quota);
    await eventually("the quota", async () => (await api.get("ResourceQuota", "tight", "none")).status.used);
    await createNamespace(api, "jobs");
    scenario.pending.add("jobs");
    // An existing ServiceAccount gets no binding in a build namespace.
    await api.create({ kind: "ServiceAccount", metadata: { name: "mine", namespace: "objects" } });
    const away = {
      ...bringYourOwn(),
      runner_service_account: { name: "mine" },
      executor_config: { namespace: "jobs" },
    };
    const [stalled, refused] = await Promise.all([
      stage.create("stalled", managed({}, "absent")),
      tight.create("ci", bringYourOwn()),
      running(stage, "paused", bringYourOwn()),
      running(stage, "away", away),
    ]);
    await api.patch("Deployment", "objects", "gitlab-runner-paused", { spec: { paused: true } });
    const job = (name, owner) => {
      const metadata = { name, namespace: "jobs", labels: { [`${GROUP}/runner`]: owner } };
      const spec = { containers: [{ name: "build", image: "alpine" }] };
      return eventually("a job pod", () => api.create({ kind: "Pod", metadata, spec }));
    };
    await setStatus(await job("big", "away"), POD_STATUS.unschedulable("3 Insufficient memory."));
    await setStatus(await job("private", "away"), POD_STATUS.waiting("build", "ImagePullBackOff", "access denied"));
    await Promise.all([job("young", "away"), job("foreign", "another"), stalled.reaches("CredentialMissing")]);
    await eventually("the refusal", async () =>
      JSON.stringify(await refused.child("Deployment")).includes("ReplicaFailure"),
    );

    const report = await check({
      allNamespaces: true,
      settings: { allowedGitLabUrls: [stage.gitlab.url, tight.gitlab.url] },
    });
    const found = (name) => lines(report.of(name)).filter((line) => !/^note (Event|BindingNeeded)/.test(line));
    const lack =
      'spec.authentication.access_token: Secret "absent" is not in this namespace; create it with the key "token"';
    expect(found("stalled")).toEqual([
      `fault CredentialMissing: ${lack}`,
      "note NoManager: it has no Deployment, so no manager asks for jobs",
      `unchecked GitLab: the runner in GitLab: no access token can be used, since ${lack}`,
    ]);
    expect(found("paused")).toContain(
      "fault DeploymentPaused: Deployment gitlab-runner-paused is paused, so no change reaches the manager's pod",
    );
    expect(report.of("away").map(({ reason }) => reason)).toContain("BindingNeeded");
    expect(found("away")).toEqual([
      "fault JobUnschedulable: pod jobs/big fits no node: 3 Insufficient memory.",
      "fault JobImagePull: container build of pod jobs/private cannot pull its image: access denied",
      "note JobStarting: pod jobs/young is not ready, TIME after it was created",
      "fault RightsMissing: ServiceAccount objects/mine may not, in jobs: create pods, get pods, list pods, watch pods, delete pods, create pods/attach, create pods/exec, create secrets, update secrets, delete secrets",
      UNASKED,
    ]);
    expect(lines(report.objects.find(({ namespace }) => namespace === "tight").findings)).toContain(
      'fault ManagerPodRefused: the manager\'s pod cannot be created: pods "gitlab-runner-ci-POD" is forbidden: exceeded quota: none, requested: pods=1, used: pods=0, limited: pods=0',
    );
    // The other tests' objects are seen too, but their GitLabs are not allowed.
    expect(report.requests).toEqual([]);
  });

  test("it says what is wrong with each runner in GitLab, and which would take a job", async ({ expect }) => {
    const stage = await scenario.stage("gitlab");
    const { gitlab } = stage;
    const tag_list = ["gpu", "linux"];
    const entry = (name, options, secret) => ({ name, ...managed({ tag_list, ...options }, secret) });
    const entries = [
      ...["sound", "gone", "paused", "protected", "drifted", "renamed", "silent", "stale"].map((name) => entry(name)),
      entry("resting", { paused: true }),
      entry("release", { access_level: "ref_protected" }),
      entry("blind", {}, "gitlab-create-only"),
      { name: "own", ...bringYourOwn() },
    ];
    const object = await stage.create("fleet", { concurrent: 20, entries });
    const ids = (await object.ready()).runner_ids;
    const system_id = systemId((await object.get()).metadata);
    const runner = (name) => gitlab.runners.get(ids[name]);
    for (const name of Object.keys(ids).filter((one) => one !== "silent"))
      gitlab.poll(runner(name), system_id, Date.now() - (name === "stale" ? 3 * HOUR : 0));
    // The service's own check, which makes the runner look online.
    const body = { token: runner("silent").token, system_id };
    gitlab.exchange({ method: "POST", url: "/api/v4/runners/verify", headers: {}, body });
    gitlab.runners.delete(ids.gone);
    runner("paused").paused = true;
    runner("protected").access_level = "ref_protected";
    runner("drifted").tag_list = ["linux"];
    runner("renamed").description = "by hand";

    const report = await check({ object: "multirunner/fleet", namespace: "gitlab", tags: ["gpu"] });
    const title = (name) => `runner ${ids[name]} of entry ${name}`;
    const scope = "the access token lacks the scope for it; read_api is enough";
    expect(lines(report.of("fleet")).filter((line) => !line.startsWith("note Event"))).toEqual([
      `fault RunnerGone: ${title("gone")} no longer exists in GitLab`,
      `fault RunnerPaused: ${title("paused")} is paused in GitLab`,
      `fault ProtectedOnly: ${title("protected")} takes only jobs of protected branches and tags, which the spec does not ask for`,
      `fault RunnerDrifted: ${title("drifted")} differs from the spec: GitLab has tag_list ["linux"]`,
      `note RunnerDrifted: ${title("renamed")} differs from the spec: GitLab has description "by hand"`,
      `fault NoManagerContact: no manager has asked for jobs for ${title("silent")} yet`,
      `fault NoManagerContact: no manager has asked for jobs for ${title("stale")} for 3h`,
      `note RunnerPaused: ${title("resting")} takes no jobs, since the spec says paused: true`,
      `note ProtectedOnly: ${title("release")} takes only jobs of protected branches and tags, as the spec asks`,
      `unchecked GitLab: the runner of entry blind in GitLab: ${scope}`,
      `unchecked GitLab: the runner of entry own in GitLab: ${OWN}`,
    ]);
    expect(report.job.runners.map(({ entry, takes, reasons }) => [entry, takes, ...reasons].join(", "))).toEqual([
      "sound, yes",
      "gone, no, it no longer exists in GitLab",
      "paused, no, it is paused",
      "protected, yes, only on a protected branch or tag",
      "drifted, no, its tags lack gpu (it has linux)",
      "renamed, yes",
      "silent, no, no manager is in contact",
      "stale, no, no manager is in contact",
      "resting, no, it is paused",
      "release, yes, only on a protected branch or tag",
      "blind, yes, by the spec, since GitLab was not read",
      "own, unknown, its tags could not be read",
    ]);
    expect(lines(report.unowned.findings)).toEqual([`unchecked Unowned: the runners of project 7 at GITLAB: ${scope}`]);
    expect(report.of("fleet").filter(({ level, fix }) => level === "fault" && !fix)).toEqual([]);
    expect(report.faults).toBe(6);
  });

  test("it lists marked runners that no namespace owns, also with a class's token", async ({ expect }) => {
    const { cluster } = scenario;
    const [stage, other] = await Promise.all([scenario.stage("owners"), scenario.stage("neighbour")]);
    const { gitlab } = stage;
    const metadata = { name: "team", namespace: SERVICE_NAMESPACE, labels: { [classLabel("team")]: "" } };
    await cluster.api.create({ kind: "Secret", metadata, stringData: { token: API_TOKEN } });
    const tenants = [{ namespaces: ["owners"], projects: [PROJECT_ID], untagged: true }];
    const spec = { gitlab_instance_url: gitlab.url, access_token: { secret_key_ref: { name: "team" } }, tenants };
    const json = { apiVersion: API_VERSION, kind: "RunnerClass", metadata: { name: "team" }, spec };
    await cluster.api.send("POST", `apis/${API_VERSION}/runnerclasses`, { json });
    const { create_options } = managed().authentication;
    const [own, neighbour] = await Promise.all([
      running(stage, "ci", { class_name: "team", authentication: { create_options } }),
      running(other, "ci", bringYourOwn()),
    ]);
    own.poll();
    const marked = (uid, description) =>
      gitlab.addRunner({ ...IN_PROJECT, description, maintenance_note: `hello\n${writeMarker(uid, "ci", "0")}` });
    gitlab.poll(marked("lost-uid", "old/ci\n\u001b[31mred"), "r_1", Date.parse("2025-01-02T03:04:05Z"));
    marked(neighbour.uid, "neighbour/ci");
    gitlab.addRunner({ ...IN_PROJECT, description: "made by hand" });

    const report = await check({ namespace: "owners" });
    const lost = { url: gitlab.url, id: 2, description: "old/ci [31mred", uid: "lost-uid" };
    expect(report.unowned).toEqual({ runners: [{ ...lost, lastContact: "2025-01-02T03:04:05Z" }], findings: [] });
    expect({ faults: report.faults, runners: stage.runnerIds() }).toEqual({ faults: 0, runners: [1, 2, 3, 4] });

    const tenant = await kubeconfigWith(cluster, "tenant", DOCTOR_RULES, "owners");
    const withoutClass = await diagnose(tenant, { namespace: "owners" });
    expect(lines(withoutClass.of("ci")).at(-1)).toBe(
      `unchecked GitLab: the runner in GitLab: no access token can be used, since you may not get runnerclasses.${GROUP}`,
    );
    expect(withoutClass.requests).toEqual([]);

    await cluster.api.patch("Runner", "owners", "ci", { spec: { class_name: null, ...managed() } });
    await own.ready();
    const { unowned } = await diagnose(tenant, { namespace: "owners" });
    expect(unowned.runners.map(({ id }) => id)).toEqual([3, 2]);
    expect(lines(unowned.findings)).toEqual([
      "unchecked Unowned: whether other namespaces own these: you may not list Runners and MultiRunners in all namespaces",
    ]);
  });
});
