import { describe, expect, test } from "vitest";
import { HOUR, MINUTE } from "../../lib/core/time.ts";
import { CREATE_TOKEN } from "../fakes/gitlab/gitlab.ts";
import { worldWith } from "../fakes/world/world.ts";
import { managedAuth } from "../helpers/manifests.ts";

describe("update_strategy InPlace", () => {
  const inPlace = (options, token = undefined) => ({
    authentication: { ...managedAuth(options, token), update_strategy: "InPlace" },
  });

  test("keeps the id and token, and undoes a field that is removed", async () => {
    const world = await worldWith(inPlace({ tag_list: ["a"], maximum_timeout: 900, paused: true }));
    const hash = world.status.registration_hash;
    world.edit(inPlace({ tag_list: ["b"], description: "new" }));
    await world.settle();
    expect(world.gitlab.runners.get(1)).toMatchObject({
      tag_list: ["b"],
      description: "new",
      paused: false,
      maximum_timeout: null,
    });
    expect({ reason: world.reason, issuedTokens: world.gitlab.issuedTokens.length }).toEqual({
      reason: "Reconciled",
      issuedTokens: 1,
    });
    expect(world.status.registration_hash).not.toBe(hash);
  });

  test("undoes drift, and sees none in how GitLab spells tags", async () => {
    const world = await worldWith(inPlace({ tag_list: ["b, a", "a"] }));
    await world.pass(HOUR);
    expect(world.gitlab.count("update")).toBe(0);
    world.gitlab.runners.get(1).locked = true;
    const calls = world.gitlab.calls.length;
    await world.pass(10 * MINUTE);
    expect({ locked: world.gitlab.runners.get(1).locked, newCalls: world.gitlab.calls.length - calls }).toEqual({
      locked: false,
      newCalls: 2,
    });
  });

  test("warns of drift that GitLab will not let it undo, within two calls a period", async () => {
    const world = await worldWith(inPlace({}));
    world.gitlab.runners.get(1).locked = true;
    world.gitlab.fault = (operation) =>
      operation === "update" ? { status: 403, text: '{"message":"403 Forbidden - No access granted"}' } : undefined;
    const calls = world.gitlab.calls.length;
    await world.pass(HOUR);
    expect({
      warnings: world.warnings,
      newCalls: world.gitlab.calls.length - calls,
      verifies: world.gitlab.count("verify"),
    }).toEqual({ warnings: ["InPlaceUnavailable"], newCalls: 12, verifies: 5 });
  });

  test("still replaces the runner for another scope", async () => {
    const world = await worldWith(inPlace({}));
    world.edit(inPlace({ project_id: 8 }));
    await world.pass(3 * MINUTE);
    expect(world.runnerIds).toEqual([2]);
  });

  test("says so when the token's scope forbids it", async () => {
    const world = await worldWith(inPlace({}, CREATE_TOKEN));
    expect(world.warnings).toEqual(["InPlaceUnavailable"]);
    world.edit(inPlace({ locked: true }, CREATE_TOKEN));
    await world.pass(HOUR);
    expect({ reason: world.reason, workingIds: world.workingIds }).toEqual({
      reason: "UpdateForbidden",
      workingIds: [1],
    });
  });
});
