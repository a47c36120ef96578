import assert from "node:assert/strict";
import { HOUR, MINUTE } from "../../lib/core/time.ts";
import { BUNDLE_LABEL } from "../../lib/gardener/names.ts";
import { Landscape } from "../fakes/gardener/landscape.ts";
import { Faults } from "./faults.ts";
import { LAYERS } from "./layers.ts";
import { ShootOwner } from "./shoot-owner.ts";

const isBundle = ({ metadata }) => metadata.labels?.[BUNDLE_LABEL];

/**
 * One history of an Extension. Its access token has the `api` scope, and no edit moves a runner out of the search's
 * reach, so nothing excuses a runner that is left behind.
 */
export class ExtensionRun {
  /** The steps that are left of a migration. */
  #migration = [];
  #isDeleted = false;
  /** What the shoot has had: the manager's pod template, and a runner's id for each table. */
  #template;
  #ids = new Map();
  #deletedInUse = [];

  constructor(story, without) {
    const world = new Landscape();
    Object.assign(this, { story, world, faults: new Faults(world), owner: new ShootOwner(story.kind) });
    world.gitlab.tokenLifetime = story.tokensExpire ? 2 * HOUR : undefined;
    world.around = (_call, _replica, send) => this.#watch(send);
    LAYERS[without]?.(world);
    this.#reconcile();
  }

  async play() {
    const { story, world } = this;
    for (const event of story.life) await this.#happen(event);
    // Gardener ends a migration before it does anything else with the Shoot.
    await this.#converge(() => this.#advanceMigration(Number.POSITIVE_INFINITY) && "the migration never ends");
    // A removal in the first seconds of a restore leaves things behind; see docs/gardener.md.
    await this.#converge(() => this.#isRestoring && this.#notTakenUp());
    if (story.calm) {
      this.owner.mend();
      this.#reconcile({ hibernated: false });
      await this.#converge(() => world.notReady ?? this.#notOneRunnerEach());
      await this.#checkRest();
    }
    this.#delete();
    for (const event of story.death) await this.#happen(event);
    await this.#converge(() => world.extension && "the deletion never ends");
    assert.deepEqual(world.runnerIds, [], "promise 1: a runner outlives its object");
    // A ManagedResource that a stale cache hid goes only with its owner.
    await this.#settle();
    const remains = world.store.list().filter(({ kind }) => kind !== "Namespace");
    if (story.deletion === "of the extension") assert.deepEqual(remains, [], "promise 1: objects remain in the shoot");
    return [];
  }

