import { expect, test } from "vitest";
import { MINUTE, SECOND } from "../../lib/core/time.ts";
import { CREATE_TOKEN } from "../fakes/gitlab/gitlab.ts";
import { World, worldWith } from "../fakes/world/world.ts";
import { managedAuth } from "../helpers/manifests.ts";

const managed = (tag) => ({ authentication: managedAuth({ tag_list: [tag] }, CREATE_TOKEN) });
const goToNextCheck = (world) => {
  world.now = world.metacontroller.resyncs.get(world.parent.metadata.uid) - 2 * SECOND;
};

async function expectNoCheckForTwoMinutes(world, id) {
  await world.pass(2 * MINUTE);
  expect([...world.gitlab.runners.get(id).managers]).toEqual([]);
  await world.pass(10 * MINUTE);
  expect([...world.gitlab.runners.get(id).managers]).toEqual([world.child("ConfigMap").data[".runner_system_id"]]);
}

test.for([false, true])(
  "a manager that starts just before a check makes contact first (restart: %s)",
  async (restart) => {
    const world = new World();
    world.kubernetes.podsCanRun = false;
    world.apply(managed("a"));
    await world.pass(30 * MINUTE);
    goToNextCheck(world);
    world.kubernetes.podsCanRun = true;
    await world.settle();
    if (restart) world.restart();
    await expectNoCheckForTwoMinutes(world, 1);
  },
);

test.for([false, true])("a running manager uses a new runner's token first (restart: %s)", async (restart) => {
  const world = await worldWith(managed("a"));
  await world.pass(30 * MINUTE);
  goToNextCheck(world);
  world.edit(managed("b"));
  await world.settle();
  if (restart) world.restart();
  await expectNoCheckForTwoMinutes(world, 2);
});

test("a token that was stored late is used by the manager first", async () => {
  const world = await worldWith(managed("a"));
  world.edit(managed("b"));
  await world.step({ failing: ["Secret"] });
  world.now += 30 * MINUTE;
  await expectNoCheckForTwoMinutes(world, 2);
});

test("verifying a token that is not stored yet leaves no manager in GitLab", async () => {
  const world = await worldWith(managed("a"));
  world.edit(managed("b"));
  await world.step({ failing: ["Secret"] });
  world.store.change(world.child("Secret"), (secret) => secret);
  await world.settle();
  expect({
    verified: world.gitlab.count("verify"),
    managers: [...world.gitlab.runners.get(2).managers],
    working: world.workingIds,
  }).toEqual({ verified: 1, managers: [], working: [2] });
});
