import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { LOST } from "../fakes/gitlab/gitlab.ts";
import { REFUSED_TAG } from "../fakes/gitlab/rules.ts";
import { bringYourOwn, CREDENTIALS, managed } from "../helpers/cluster/scenario-objects.ts";
import { describeScenario, settled } from "../helpers/cluster/scenario-suite.ts";
import { eventually } from "../helpers/loopback.ts";

const SYNC_PERIOD = 2_000;
const SCOPES = [
  { scope: "api", secret: "gitlab-access" },
  { scope: "create_runner", secret: "gitlab-create-only" },
];

const BAD_EDITS = [
  { fault: "a pull policy", reason: "InvalidSpec", edit: { executor_config: { pull_policy: ["Always"] } } },
  { fault: "a manager volume", reason: "InvalidSpec", edit: { runner_volumes: [{ name: "no-source" }] } },
  { fault: "a missing Secret", reason: "CredentialMissing", edit: managed({}, "not-there") },
  { fault: "options that GitLab refuses", reason: "GitLabRefused", edit: managed({ tag_list: [REFUSED_TAG] }) },
].map((row, at) => ({ ...row, namespace: `bad-edit-${at}` }));

describeScenario("faults", { args: [`--sync-period=${SYNC_PERIOD}ms`] }, (scenario) => {
  test.for(BAD_EDITS)(
    "a bad edit ($fault) is reported, keeps every child and causes no repeated writes",
    async ({ namespace, reason, edit }, { expect }) => {
      const stage = await scenario.stage(namespace);
      const object = await stage.create("ci", managed());
      const { runner_id } = await object.ready();
      await settled(stage);
      const children = await stage.children();

      await object.edit(edit);
      expect(await object.reaches(reason)).toMatchObject({ ready: false, runner_id });
      const writes = await settled(stage);
      await sleep(4 * SYNC_PERIOD);
      expect(stage.writes().slice(writes)).toEqual([]);
      expect(await stage.children()).toEqual(children);
      expect(stage.runnerIds()).toEqual([runner_id]);
    },
  );

  test("a name that is taken is reported before any GitLab call, and freeing it is enough", async ({ expect }) => {
    const { api } = scenario.cluster;
    const stage = await scenario.stage("conflict");
    const metadata = { name: "gitlab-runner-ci", namespace: "conflict" };
    const theirs = await api.create({ apiVersion: "v1", kind: "ConfigMap", metadata, data: { owner: "someone" } });
    const object = await stage.create("ci", managed());
    expect((await object.reaches("NameConflict")).message).toContain("ConfigMap gitlab-runner-ci");
    expect(stage.gitlab.calls).toEqual([]);
    expect(await stage.children()).toEqual({});
    expect(await object.child("ConfigMap")).toEqual(theirs);

    await api.delete("ConfigMap", "conflict", metadata.name);
    const { runner_id } = await object.ready();
    expect(stage.runnerIds()).toEqual([runner_id]);
  });

  test("a RoleBinding's name that is taken is reported afterwards, and freeing it is enough", async ({ expect }) => {
    const { api } = scenario.cluster;
    const stage = await scenario.stage("taken-binding");
    const metadata = { name: "gitlab-runner-ci-executor", namespace: stage.namespace };
    const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "view" };
    const theirs = await api.create({ apiVersion: `${roleRef.apiGroup}/v1`, kind: "RoleBinding", metadata, roleRef });
    const object = await stage.create("ci", managed());
    const { message } = await object.reaches("ChildNotApplied");
    expect(message).toMatch(/RoleBinding gitlab-runner-ci-executor probably exists/);
    expect(await api.get("RoleBinding", stage.namespace, metadata.name)).toEqual(theirs);

    await api.delete("RoleBinding", stage.namespace, metadata.name);
    const { runner_id } = await object.ready();
    expect(stage.runnerIds()).toEqual([runner_id]);
  });

  test.for(SCOPES)("a full Secret quota makes one runner ($scope)", async ({ secret }, { expect }) => {
    const { api } = scenario.cluster;
    const stage = await scenario.stage(`quota-${secret}`);
    const { namespace } = stage;
    const spec = { hard: { secrets: Object.keys(CREDENTIALS).length } };
    await api.create({ apiVersion: "v1", kind: "ResourceQuota", metadata: { name: "full", namespace }, spec });
    // The API server enforces a quota a moment after its status shows it.
    const probe = () => api.create({ kind: "Secret", metadata: { name: "probe", namespace } }, { dryRun: "All" });
    await expect.poll(() => probe().then(String, String), { timeout: 30_000 }).toContain("exceeded quota");

    const object = await stage.create("ci", managed({}, secret));
    expect((await object.reaches("ChildNotApplied")).message).toContain("Secret gitlab-runner-ci");
    expect(JSON.stringify(await api.list("Event", namespace))).toContain("exceeded quota");

    await api.delete("ResourceQuota", namespace, "full");
    const { runner_id } = await object.ready();
    expect(stage.gitlab.count("create")).toBe(1);
    expect((await object.config()).runners[0].token).toBe(stage.gitlab.runners.get(runner_id).token);
  });

  test.for(SCOPES)(
    "the Secret is deleted only once annotated, which replaces the runner ($scope)",
    async ({ secret }, { expect }) => {
      const stage = await scenario.stage(`by-hand-${secret}`);
      const object = await stage.create("ci", managed({}, secret));
      const old = await object.ready();
      await settled(stage);
      const child = ["Secret", stage.namespace, "gitlab-runner-ci"];
      await expect(scenario.cluster.api.delete(...child)).rejects.toThrow(
        `kubectl -n ${stage.namespace} annotate secret gitlab-runner-ci gitlab.k8s.alekc.dev/allow-deletion=true`,
      );
      const annotations = { "gitlab.k8s.alekc.dev/allow-deletion": "true" };
      await scenario.cluster.api.patch(...child, { metadata: { annotations } });
      await scenario.cluster.api.delete(...child);
      await eventually("a new runner", () => stage.runnerIds().some((id) => id !== old.runner_id));
      await eventually("its id in status", async () => (await object.ready()).runner_id !== old.runner_id);
      const { runner_id } = await object.ready();
      expect([...stage.gitlab.runners.values()]).toMatchObject([
        { id: runner_id, token: (await object.config()).runners[0].token },
      ]);
    },
  );

  test("a lost reply to the create still ends in one runner", async ({ expect }) => {
    const stage = await scenario.stage("lost-reply");
    const { gitlab } = stage;
    gitlab.fault = (name) => (name === "create" && gitlab.count(name) === 0 ? LOST : undefined);
    const { runner_id } = await (await stage.create("ci", managed())).ready();
    expect(stage.runnerIds()).toEqual([runner_id]);
    expect(gitlab.count("create")).toBe(1);
  });

  test("a manager pod that does not run means not ready, with the Deployment's reason", async ({ expect }) => {
    const stage = await scenario.stage("pending");
    scenario.pending.add("pending");
    const object = await stage.create("ci", bringYourOwn());
    expect(await object.reaches("ManagerUnavailable")).toMatchObject({
      ready: false,
      message: expect.stringContaining("MinimumReplicasUnavailable"),
    });
    scenario.pending.delete("pending");
    await object.ready();
  });
});
