import { beforeAll, test } from "vitest";
import { managed } from "../support/cluster/scenario-objects.ts";
import { describeScenario, settled } from "../support/cluster/scenario-suite.ts";
import { eventually } from "../support/loopback.ts";

describeScenario("deletion", { args: [] }, (scenario) => {
  /** With this scope a runner can be deleted only by its own token, so everything hangs on the Secret. */
  async function sixRunners(namespace) {
    const stage = await scenario.stage(namespace);
    // The namespace controller waits up to half of a pod's grace period before it looks again.
    const spec = { ...managed({}, "gitlab-create-only"), runner_drain_seconds: 10 };
    const objects = await Promise.all([..."abcdef"].map((name) => stage.create(name, spec)));
    await Promise.all(objects.map((object) => object.ready()));
    await settled(stage);
    return [namespace, { stage, objects }];
  }

  const fleets = {};
  beforeAll(async () => {
    Object.assign(fleets, Object.fromEntries(await Promise.all(["doomed", "foreground", "orphans"].map(sixRunners))));
    // Else the service would remember the tokens that it was given, and need no Secret.
    await scenario.hooks.restart();
  });

  test("a manager keeps its runner and its rights until its jobs are done", async ({ expect }) => {
    const stage = await scenario.stage("draining");
    const object = await stage.create("ci", managed());
    const { runner_id } = await object.ready();
    scenario.busy.add("draining");
    await object.delete();
    await object.reaches("Draining");
    await eventually("the pod to be told to stop", async () => (await stage.pods())[0].metadata.deletionTimestamp);
    await settled(stage);

    const [pod] = await stage.pods();
    expect(pod.metadata.deletionGracePeriodSeconds).toBe(3600);
    expect(Object.keys(await stage.children())).toEqual([
      "Secret gitlab-runner-ci",
      "ConfigMap gitlab-runner-ci",
      "ServiceAccount gitlab-runner-ci",
      "RoleBinding gitlab-runner-ci-executor",
      `Pod ${pod.metadata.name}`,
    ]);
    expect(stage.runnerIds()).toEqual([runner_id]);

    scenario.busy.delete("draining");
    await object.gone();
    await stage.emptied();
    expect(stage.runnerIds()).toEqual([]);
  });

  test("a manager that never ends holds its object for the drain time only", async ({ expect }) => {
    const stage = await scenario.stage("stuck");
    const object = await stage.create("ci", { ...managed(), runner_drain_seconds: 3 });
    await object.ready();
    scenario.busy.add("stuck");
    await object.delete();
    await object.gone();
    expect(await stage.pods()).toHaveLength(1);
    expect(stage.runnerIds()).toEqual([]);
  });

  test("deleting the namespace leaves none of six runners in GitLab", async ({ expect }) => {
    const { api } = scenario.cluster;
    const { stage } = fleets.doomed;
    expect(stage.runnerIds()).toHaveLength(6);
    await api.delete("Namespace", "", "doomed");
    await eventually("the namespace to go", async () => !(await api.get("Namespace", "", "doomed")));
    expect(stage.runnerIds()).toEqual([]);
  });

  test("foreground deletion leaves none of six runners in GitLab", async ({ expect }) => {
    const { stage, objects } = fleets.foreground;
    expect(stage.runnerIds()).toHaveLength(6);
    await Promise.all(objects.map((object) => object.delete("Foreground")));
    await Promise.all(objects.map((object) => object.gone()));
    await stage.emptied();
    expect(stage.runnerIds()).toEqual([]);
  });

  test("orphan deletion leaves six managers running and their runners registered", async ({ expect }) => {
    const { stage, objects } = fleets.orphans;
    const living = async () =>
      Object.values(await stage.children())
        .filter(({ metadata }) => !metadata.deletionTimestamp)
        .map(({ metadata }) => metadata.uid);
    const before = await living();
    await Promise.all(objects.map((object) => object.delete("Orphan")));
    await Promise.all(objects.map((object) => object.gone()));
    await settled(stage);
    expect(await living()).toEqual(before);
    expect(stage.runnerIds()).toHaveLength(6);
  });
});
