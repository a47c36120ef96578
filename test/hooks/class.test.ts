import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../lib/core/time.ts";
import { API_TOKEN, CREATE_TOKEN, GROUP_ID, LOST } from "../fakes/gitlab/gitlab.ts";
import { GITLAB_URL } from "../fakes/world/world.ts";
import { ClassWorld, TEAM_CLASS, TENANT, teamSpec, tenantWith } from "../helpers/classes.ts";
import {
  classSecretWith,
  classWith,
  configIn,
  fromSecret,
  managedAuth,
  ownAuth,
  reasonOf,
  secretWith,
} from "../helpers/manifests.ts";

function replaceClassSecret(world, ...secrets) {
  world.store.delete(world.store.get("Secret", "class-access"));
  for (const secret of secrets) world.store.create(secret);
}

describe("a team's Runner", () => {
  test("gets its runner with the class's token, at one lookup, one search and one create", async () => {
    const world = new ClassWorld();
    await world.settle();
    expect(await world.callsOf(() => world.apply(teamSpec({ tag_list: ["ci_gpu"] })))).toEqual([
      "lookUp",
      "list",
      "create",
      // Only for the first runner at a GitLab, to see whether it shows notes.
      "read",
    ]);
    expect({ reason: world.reason, url: world.tables[0].url, working: world.workingIds }).toEqual({
      reason: "Reconciled",
      url: GITLAB_URL,
      working: [1],
    });
    expect(world.gitlab.runners.get(1)).toMatchObject({
      runner_type: "group_type",
      scopeId: GROUP_ID,
      tag_list: ["ci_gpu"],
    });
  });

  test("keeps its runner when it moves into a class, and out again", async () => {
    const world = new ClassWorld();
    const own = {
      authentication: managedAuth({ runner_type: "group_type", group_id: GROUP_ID, project_id: undefined }),
    };
    world.apply(own);
    await world.settle();
    const { token } = world.tables[0];
    expect(await world.callsOf(() => world.apply(teamSpec()))).toEqual(["lookUp"]);
    expect(await world.callsOf(() => world.apply(own))).toEqual(["update"]);
    await world.pass(HOUR);
    expect({ ids: world.runnerIds, token: world.tables[0].token, reason: world.reason }).toEqual({
      ids: [1],
      token,
      reason: "Reconciled",
    });
  });

  test("takes a class's edit without a call or a restart", async () => {
    const world = await tenantWith();
    const { template } = world.child("Deployment").spec;
    expect(await world.callsOf(() => world.editClass({ defaults: { concurrent: 7 } }))).toEqual([]);
    expect({
      concurrent: configIn(world.child("Secret")).concurrent,
      template: world.child("Deployment").spec.template,
    }).toEqual({ concurrent: 7, template });
  });

  test("is rotated, updated in place and healed with the class's token", async () => {
    const world = new ClassWorld({ defaults: { authentication: { update_strategy: "InPlace" } } });
    world.gitlab.tokenLifetime = 3 * HOUR;
    world.apply(teamSpec());
    await world.pass(4 * HOUR);
    world.apply(teamSpec({ tag_list: ["ci"] }));
    await world.settle();
    world.gitlab.issueToken(world.gitlab.runners.get(1));
    await world.pass(30 * MINUTE);
    expect({ working: world.workingIds, tags: world.gitlab.runners.get(1).tag_list, warnings: world.warnings }).toEqual(
      { working: [1], tags: ["ci"], warnings: [] },
    );
    world.gitlab.runners.delete(1);
    await world.pass(30 * MINUTE);
    expect({ working: world.workingIds, reason: world.reason, warnings: world.warnings }).toEqual({
      working: [2],
      reason: "Reconciled",
      warnings: [],
    });
  });

  test("that switches to its own runner after a lost create leaves nothing behind", async () => {
    const world = new ClassWorld();
    world.gitlab.failOnce("create", LOST);
    world.apply(teamSpec());
    await world.step();
    expect(world.runnerIds).toEqual([1]);
    world.apply({ class_name: "team", authentication: ownAuth() });
    await world.pass(10 * MINUTE);
    expect({ ids: world.runnerIds, warnings: world.warnings }).toEqual({ ids: [], warnings: [] });
  });

  test("is not bound by the grant with a token of its own", async () => {
    const world = await tenantWith(
      teamSpec({ runner_type: "instance_type" }, { authentication: { access_token: { value: CREATE_TOKEN } } }),
    );
    expect({ working: world.workingIds, by: world.gitlab.calls.at(-1).accessToken }).toEqual({
      working: [1],
      by: CREATE_TOKEN,
    });
  });

  test("may use a class without an access token for its defaults alone", async () => {
    const bare = { gitlab_instance_url: undefined, access_token: undefined, defaults: { limit: 1 } };
    const world = await tenantWith({ class_name: "team", authentication: ownAuth() }, bare);
    expect({ reason: world.reason, limit: world.tables[0].limit, calls: world.gitlab.calls }).toEqual({
      reason: "Reconciled",
      limit: 1,
      calls: [],
    });
  });
});

