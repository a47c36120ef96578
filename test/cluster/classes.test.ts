import { test } from "vitest";
import { bringYourOwn, CLASS_CACHE_KEYS, CLASS_TOKENS } from "../helpers/cluster/scenario-objects.ts";
import { handleOf } from "../helpers/cluster/scenario-stage.ts";
import { describeScenario, settled, spellings, watchEveryVersion } from "../helpers/cluster/scenario-suite.ts";
import { eventually } from "../helpers/loopback.ts";
import { CLASS_NAMESPACE, classSecretWith, classWith, fromSecret } from "../helpers/manifests.ts";

const EXPIRES_ON = "2099-01-02";

const teamSpec = (class_name, namespace, options = {}) => ({
  class_name,
  authentication: {
    create_options: { runner_type: "group_type", group_path: `teams/${namespace}`, tag_list: [namespace], ...options },
  },
});

const grantTo = (...namespaces) => [
  { namespaces, groups: ["teams/{namespace}"], tags: ["{namespace}"], untagged: true },
];

/** A ready class `name` with its own GitLab and a ready Runner in `<name>-a` (group 1) and in `<name>-b` (group 2). */
async function openClass(scenario, name) {
  const { api } = scenario.cluster;
  const first = await scenario.stage(`${name}-a`);
  const { gitlab } = first;
  const stages = [first, await scenario.stage(`${name}-b`, { gitlab })];
  gitlab.accessTokens.set(CLASS_TOKENS.first, { scopes: ["api"], expires_at: EXPIRES_ON });
  gitlab.accessTokens.set(CLASS_TOKENS.second, { scopes: ["api"], expires_at: null });
  for (const [at, { namespace }] of stages.entries()) gitlab.paths.move("group", at + 1, `teams/${namespace}`);

  const [access, cache] = [`${name}-access`, `${name}-cache`];
  await api.create(classSecretWith(access, { token: CLASS_TOKENS.first }, name));
  await api.create(classSecretWith(cache, { token: CLASS_CACHE_KEYS.first }, name));
  const s3 = { bucket_name: "shared", access_key: { value: "cache-user" }, secret_key: fromSecret(cache) };
  const spec = {
    gitlab_instance_url: gitlab.url,
    access_token: fromSecret(access),
    defaults: { concurrent: 4, cache: { type: "s3", s3 } },
    tenants: grantTo(`${name}-*`),
  };
  const runnerClass = handleOf(api, await api.create(classWith(spec, name)));
  await runnerClass.ready();

  const secretHistories = stages.map(({ namespace }) => watchEveryVersion(scenario.cluster, ["Secret"], namespace));
  const runners = await Promise.all(stages.map((stage) => stage.create("ci", teamSpec(name, stage.namespace))));
  await Promise.all(runners.map((runner) => runner.ready()));
  const setSecret = (secret, token) => api.patch("Secret", CLASS_NAMESPACE, secret, { stringData: { token } });
  return {
    gitlab,
    stages,
    runners,
    runnerClass,
    secretHistories,
    setToken: (token) => setSecret(access, token),
    setCacheKey: (key) => setSecret(cache, key),
    deleteToken: () => api.delete("Secret", CLASS_NAMESPACE, access),
    restoreToken: (token) => api.create(classSecretWith(access, { token }, name)),
    settle: () => Promise.all(stages.map(settled)),
    /** Every child and pod of both tenants, by the version that any write would change. */
    async versions() {
      const children = await Promise.all(stages.map((stage) => stage.children()));
      return children.map((all) =>
        Object.entries(all).map(([key, { metadata }]) => `${key} ${metadata.resourceVersion}`),
      );
    },
    pods: () => Promise.all(stages.map((stage) => stage.pods())),
    bothHave: (what, isThere) =>
      eventually(what, async () => (await Promise.all(runners.map((runner) => runner.config()))).every(isThere)),
    tokensOf: (name) => gitlab.calls.filter(({ operation }) => operation === name).map((call) => call.accessToken),
  };
}