  async #happen(event) {
    const { world } = this;
    if (event.type === "sync") await this.faults.sync(event);
    if (event.type === "migrate") await this.#migrate(event);
    if (event.type === "edit") this.#edit(event);
    if (event.type === "wait") this.#wait(event.seconds * 1000);
    if (event.type === "restart") world.restart();
    if (event.type === "toggle") this.#toggle(event.what);
    this.#checkShoot();
  }

  get #isRestoring() {
    return this.world.extension?.metadata.annotations["gardener.cloud/operation"] === "restore";
  }

  #notTakenUp() {
    const { seed, extension } = this.world;
    const lacksManagedResource = seed.store.list("Secret").some(isBundle) && !seed.store.list("ManagedResource")[0];
    return (!extension.metadata.finalizers?.length || lacksManagedResource) && "the restore never begins";
  }

  #edit({ entry, what }) {
    this.owner.edit(entry, what);
    this.#reconcile();
  }

  /** An edit reaches the seed with gardenlet's next flow, which repeats a restore until that has succeeded. */
  #reconcile(change = {}) {
    const { world } = this;
    world.providerConfig = this.owner.providerConfig;
    if (this.#migration.length > 0) return;
    world.prepare({ ...change, operation: this.#isRestoring ? "Restore" : "Reconcile" });
    world.seed.gardenlet.deploy(world.providerConfig, this.#isRestoring ? "restore" : "reconcile");
  }

  async #migrate({ steps, settles }) {
    if (this.#migration.length === 0 && !this.#isRestoring) this.#migration = this.world.migrationSteps();
    for (let step = 0; step < steps; step += 1) {
      if (settles) await this.#settle();
      this.#advanceMigration(1);
    }
  }

  /** Returns whether steps are left. */
  #advanceMigration(steps) {
    for (let step = 0; step < steps && this.#migration.length > 0 && this.#migration[0]() !== false; step += 1)
      this.#migration.shift();
    return this.#migration.length > 0;
  }

  #wait(milliseconds) {
    this.world.now += milliseconds;
    // A cache lags by seconds, not by minutes.
    if (milliseconds > MINUTE) this.world.seed.decorator.catchUp();
  }

  #toggle(what) {
    const { world } = this;
    const { resourceManager } = world.seed;
    if (what === "outage") this.faults.toggleOutage();
    if (what === "pods") world.kubernetes.podsCanRun = !world.kubernetes.podsCanRun;
    if (what === "hibernation") this.#reconcile({ hibernated: !world.shoot.hibernated });
    if (what === "shoot's API server") resourceManager.refusal = resourceManager.refusal ? undefined : "denied";
  }

  #delete() {
    const { world, story } = this;
    this.#isDeleted = true;
    // A hibernated shoot is woken up for its deletion, or is cleaned when its owner wakes it.
    const ofShoot = { operation: "Delete", deletedAt: world.now, forced: story.deletion === "by force" };
    world.prepare(story.deletion === "of the extension" ? { hibernated: false } : ofShoot);
    world.remove();
  }

  /** Passes one call on to GitLab. */
  #watch(send) {
    const { world } = this;
    const isPolling = !this.#isDeleted && !world.shoot.hibernated;
    const inUse = isPolling ? world.workingIds.filter((id) => id !== undefined) : [];
    const answer = send();
    // An assertion here would reach the service as a failed call.
    this.#deletedInUse.push(...inUse.filter((id) => !world.gitlab.runners.has(id)));
    return answer;
  }

  #checkShoot() {
    assert.deepEqual(this.#deletedInUse, [], "promise 3: a runner that the shoot's manager is using was deleted");
    if (this.#isDeleted) return;
    const { world, owner } = this;
    const template = JSON.stringify(world.child("Deployment")?.spec.template);
    this.#template ??= template;
    assert.equal(template, this.#template, "promise 2: the manager was restarted or removed");
    const { tables, workingIds } = world;
    for (const [index, { name, wasRetagged }] of owner.entries.entries()) {
      const at = owner.kind === "Runner" ? index : tables.findIndex((table) => table.name === name);
      assert.ok(tables[at] || !this.#ids.has(name), "promise 3: an entry lost its configuration");
      if (workingIds[at] === undefined) continue;
      if (!wasRetagged) assert.equal(workingIds[at], this.#ids.get(name) ?? workingIds[at], "a runner was replaced");
      this.#ids.set(name, workingIds[at]);
    }
  }

  #notOneRunnerEach() {
    const { world, owner } = this;
    const working = world.workingIds.filter((id) => id !== undefined);
    if (working.length !== owner.entries.length) return "an entry has no working runner";
    if (world.runnerIds.length > working.length) return "an entry has more than one runner";
    const { runners, retiring } = world.record;
    const isWindingDown = retiring.length > 0 || runners.some(({ expiresAt }) => expiresAt);
    return (isWindingDown || world.status.pending_lookups) && "clean-up never ends";
  }

  /** Stops the faults and lets time pass, in ever longer strides, until `lack` names nothing. */
  async #converge(lack) {
    const { world } = this;
    this.faults.stop();
    world.gitlab.tokenLifetime = undefined;
    world.kubernetes.podsCanRun = true;
    world.seed.resourceManager.refusal = undefined;
    // No step is made if nothing lacks, so that a deletion can meet work that is under way.
    for (let round = 0; round < 40; round += 1) {
      if (!lack()) return;
      if (round > 1) this.#wait(Math.min(30 * MINUTE, 2000 * 3 ** round));
      await this.#settle();
    }
    assert.fail(`promise 1: ${lack()}`);
  }

  async #settle() {
    await this.world.settle();
    this.#checkShoot();
  }

  async #checkRest() {
    const { world } = this;
    await world.pass(world.settings.syncPeriod);
    world.restart();
    const { version } = world;
    await world.pass(world.settings.syncPeriod);
    assert.equal(world.version, version, "promise 4: an unchanged object causes writes");
    assert.ok(!this.#notOneRunnerEach(), `promise 1: at rest, ${this.#notOneRunnerEach()}`);
  }
}