describe.each([
  ["ClassMissing", (world) => world.store.delete(world.runnerClass)],
  ["ClassInvalid", (world) => world.editClass({ gitlab_instance_url: "gitlab" })],
  ["NamespaceNotGranted", (world) => world.editClass({ tenants: [{ ...TENANT, namespaces: ["c", "ci-*"] }] })],
  ["NotGranted", (world) => world.editClass({ tenants: [{ ...TENANT, groups: [] }] })],
])("under %s", (reason, withdraw) => {
  test("all keeps running without the class's token, and a deletion still deregisters", async () => {
    const world = await tenantWith(teamSpec({}, { authentication: { update_strategy: "InPlace" } }));
    const { tables } = world;
    const calls = await world.callsOf(() => Promise.resolve(withdraw(world)).then(() => world.pass(HOUR)));
    expect({
      calls,
      tables: world.tables,
      stalled: world.status.conditions[1],
      id: world.status.runner_id,
    }).toMatchObject({ calls: [], tables, stalled: { type: "Stalled", reason }, id: 1 });
    expect(world.child("Deployment")).toBeDefined();
    expect(await world.callsOf(() => world.store.delete(world.parent))).toEqual([]);
    await world.pass(MINUTE);
    expect({ parent: world.parent, ids: world.runnerIds }).toEqual({ parent: undefined, ids: [] });
  });
});

test("a missing class is the only thing said, although the spec is incomplete without it", async () => {
  const world = await tenantWith(teamSpec({}, { class_name: "other", cache: { path: "ci" } }));
  expect(world.status.error).toBe("spec.class_name: there is no RunnerClass other; see kubectl get runnerclasses");
});

describe("the class's own status", () => {
  const statusOf = async (spec, prepare = () => {}) => {
    const world = new ClassWorld(spec);
    prepare(world);
    await world.settle();
    const { status } = world.runnerClass;
    return {
      reason: reasonOf(status),
      error: status.error,
      warnings: (status.warnings ?? []).map(({ reason, message }) => `${reason} ${message}`),
    };
  };
  const withToken = (details) => (world) => world.gitlab.accessTokens.set(API_TOKEN, details);

  test.for([
    ["a sound class", {}, undefined, "Reconciled", undefined],
    [
      "a bad default",
      { defaults: { executor_config: { cpu_limit: "plenty" } } },
      undefined,
      "InvalidSpec",
      /^spec\.defaults\.executor_config\.cpu_limit: must be a Kubernetes quantity[^|]*$/,
    ],
    [
      "a default for the replicas",
      { defaults: { runner_replicas: 2 } },
      undefined,
      "InvalidSpec",
      /^spec\.defaults: runner_replicas has no default/,
    ],
    [
      "an inline token",
      { access_token: { value: API_TOKEN } },
      undefined,
      "InvalidSpec",
      /^spec\.access_token\.secret_key_ref: is required$/,
    ],
    [
      "a token without a URL",
      { gitlab_instance_url: undefined },
      undefined,
      "InvalidSpec",
      /^spec: access_token needs gitlab_instance_url$/,
    ],
    [
      "a Secret without the label",
      {},
      (world) => replaceClassSecret(world, classSecretWith("class-access", { token: API_TOKEN }, "other")),
      "CredentialMissing",
      /^spec\.access_token: Secret "class-access" is not in the namespace gitlab-runner-hooks with the label class\.gitlab\.k8s\.alekc\.dev\/team;/,
    ],
    [
      "a rejected token",
      {},
      (world) => world.gitlab.accessTokens.clear(),
      "AccessTokenRejected",
      /^127.0.0.1:1 rejects the access token/,
    ],
    [
      "a token that cannot create",
      {},
      withToken({ scopes: ["read_api"] }),
      "AccessTokenRejected",
      /cannot create runners/,
    ],
    [
      "a GitLab that is away",
      {},
      (world) => Object.assign(world.gitlab, { fault: () => ({ status: 503 }) }),
      "GitLabUnavailable",
      /^could not check the access token \(HTTP 503\)/,
    ],
  ])("tells of %s", async ([_title, spec, prepare, reason, error]) => {
    expect(await statusOf(spec, prepare)).toMatchObject({ reason, error: error && expect.stringMatching(error) });
  });

  test.for([
    [{}, withToken({ scopes: ["create_runner"] }), "LookupUnavailable the class grants paths"],
    [
      {},
      withToken({ scopes: ["api"], expires_at: "2027-01-10" }),
      "AccessTokenExpiring the access token expires on 2027-01-10",
    ],
    [
      { allowed_fields: ["executor_config.pod_labels.a.b/c", "executor_config.imag"] },
      undefined,
      "NoEffect spec.allowed_fields[1]: names no field",
    ],
    [{ tenants: undefined }, undefined, "NoEffect spec.tenants: is empty"],
    [{ tenants: [{ ...TENANT, groups: ["12"] }] }, undefined, "NoEffect spec.tenants[0]: has a number in quotes"],
  ])("warns of %j", async ([spec, prepare, warning]) => {
    expect(await statusOf(spec, prepare)).toEqual({
      reason: "Reconciled",
      error: undefined,
      warnings: [expect.stringContaining(warning)],
    });
  });

  test("shows a missing token, while a tenant says so only once it needs the token", async () => {
    const world = await tenantWith();
    replaceClassSecret(world);
    world.edit({ concurrent: 3 });
    await world.pass(HOUR);
    expect({ ofClass: reasonOf(world.runnerClass.status), ofTenant: world.reason, warnings: world.warnings }).toEqual({
      ofClass: "CredentialMissing",
      ofTenant: "Reconciled",
      warnings: [],
    });
    world.apply(teamSpec({ tag_list: ["ci"] }));
    await world.settle();
    expect(world.status.error).toMatch(/^RunnerClass team: spec\.access_token: Secret "class-access" is not in/);
  });

  test("shows a rejected token, and a tenant that needs it is sent to the class's owner", async () => {
    const world = await tenantWith();
    world.gitlab.accessTokens.clear();
    world.now += MINUTE;
    world.apply(teamSpec({ tag_list: ["ci"] }));
    await world.pass(DAY);
    expect({ ofClass: world.runnerClass.status.error, ofTenant: world.status.error }).toEqual({
      ofClass: "127.0.0.1:1 rejects the access token; replace it",
      ofTenant:
        "could not create the runner with the access token of RunnerClass team (HTTP 401: 401 Unauthorized); only the class's owner can fix that",
    });
  });

  test("costs one look at the token a day, and no write at rest", async () => {
    const world = await tenantWith();
    const writes = world.metacontroller.writes.length;
    await world.pass(DAY + HOUR);
    expect({ looks: world.gitlab.count("accessToken"), writes: world.metacontroller.writes.slice(writes) }).toEqual({
      looks: 2,
      writes: [],
    });
  });
});

