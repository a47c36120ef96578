import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../lib/core/time.ts";
import { API_TOKEN, CREATE_TOKEN, LOST } from "../fakes/gitlab/gitlab.ts";
import { REFUSED_TAG } from "../fakes/gitlab/rules.ts";
import { OTHER_GITLAB_URL, World } from "../fakes/world/world.ts";
import { managed } from "../helpers/managed-specs.ts";
import { fromSecret } from "../helpers/manifests.ts";

describe("two-hour tokens", () => {
  async function expiring(spec) {
    const world = new World();
    world.gitlab.tokenLifetime = 2 * HOUR;
    world.apply(spec);
    await world.pass(80 * MINUTE - SECOND);
    expect(world.gitlab.issuedTokens).toHaveLength(1);
    return world;
  }

  test("are reset after 80 minutes, keeping the runner and the pod", async () => {
    const world = await expiring(managed());
    expect(world.status.token_expires_at).toBe("2027-01-04T11:00:00Z");
    await world.pass(2 * SECOND);
    expect({ ids: world.runnerIds, workingIds: world.workingIds, podsStarted: world.kubernetes.podsStarted }).toEqual({
      ids: [1],
      workingIds: [1],
      podsStarted: 1,
    });
    expect(world.status.token_expires_at).toBe("2027-01-04T12:20:00Z");
    expect(Object.keys(world.tables[0])).not.toContain("token_expires_at");
  });

  test.for([
    ["may only create runners", {}, CREATE_TOKEN],
    ["is revoked", managed({}, "glpat-standin-revoked"), API_TOKEN],
    ["is gone", managed({}, fromSecret("gone")), API_TOKEN],
    [
      "is for another URL",
      { gitlab_instance_url: OTHER_GITLAB_URL, ...managed({ tag_list: [REFUSED_TAG] }) },
      API_TOKEN,
    ],
  ])("reset themselves when the access token %s, and a pause made in GitLab stays", async ([, edit, token]) => {
    const world = await expiring(managed({}, token));
    world.gitlab.runners.get(1).paused = true;
    world.edit(edit);
    await world.pass(5 * HOUR);
    expect([world.runnerIds, world.workingIds, world.gitlab.runners.get(1).paused]).toEqual([[1], [1], true]);
  });

  test("that have reset themselves are kept until the Secret takes them", async () => {
    const world = await expiring(managed({}, CREATE_TOKEN));
    world.now += 2 * SECOND;
    await world.step({ failing: ["Secret"] });
    world.store.change(world.child("Secret"), (secret) => secret);
    world.edit(managed({}, fromSecret("gone")));
    await world.settle();
    expect([world.workingIds, world.gitlab.issuedTokens.length]).toEqual([[1], 2]);
  });

  test.for([
    [
      "the answer to their own reset is lost",
      (gitlab) => gitlab.failOnce("resetByToken", LOST),
      [1, 2],
      ["RunnerLeftBehind"],
    ],
    [
      "GitLab allows no more resets",
      (gitlab) => Object.assign(gitlab.runners.get(1), { rotationDeadline: 0 }),
      [2],
      [],
    ],
  ])("have the runner replaced if %s", async ([, prepare, ids, warnings]) => {
    const world = await expiring(managed({}, CREATE_TOKEN));
    prepare(world.gitlab);
    await world.pass(3 * MINUTE);
    expect([world.runnerIds, world.workingIds, world.warnings]).toEqual([ids, [2], warnings]);
  });

  test("of a runner in several projects do not keep it from being deleted once they have expired", async () => {
    const world = await expiring(managed());
    Object.assign(world.gitlab.runners.get(1), { assignedTo: [8], expiresAt: world.now });
    world.store.delete(world.parent);
    await world.pass(MINUTE);
    expect([world.parent, world.runnerIds]).toEqual([undefined, []]);
  });

  test.for([
    ["InvalidSpec", { concurrent: 0 }],
    ["CredentialMissing", { caCertificate: { secretKeyRef: { name: "gone" } } }],
    ["ChildNotApplied", { runner_replicas: 2 }],
  ])("are kept alive under %s", async ([reason, edit]) => {
    const world = await expiring(managed());
    world.store.create({
      apiVersion: "policy/v1",
      kind: "PodDisruptionBudget",
      metadata: { name: "gitlab-runner-build", namespace: "ci" },
    });
    world.edit(edit);
    await world.pass(5 * HOUR);
    expect({ reason: world.reason, workingIds: world.workingIds }).toEqual({ reason, workingIds: [1] });
  });

  test("are reset as soon as an access token may do so", async () => {
    const world = await expiring(managed({}, CREATE_TOKEN));
    world.edit(managed({ tag_list: [REFUSED_TAG] }, CREATE_TOKEN));
    await world.pass(10 * MINUTE);
    world.edit(managed({ tag_list: [REFUSED_TAG] }));
    await world.pass(HOUR);
    expect({ reason: world.reason, workingIds: world.workingIds }).toEqual({
      reason: "GitLabRefused",
      workingIds: [1],
    });
  });

  test("survive a reset whose reply is lost", async () => {
    const world = await expiring(managed());
    world.gitlab.failOnce("reset", LOST);
    await world.pass(5 * SECOND);
    expect(world.workingIds).toEqual([1]);
  });
});

test("an access token's end is told two weeks ahead, at one call a day, and a new token clears the warning", async () => {
  const world = new World();
  world.kubernetes.podsCanRun = false;
  world.gitlab.accessTokens.get(API_TOKEN).expires_at = "2027-01-20";
  world.apply({ concurrent: 3, entries: ["a", "b"].map((name) => ({ name, ...managed() })) });
  await world.pass(DAY + HOUR);
  expect({ warnings: world.warnings, accessTokenReads: world.gitlab.count("accessToken") }).toEqual({
    warnings: [],
    accessTokenReads: 2,
  });
  await world.pass(DAY - 2 * HOUR);
  world.restart();
  await world.settle();
  expect(world.warnings).toEqual(["AccessTokenExpiring", "AccessTokenExpiring"]);
  world.edit({ entries: ["a", "b"].map((name) => ({ name, ...managed({}, CREATE_TOKEN) })) });
  await world.settle();
  expect(world.warnings).toEqual([]);
});
