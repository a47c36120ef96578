import { isDeepStrictEqual } from "node:util";
import { grouped } from "../../helpers/manifests.ts";
import { applyChildren, hasFinalizer, isRelated, withFinalizer } from "./applying.ts";
import { ownerUid } from "./store.ts";

const FINALIZER = "metacontroller.io/compositecontroller";
const GUARD_FINALIZER = "metacontroller.io/decoratorcontroller-guard";
const PARENT_KINDS = ["Runner", "MultiRunner"];

/**
 * Metacontroller's order of work for the composite controllers and the guard. It reads through caches that lag
 * until told to catch up, and its writes fail silently when they were made from an old version.
 */
export class Metacontroller {
  /** Every write that it sent, as `verb Kind`. */
  writes = [];
  /** When each parent, by uid, asked to be synced again. */
  resyncs = new Map();
  #cache = [];
  #rules = new Map();

  /** `call(path, request)` resolves to the reply, or to undefined when none arrives. */
  constructor(store, clock, call) {
    Object.assign(this, { store, clock, call });
  }

  catchUp(except = []) {
    const isStale = ({ kind }) => except.includes(PARENT_KINDS.includes(kind) ? "parent" : kind);
    this.#cache = [...this.#cache.filter(isStale), ...this.store.list().filter((object) => !isStale(object))];
  }

  /** `failing` are the kinds, or `status`, whose writes the API server refuses this time. */
  async syncParents(failing = []) {
    for (const parent of this.#cache.filter(({ kind }) => PARENT_KINDS.includes(kind)))
      await this.#sync(parent, failing);
  }

  async syncClasses() {
    for (const parent of this.#cache.filter(({ kind }) => kind === "RunnerClass")) {
      const rules = (await this.call("/class/customize", { parent }))?.relatedResources ?? [];
      const related = this.#cache.filter((object) => rules.some((rule) => isRelated(object, rule)));
      const reply = await this.call("/class/sync", { parent, related: grouped(related) });
      const latest = this.store.latest(parent);
      const status = { ...reply?.status, observedGeneration: parent.metadata.generation };
      if (reply && latest && !isDeepStrictEqual(latest.status, status)) this.#write("update", { ...latest, status });
    }
  }

  async syncGuard() {
    for (const cached of this.#cache.filter(({ kind }) => kind === "Secret")) {
      const isSelected = cached.metadata.labels?.["gitlab.k8s.alekc.dev/guarded"] === "true";
      const object = isSelected ? withFinalizer(this.store, cached, GUARD_FINALIZER, this.#write) : cached;
      if (!object || !hasFinalizer(object, GUARD_FINALIZER) || (isSelected && !object.metadata.deletionTimestamp))
        continue;
      const reply = await this.call("/guard/finalize", { object, finalizing: true });
      if (reply?.finalized && this.store.latest(object) === object) this.#write("release", object, GUARD_FINALIZER);
    }
  }

  async #sync(cached, failing) {
    const parent = withFinalizer(this.store, cached, FINALIZER, this.#write);
    if (parent === undefined) return;
    const { uid, generation, deletionTimestamp } = parent.metadata;
    const rules =
      this.#rules.get(`${uid} ${generation}`) ?? (await this.call("/customize", { parent }))?.relatedResources;
    if (rules === undefined) return;
    this.#rules.set(`${uid} ${generation}`, rules);
    const observed = this.#cache.filter((object) => ownerUid(object) === uid);
    const related = this.#cache.filter((object) => rules.some((rule) => isRelated(object, rule)));
    const request = {
      parent,
      children: grouped(observed),
      related: grouped(related),
      finalizing: Boolean(deletionTimestamp),
    };
    const reply = await this.call(deletionTimestamp ? "/finalize" : "/sync", request);
    if (reply === undefined) return;

    this.resyncs.set(uid, this.clock() + (reply.resyncAfterSeconds ?? Number.POSITIVE_INFINITY) * 1000);
    if (reply.finalized && hasFinalizer(parent, FINALIZER)) this.#write("release", parent, FINALIZER);
    const isCollected = ["orphan", "foregroundDeletion"].some((name) => hasFinalizer(parent, name));
    if (!deletionTimestamp || (!reply.finalized && !isCollected && hasFinalizer(parent, FINALIZER))) {
      const applies = ({ kind }) => !failing.includes(kind);
      applyChildren(parent, observed.filter(applies), reply.children.filter(applies), this.#write);
    }
    const latest = this.store.latest(parent);
    const status = { ...reply.status, observedGeneration: generation };
    if (latest && !failing.includes("status") && !isDeepStrictEqual(latest.status, status))
      this.#write("update", { ...latest, status });
  }

  #write = (verb, object, ...rest) => {
    this.writes.push(`${verb} ${object.kind}`);
    return this.store[verb](object, ...rest);
  };
}