describe("references", () => {
  const cache = (secret) => ({ type: "azure", azure: { account_name: "a", container_name: "c", account_key: secret } });
  const keyIn = (world) => world.tables[0]?.cache.azure.AccountKey;
  const worldOf = async (spec, classSpec) => {
    const world = new ClassWorld(classSpec);
    world.store.create(classSecretWith("class-keys", { token: "the class's key" }));
    world.store.create(secretWith("own-keys", { token: "the team's key" }));
    world.apply(teamSpec({}, spec));
    await world.settle();
    return world;
  };

  test("resolve where their writer's Secrets are", async () => {
    const defaults = { cache: cache(fromSecret("class-keys")) };
    expect(keyIn(await worldOf({ cache: { path: "ci" } }, { defaults }))).toBe("the class's key");
    expect(keyIn(await worldOf({ cache: { azure: { account_key: fromSecret("own-keys") } } }, { defaults }))).toBe(
      "the team's key",
    );
  });

  test.for([
    ["a tenant's, to the class's Secret", { cache: cache(fromSecret("class-access")) }, {}, "is not in this namespace"],
    [
      "a tenant's half, to the class's other half",
      { cache: { azure: { account_key: { secret_key_ref: { key: "token" } } } } },
      { defaults: { cache: cache(fromSecret("class-access", { key: "cache" })) } },
      "name: is required",
    ],
    [
      "the class's, to the tenant's Secret",
      { caCertificate: { secretKeyRef: { name: "own-keys" } } },
      { defaults: { cache: cache(fromSecret("own-keys")) } },
      "is not in the namespace gitlab-runner-hooks",
    ],
    [
      "the class's, to its access token",
      {},
      { defaults: { cache: cache(fromSecret("class-access")) } },
      "is the class's access token",
    ],
  ])("do not reach across: %s", async ([_title, spec, classSpec, error]) => {
    const world = await worldOf(spec, classSpec);
    expect({ error: world.status.error, secret: world.child("Secret") }).toEqual({
      error: expect.stringContaining(error),
      secret: undefined,
    });
  });

  test("to another class's token are not followed", async () => {
    const world = new ClassWorld();
    world.store.create(classWith(TEAM_CLASS, "second"));
    world.apply(teamSpec({}, { class_name: "second" }));
    await world.settle();
    expect({ reason: world.reason, ids: world.runnerIds }).toEqual({ reason: "CredentialMissing", ids: [] });
  });
});