// With the default sync period of ten minutes, whatever happens here was caused by a watch.
describeScenario("classes", { args: [] }, (scenario) => {
  test("two tenants get runners in their own groups, and their Secrets never hold the class's token", async ({
    expect,
  }) => {
    const { gitlab, stages, runners, runnerClass, secretHistories, settle, tokensOf } = await openClass(
      scenario,
      "two",
    );
    for (const [at, runner] of runners.entries()) {
      const { runner_type, scopeId, tag_list, token } = gitlab.runners.get((await runner.ready()).runner_id);
      const config = await runner.config();
      expect({ runner_type, scopeId, tag_list }).toEqual({
        runner_type: "group_type",
        scopeId: at + 1,
        tag_list: [stages[at].namespace],
      });
      expect(config).toMatchObject({ concurrent: 4, runners: [{ url: gitlab.url, token }] });
    }
    await settle();
    expect({ create: tokensOf("create"), look: tokensOf("accessToken") }).toEqual({
      create: [CLASS_TOKENS.first, CLASS_TOKENS.first],
      look: [CLASS_TOKENS.first],
    });

    for (const { Secret } of secretHistories) {
      expect(Secret).toContain("registrations.json");
      expect(spellings(CLASS_TOKENS.first).filter((spelling) => Secret.includes(spelling))).toEqual([]);
    }
    expect(await runnerClass.ready()).toMatchObject({
      access_token_expires_on: EXPIRES_ON,
      message: "the class can be used",
    });
    expect(scenario.history.RunnerClass).toContain(EXPIRES_ON);
    const table = await scenario.cluster.kubectl(["get", "runnerclass", "two", "--no-headers"]);
    expect(table.split(/\s+/).slice(0, 5)).toEqual(["two", "True", "Reconciled", gitlab.url, EXPIRES_ON]);
  });

  test("a missing and a rejected token show on the class, while its tenants stay ready", async ({ expect }) => {
    const team = await openClass(scenario, "token");
    await team.settle();
    const versions = await team.versions();
    const histories = team.stages.map(({ namespace }) => watchEveryVersion(scenario.cluster, ["Runner"], namespace));

    await team.deleteToken();
    const missing = await team.runnerClass.reaches("CredentialMissing");
    await team.settle();
    await team.restoreToken(CLASS_TOKENS.rejected);
    const rejected = await team.runnerClass.reaches("AccessTokenRejected");
    await team.settle();
    await team.setToken(CLASS_TOKENS.first);
    await team.runnerClass.ready();

    expect({ missing: missing.message, rejected: rejected.message }).toEqual({
      missing: `spec.access_token: Secret "token-access" is not in the namespace ${CLASS_NAMESPACE} with the label class.gitlab.k8s.alekc.dev/token; create it with the key "token"`,
      rejected: expect.stringMatching(/^127\.0\.0\.1:\d+ rejects the access token; replace it$/),
    });
    const readiness = histories.map(({ Runner }) => [...new Set(Runner.match(/"ready":\w+/g))]);
    expect(readiness).toEqual([['"ready":true'], ['"ready":true']]);
    expect(await team.versions()).toEqual(versions);
    expect(team.tokensOf("accessToken")).toEqual([CLASS_TOKENS.first, CLASS_TOKENS.rejected]);
  });

  test("an edit of the class reaches both tenants, restarts no manager and calls GitLab for no runner", async ({
    expect,
  }) => {
    const team = await openClass(scenario, "edit");
    const before = { writes: await team.settle(), pods: await team.pods(), calls: team.gitlab.calls.length };
    await team.runnerClass.edit({ defaults: { concurrent: 9 } });
    await team.bothHave("the new concurrent", ({ concurrent }) => concurrent === 9);
    await team.runnerClass.ready();
    await team.settle();
    expect(before.pods.map((pods) => pods.length)).toEqual([1, 1]);
    expect(await team.pods()).toEqual(before.pods);
    expect(team.gitlab.calls.slice(before.calls)).toEqual([]);
    const written = team.stages.flatMap((stage, at) => stage.writes().slice(before.writes[at]));
    expect(written.filter(({ resource }) => resource === "deployments")).toEqual([]);
  });

  test("an edit of the class's Secrets reaches both tenants and replaces no runner", async ({ expect }) => {
    const team = await openClass(scenario, "secret");
    const { gitlab, stages } = team;
    const [pods, ids] = [await team.pods(), stages[0].runnerIds()];
    const cacheKeyIs = (key) => (config) => config.runners[0].cache.s3.SecretKey === key;
    await team.bothHave("the first cache key", cacheKeyIs(CLASS_CACHE_KEYS.first));
    await team.setToken(CLASS_TOKENS.second);
    await team.setCacheKey(CLASS_CACHE_KEYS.second);
    // One watch brings both edits in order, so the token has arrived too.
    await team.bothHave("the second cache key", cacheKeyIs(CLASS_CACHE_KEYS.second));
    expect({ pods: await team.pods(), ids: stages[0].runnerIds() }).toEqual({ pods, ids });

    gitlab.accessTokens.delete(CLASS_TOKENS.first);
    const next = await Promise.all(stages.map((stage) => stage.create("next", teamSpec("secret", stage.namespace))));
    await Promise.all(next.map((runner) => runner.ready()));
    const { first, second } = CLASS_TOKENS;
    expect(team.tokensOf("create")).toEqual([first, first, second, second]);
  });

  test("a refusal has its reason, asks GitLab nothing and ends when the class grants more", async ({ expect }) => {
    const team = await openClass(scenario, "grant");
    const { gitlab, stages, runnerClass } = team;
    const stranger = await scenario.stage("stranger", { gitlab });
    gitlab.paths.move("group", 3, "teams/stranger");
    await runnerClass.edit({ allowed_fields: ["concurrent"] });
    await team.settle();
    const calls = gitlab.calls.length;
    const refused = async (stage, name, reason, spec) =>
      (await (await stage.create(name, spec)).reaches(reason)).message;
    const own = (options = {}) => teamSpec("grant", "grant-a", options);
    const outsider = await stranger.create("ci", teamSpec("grant", "stranger"));
    const granted = 'RunnerClass grant grants this namespace groups ["teams/grant-a"], tags ["grant-a"], untagged jobs';
    expect({
      group: await refused(stages[0], "group", "NotGranted", own({ group_path: "teams/grant-b" })),
      tag: await refused(stages[0], "tag", "NotGranted", own({ tag_list: ["grant-b"] })),
      field: await refused(stages[0], "field", "FieldNotAllowed", { ...own(), limit: 1 }),
      namespace: (await outsider.reaches("NamespaceNotGranted")).message,
    }).toEqual({
      group: `spec.authentication.create_options.group_path: the group teams/grant-b is not granted; ${granted}`,
      tag: `spec.authentication.create_options.tag_list: the tag "grant-b" is not granted; ${granted}`,
      field: "spec.limit: must be removed; RunnerClass grant allows class_name, authentication, concurrent",
      namespace:
        "spec.class_name: RunnerClass grant grants nothing to the namespace stranger; ask for it to be added to the class's tenants",
    });
    expect(gitlab.calls.slice(calls)).toEqual([]);

    await runnerClass.edit({ tenants: grantTo("grant-*", "stranger") });
    expect(gitlab.runners.get((await outsider.ready()).runner_id).scopeId).toBe(3);
  });

  test("a Runner made before its class comes up when the class does", async ({ expect }) => {
    const stage = await scenario.stage("early");
    const runner = await stage.create("ci", { class_name: "late", ...bringYourOwn() });
    await runner.reaches("ClassMissing");
    await scenario.cluster.api.create(
      classWith({ defaults: { concurrent: 3 }, tenants: [{ namespaces: ["*"] }] }, "late"),
    );
    await runner.ready();
    expect((await runner.config()).concurrent).toBe(3);
  });

  test("deleting the class removes nothing, and deleting a Runner then still deregisters it", async ({ expect }) => {
    const team = await openClass(scenario, "gone");
    const { gitlab, stages, runners, runnerClass } = team;
    await team.settle();
    const [versions, calls, kept] = [await team.versions(), gitlab.calls.length, (await runners[1].ready()).runner_id];
    await runnerClass.delete();
    await runnerClass.gone();
    const statuses = await Promise.all(runners.map((runner) => runner.reaches("ClassMissing")));
    await team.settle();
    const stalled = statuses.map(({ conditions }) => conditions.find(({ type }) => type === "Stalled")?.status);
    expect(stalled).toEqual(["True", "True"]);
    expect(await team.versions()).toEqual(versions);
    expect(gitlab.calls.slice(calls)).toEqual([]);

    await runners[0].delete();
    await runners[0].gone();
    await stages[0].emptied();
    expect(stages[0].runnerIds()).toEqual([kept]);
    expect(gitlab.calls.slice(calls).map(({ operation, accessToken }) => ({ operation, accessToken }))).toEqual([
      { operation: "deleteByToken", accessToken: undefined },
    ]);
  });
});
