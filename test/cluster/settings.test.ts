import { test } from "vitest";
import { HOOKS } from "../../hooks/routes.ts";
import { mayDo } from "../helpers/cluster/scenario-access.ts";
import { bringYourOwn, createNamespace, exampleSpec, managed } from "../helpers/cluster/scenario-objects.ts";
import { describeScenario, settled } from "../helpers/cluster/scenario-suite.ts";
import { eventually } from "../helpers/loopback.ts";

const monitoring = { matchLabels: { role: "monitoring" } };
const config = {
  controllers: { networkPolicy: { additionalNamespaceSelectors: [monitoring] } },
  nodeToleration: { defaultNotReadyTolerationSeconds: 60, defaultUnreachableTolerationSeconds: 120 },
  buildNamespaces: [
    { name: "ci-jobs", from: ["visitor"] },
    { name: "moved-jobs", from: ["mover"] },
  ],
};

// At the default sync period of ten minutes, whatever happens here was set off by an event.
describeScenario("settings", { args: [], config }, (scenario) => {
  const mayRunJobs = (home, namespace) =>
    mayDo(scenario.cluster.api, { account: `${home}:gitlab-runner-ci`, namespace, right: "create pods" });

  test("a build namespace's binding comes with the Runner and goes with it", async ({ expect }) => {
    const { api } = scenario.cluster;
    await createNamespace(api, "ci-jobs");
    const stage = await scenario.stage("visitor");
    const object = await stage.create("ci", exampleSpec("build-namespace"));
    await object.ready();
    await eventually("the binding", () => mayRunJobs("visitor", "ci-jobs"));
    expect(await mayRunJobs("visitor", "default")).toBe(false);
    expect(await mayDo(api, { account: "visitor:gitlab-runner-ci", namespace: "visitor", right: "get secrets" })).toBe(
      false,
    );

    await object.delete();
    await object.gone();
    await eventually("the binding to go", async () => (await api.list("RoleBinding", "ci-jobs")).length === 0);
  });

  test("a build namespace that an edit drops keeps its binding for the drain time only", async ({ expect }) => {
    await createNamespace(scenario.cluster.api, "moved-jobs");
    const stage = await scenario.stage("mover");
    const executor_config = { namespace: "moved-jobs", pod_disruption_budget: true };
    const object = await stage.create("ci", { ...bringYourOwn(), executor_config, runner_drain_seconds: 15 });
    await object.ready();
    await eventually("the binding", () => mayRunJobs("mover", "moved-jobs"));

    await object.edit({ executor_config: null });
    await object.ready();
    expect(await mayRunJobs("mover", "moved-jobs")).toBe(true);
    await eventually("the binding to go", async () => !(await mayRunJobs("mover", "moved-jobs")));
    expect(await mayRunJobs("mover", "mover")).toBe(true);
  });

  test.for([
    { why: "is not listed", home: "stranger", namespace: "default" },
    { why: "is listed for others", home: "uninvited", namespace: "ci-jobs" },
  ])("a build namespace that $why is refused", async ({ home, namespace }, { expect }) => {
    const stage = await scenario.stage(home);
    const object = await stage.create("ci", { ...managed(), executor_config: { namespace } });
    expect((await object.reaches("NamespaceNotAllowed")).message).toContain(namespace);
    await settled(stage);
    expect(await mayRunJobs(home, namespace)).toBe(false);
    expect(stage.runnerIds()).toEqual([]);
  });

  test("kubectl scale adds managers and a budget, and zero keeps the registration", async ({ expect }) => {
    const { api, kubectl } = scenario.cluster;
    const stage = await scenario.stage("scaled");
    const scale = (replicas) => kubectl(["scale", "runner/ci", "--namespace=scaled", `--replicas=${replicas}`]);
    const object = await stage.create("ci", managed());
    const { runner_id } = await object.ready();
    const [first] = await stage.pods();
    expect(await object.child("PodDisruptionBudget")).toBeUndefined();

    await scale(3);
    await object.ready();
    const { status } = await api.get("Runner", "scaled", "ci/scale");
    const selected = await api.list("Pod", "scaled", { labelSelector: status.selector });
    expect({ replicas: status.replicas, selected: selected.length }).toEqual({ replicas: 3, selected: 3 });
    expect(selected).toContainEqual(first);
    const { spec: budget } = await object.child("PodDisruptionBudget");
    expect(budget.maxUnavailable).toBe(1);
    expect(first.metadata.labels).toMatchObject(budget.selector.matchLabels);

    await scale(0);
    await object.reaches("ScaledToZero");
    await eventually("the pods to go", async () => (await stage.pods()).length === 0);
    expect(await object.child("PodDisruptionBudget")).toBeUndefined();
    expect(stage.runnerIds()).toEqual([runner_id]);
  });

  test("the configuration file gives each manager a NetworkPolicy and tolerations", async ({ expect }) => {
    const stage = await scenario.stage("configured");
    const object = await stage.create("ci", bringYourOwn());
    await object.ready();
    const [pod] = await stage.pods();
    const { spec: policy } = await object.child("NetworkPolicy");
    expect(pod.metadata.labels).toMatchObject(policy.podSelector.matchLabels);
    expect(policy.ingress).toEqual([
      { from: [{ namespaceSelector: monitoring }], ports: [{ port: 9090, protocol: "TCP" }] },
    ]);
    expect(pod.spec.tolerations).toMatchObject([
      { key: "node.kubernetes.io/not-ready", tolerationSeconds: 60 },
      { key: "node.kubernetes.io/unreachable", tolerationSeconds: 120 },
    ]);
  });

  test("the manager's pod has one API token, which outlives the drain time", async ({ expect }) => {
    const stage = await scenario.stage("api-token");
    await (await stage.create("ci", { ...bringYourOwn(), runner_drain_seconds: 7200 })).ready();
    const [{ spec }] = await stage.pods();
    const tokens = spec.volumes
      .flatMap(({ projected }) => projected?.sources ?? [])
      .flatMap((source) => source.serviceAccountToken ?? []);
    expect(tokens).toHaveLength(1);
    expect(tokens[0].expirationSeconds / 5).toBeGreaterThan(7200);
  });

  test("an edit of the ServiceAccount's annotations replaces the manager, after the account", async ({ expect }) => {
    const stage = await scenario.stage("identity");
    const object = await stage.create("ci", {
      ...bringYourOwn(),
      runner_service_account: { annotations: { role: "old" } },
    });
    await object.ready();
    const [old] = await stage.pods();
    const before = await settled(stage);
    await object.edit({ runner_service_account: { annotations: { role: "new" } } });
    await object.ready();
    const running = (await stage.pods()).filter(({ metadata }) => !metadata.deletionTimestamp);
    const written = stage
      .writes()
      .slice(before)
      .map(({ resource }) => resource);
    expect(running).toHaveLength(1);
    expect(running[0].metadata.uid).not.toBe(old.metadata.uid);
    expect([...new Set(written)].filter((resource) => resource !== "runners")).toEqual([
      "serviceaccounts",
      "deployments",
    ]);
    expect((await object.child("ServiceAccount")).metadata.annotations.role).toBe("new");
  });

  test("a Secret that is created late takes effect without waiting for the next sync period", async ({ expect }) => {
    const stage = await scenario.stage("late");
    const object = await stage.create("ci", { authentication: { token: { secret_key_ref: { name: "late" } } } });
    await object.reaches("CredentialMissing");
    const { token } = stage.gitlab.addRunner();
    const metadata = { name: "late", namespace: "late" };
    await scenario.cluster.api.create({ apiVersion: "v1", kind: "Secret", metadata, stringData: { token } });
    await object.ready();
    expect((await object.config()).runners[0].token).toBe(token);
  });

  test.for(Object.keys(HOOKS))("%s answers only to the token that the manifests made", async (path, { expect }) => {
    const statusWith = async (headers) =>
      (await fetch(`${scenario.hooks.url}${path}`, { method: "POST", headers, body: "{}" })).status;
    expect(await statusWith({})).toBe(401);
    expect(await statusWith({ authorization: "Bearer another" })).toBe(401);
    expect(await statusWith({ authorization: `Bearer ${scenario.bearerToken}` })).toBe(400);
  });
});
