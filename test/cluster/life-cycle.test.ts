import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { bringYourOwn, exampleSpec, managed, OWN_TOKEN } from "../helpers/cluster/scenario-objects.ts";
import { describeScenario, settled } from "../helpers/cluster/scenario-suite.ts";
import { eventually } from "../helpers/loopback.ts";
import { AWKWARD_SPECS } from "./awkward-specs.ts";

const AT_REST = 30_000;
// Short, so that the time at rest holds several syncs that could write.
const SYNC_PERIOD = 5_000;

const everyManagerField = {
  ...exampleSpec("manager-pod"),
  runner_service_account: { name: "default" },
  runner_priority_class_name: "system-cluster-critical",
};

const OBJECTS = [
  { title: "a managed Runner", namespace: "managed", spec: exampleSpec("managed"), created: 1, own: 0 },
  { title: "a bring-your-own Runner", namespace: "own", spec: exampleSpec("bring-your-own"), created: 0, own: 1 },
  { title: "a three-entry MultiRunner", namespace: "multi", spec: exampleSpec("multirunner"), created: 2, own: 1 },
  { title: "a Runner with every runner_ field", namespace: "pod", spec: everyManagerField, created: 0, own: 1 },
  { title: "a Runner with cache keys", namespace: "cache", spec: exampleSpec("cache-s3"), created: 0, own: 1 },
];

describeScenario("life cycle", { args: [`--sync-period=${SYNC_PERIOD}ms`, "--retire-after=5s"] }, (scenario) => {
  test.for(OBJECTS)(
    "$title becomes ready, rests without a write, takes an edit in place and leaves nothing",
    async ({ namespace, spec, created, own }, { expect }) => {
      const stage = await scenario.stage(namespace);
      const { gitlab } = stage;
      const object = await stage.create("ci", spec);
      await object.ready();
      const tokens = [...gitlab.runners.values()].map(({ token }) => token).concat(Array(own).fill(OWN_TOKEN));
      expect((await object.config()).runners.map(({ token }) => token).sort()).toEqual(tokens.sort());
      expect(gitlab.count("create")).toBe(created);

      const writes = await settled(stage);
      const [calls, restingSince] = [gitlab.calls.length, Date.now()];
      await sleep(AT_REST);
      const checks = gitlab.calls.slice(calls).map(({ operation }) => operation);
      const periods = Math.ceil((Date.now() - restingSince) / SYNC_PERIOD) + 1;
      expect(writes).toBeGreaterThan(0);
      expect(stage.writes().slice(writes)).toEqual([]);
      expect(checks.filter((operation) => operation !== "verify")).toEqual([]);
      expect(checks.length).toBeGreaterThanOrEqual(created);
      expect(checks.length).toBeLessThanOrEqual(created * periods);

      const [pods, deployment] = [await stage.pods(), await object.child("Deployment")];
      await object.edit({ concurrent: 9 });
      await object.ready();
      expect((await object.config()).concurrent).toBe(9);
      expect((await object.child("Deployment")).metadata.generation).toBe(deployment.metadata.generation);
      expect(pods).toHaveLength(1);
      expect(await stage.pods()).toEqual(pods);

      await object.delete();
      await object.gone();
      await stage.emptied();
      expect(stage.runnerIds()).toEqual([]);
      expect(gitlab.count("create")).toBe(created);
      expect(gitlab.calls.length > 0).toBe(created > 0);
    },
  );

  test("values that the API server respells cause no write at rest", async ({ expect }) => {
    const stage = await scenario.stage("awkward");
    const specs = Object.values(AWKWARD_SPECS);
    const objects = await Promise.all(
      specs.map((spec, at) => stage.create(`ci-${at}`, { ...bringYourOwn(), ...spec })),
    );
    await Promise.all(objects.map((object) => object.ready()));
    const writes = await settled(stage);
    await sleep(3 * SYNC_PERIOD);
    expect(stage.writes().slice(writes)).toEqual([]);
  });

  test("an edit of the referenced Secret reaches config.toml and leaves the pod alone", async ({ expect }) => {
    const stage = await scenario.stage("new-token");
    const object = await stage.create("ci", bringYourOwn());
    await object.ready();
    const pods = await stage.pods();
    const { token } = stage.gitlab.addRunner();
    await scenario.cluster.api.patch("Secret", "new-token", "runner-token", { stringData: { token: `${token}\n` } });
    await eventually("the new token", async () => (await object.config()).runners[0].token === token);
    await object.ready();
    expect(await stage.pods()).toEqual(pods);
  });

  test("an edit of the options makes the new runner first and retires the old one", async ({ expect }) => {
    const stage = await scenario.stage("new-options");
    const object = await stage.create("ci", managed({ tag_list: ["old"] }));
    const old = await object.ready();
    await object.edit(managed({ tag_list: ["new"] }));
    const { runner_id } = await object.ready();
    await eventually("the old runner to go", () => !stage.gitlab.runners.has(old.runner_id));
    const changes = stage.gitlab.calls.map(({ operation }) => operation).filter((name) => /create|delete/.test(name));
    expect(changes).toEqual(["create", "create", "deleteByToken"]);
    expect([...stage.gitlab.runners.values()]).toMatchObject([
      { id: runner_id, tag_list: ["new"], token: (await object.config()).runners[0].token },
    ]);
  });

  test("with InPlace, an edit of the options keeps the runner and drift is undone", async ({ expect }) => {
    const stage = await scenario.stage("in-place");
    const object = await stage.create("ci", exampleSpec("in-place"));
    const { runner_id } = await object.ready();
    await object.edit({ authentication: { create_options: { tag_list: ["release"] } } });
    await object.ready();
    const runner = stage.gitlab.runners.get(runner_id);
    expect(runner.tag_list).toEqual(["release"]);
    runner.tag_list = ["changed-in-gitlab"];
    await eventually("the drift to be undone", () => runner.tag_list.join() === "release");
    expect(stage.gitlab.count("create")).toBe(1);
  });
});
