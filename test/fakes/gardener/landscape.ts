import assert from "node:assert/strict";
import { parentWith } from "../../helpers/manifests.ts";
import { API_TOKEN } from "../gitlab/gitlab.ts";
import { Kubernetes } from "../world/kubernetes.ts";
import { Store } from "../world/store.ts";
import { GITLAB_URL, World } from "../world/world.ts";
import { Decorator } from "./decorator.ts";
import { Gardenlet, notReady } from "./gardenlet.ts";
import { ResourceManager } from "./resource-manager.ts";

export function providerConfigWith(spec) {
  const { metadata: _none, ...config } = parentWith({ gitlab_instance_url: GITLAB_URL, ...spec });
  return config;
}

/** A world whose cluster is a shoot. Each of its seeds has a process of the service to itself. */
export class Landscape extends World {
  seeds = [];
  /** What the Shoot in the garden says. */
  shoot = { secrets: { access: { token: API_TOKEN } }, hibernated: false, operation: "Reconcile" };
  providerConfig;

  constructor(settings = {}) {
    super({ gardener: true, allowedGitLabUrls: [GITLAB_URL], ...settings });
    this.addSeed();
  }

  addSeed() {
    const store = new Store(this.clock, `seed${this.seeds.length}`);
    this.seeds.push({
      store,
      garbageCollector: new Kubernetes(store, this.clock),
      decorator: new Decorator(store, this.clock, (path, request) => this.deliver(path, request)),
      resourceManager: new ResourceManager(store, this.store, this.clock),
      gardenlet: new Gardenlet(store, this.clock),
    });
    this.serving = this.seeds.length - 1;
  }

  /** The one that has the control plane. */
  get seed() {
    return this.seeds.at(-1);
  }

  get extension() {
    return this.seed.gardenlet.extension;
  }

  get bundle() {
    return this.seed.store.list("Secret").find(({ metadata }) => metadata.ownerReferences);
  }

  get status() {
    return this.extension.status?.providerStatus?.status;
  }

  get lastOperation() {
    const { type, state } = this.extension.status.lastOperation;
    return `${type} ${state}`;
  }

  get health() {
    const { status, reason } = this.extension.status.conditions.find(({ type }) => type === "SystemComponentsHealthy");
    return `${status} ${reason}`;
  }

  get notReady() {
    return notReady(this.extension);
  }

  get version() {
    return this.store.version + this.seed.store.version;
  }

  get resyncAt() {
    return this.seed.decorator.resyncAt;
  }

  /** Edits the Shoot, which makes gardenlet reconcile it. */
  apply(spec) {
    this.providerConfig = providerConfigWith(spec);
    this.reconcile();
  }

  edit(change) {
    this.apply({ ...this.providerConfig.spec, ...change });
  }

  reconcile(change = {}) {
    this.prepare(change);
    this.seed.gardenlet.deploy(this.providerConfig);
  }

  prepare(change = {}) {
    Object.assign(this.shoot, change);
    // gardenlet wakes the control plane for these two.
    this.seed.resourceManager.isRunning =
      !this.shoot.hibernated || ["Migrate", "Delete"].includes(this.shoot.operation);
    this.seed.gardenlet.prepare(this.shoot);
  }

  remove() {
    this.seed.store.delete(this.extension);
  }

  /**
   * The steps of a move to a new seed. One that returns false waits, and is to be tried again. `alter` stands for
   * what can go wrong with the saved state.
   */
  migrationSteps(alter = (state) => state) {
    let restore = [];
    let state = {};
    return [
      () => this.prepare({ operation: "Migrate" }),
      () => {
        state = alter(this.seed.gardenlet.saveState());
      },
      () => this.seed.gardenlet.ask("migrate"),
      () => this.extension.status?.lastOperation?.type === "Migrate" && this.lastOperation === "Migrate Succeeded",
      () => this.remove(),
      () => this.extension === undefined && this.seed.store.list("ManagedResource").length === 0,
      () => {
        // The namespace goes, and what the old seed's process had in memory is of no more use.
        this.restart();
        this.addSeed();
        this.prepare({ operation: "Restore" });
        restore = this.seed.gardenlet.restoreSteps(this.providerConfig, state);
      },
      ...[0, 1, 2, 3].map((index) => () => void restore[index]()),
    ];
  }

  async migrate(alter = undefined) {
    for (const step of this.migrationSteps(alter)) {
      assert.notEqual(step(), false, "gardenlet would wait for ever");
      await this.settle();
    }
  }

  async step({ stale = [], failing = [] } = {}) {
    const { decorator, resourceManager, garbageCollector } = this.seed;
    decorator.catchUp(stale);
    await decorator.sync(failing);
    resourceManager.step();
    garbageCollector.step();
    this.kubernetes.step();
  }
}

export async function landscapeWith(spec, settings = {}) {
  const landscape = new Landscape(settings);
  landscape.apply(spec);
  await landscape.settle();
  return landscape;
}
