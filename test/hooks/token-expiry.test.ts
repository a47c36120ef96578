import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../lib/core/time.ts";
import { API_TOKEN, CREATE_TOKEN, LOST } from "../fakes/gitlab/gitlab.ts";
import { REFUSED_TAG } from "../fakes/gitlab/rules.ts";
import { World } from "../fakes/world/world.ts";
import { managed } from "../helpers/managed-specs.ts";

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

  test("replace the runner where the scope forbids a reset", async () => {
    const world = await expiring(managed({}, CREATE_TOKEN));
    await world.pass(3 * MINUTE);
    expect({ ids: world.runnerIds, workingIds: world.workingIds, warnings: world.warnings }).toEqual({
      ids: [2],
      workingIds: [2],
      warnings: [],
    });
  });

  test.for([
    ["InvalidSpec", { concurrent: 0 }],
    ["CredentialMissing", { caCertificate: { secretKeyRef: { name: "gone" } } }],
    ["NameConflict", { runner_replicas: 2 }],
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
