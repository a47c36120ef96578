import { isDeepStrictEqual } from "node:util";
import { grouped } from "../../helpers/manifests.ts";
import { applyChildren, hasFinalizer, isRelated, withFinalizer } from "../world/applying.ts";
import { ownerUid, withMetadata } from "../world/store.ts";

const FINALIZER = "metacontroller.io/decoratorcontroller-extension";

const merged = (map = {}, changes = {}) =>
  Object.fromEntries(Object.entries({ ...map, ...changes }).filter(([, value]) => value !== null));

/**
 * Metacontroller's order of work for the decorators of Extensions: status, then metadata, then attachments. It reads
 * through caches that lag until told to catch up, and a conflict on the Extension ends the sync.
 */
export class Decorator {
  /** Every write that it sent, as `verb Kind`. */
  writes = [];
  /** When the Extension asked to be synced again. */
  resyncAt = Number.POSITIVE_INFINITY;
  #cache = [];

  constructor(store, clock, call) {
    Object.assign(this, { store, clock, call });
  }

  catchUp(except = []) {
    const isStale = ({ kind }) => except.includes(kind);
    this.#cache = [...this.#cache.filter(isStale), ...this.store.list().filter((object) => !isStale(object))];
  }

  /** `failing` are the kinds, or `status`, whose writes the API server refuses this time. */
  async sync(failing = []) {
    for (const cached of this.#cache.filter(({ kind }) => kind === "Extension")) {
      const isClaimed = cached.metadata.labels?.["gitlab.k8s.alekc.dev/extension"] === "true";
      if (isClaimed || hasFinalizer(cached, FINALIZER)) await this.#decorate(cached, isClaimed, failing);
      else this.#updateParent(cached, await this.call("/extension/claim", { object: cached }), failing);
    }
  }

  async #decorate(cached, isClaimed, failing) {
    const object = withFinalizer(this.store, cached, FINALIZER, this.#write);
    if (object === undefined) return;
    const rules = (await this.call("/extension/customize", { parent: object }))?.relatedResources;
    if (rules === undefined) return;
    const observed = this.#cache.filter((one) => ownerUid(one) === object.metadata.uid);
    const related = this.#cache.filter((one) => rules.some((rule) => isRelated(one, rule)));
    const isDeleted = object.metadata.deletionTimestamp !== undefined;
    const path = isDeleted || !isClaimed ? "/extension/finalize" : "/extension/sync";
    const reply = await this.call(path, { object, attachments: grouped(observed), related: grouped(related) });
    if (reply === undefined) return;
    this.resyncAt = this.clock() + (reply.resyncAfterSeconds ?? Number.POSITIVE_INFINITY) * 1000;
    if (!this.#updateParent(object, reply, failing) || (isDeleted && !hasFinalizer(object, FINALIZER))) return;
    const applies = ({ kind }) => !failing.includes(kind);
    applyChildren(object, observed.filter(applies), reply.attachments.filter(applies), this.#write);
  }

  #updateParent(object, reply, failing) {
    if (reply === undefined) return false;
    const { labels = {}, annotations = {}, finalizers = [] } = object.metadata;
    const metadata = {
      labels: merged(labels, reply.labels),
      annotations: merged(annotations, reply.annotations),
      finalizers: finalizers.filter((name) => !(reply.finalized && name === FINALIZER)),
    };
    const status = reply.status ?? object.status;
    if (isDeepStrictEqual([metadata, status], [{ labels, annotations, finalizers }, object.status])) return true;
    return (
      !failing.includes("status") && this.#write("update", { ...withMetadata(object, metadata), status }) !== undefined
    );
  }

  #write = (verb, object, ...rest) => {
    this.writes.push(`${verb} ${object.kind}`);
    return this.store[verb](object, ...rest);
  };
}
