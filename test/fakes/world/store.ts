import { kubernetesTime } from "../../../lib/core/time.ts";
import { CLASS_NAMESPACE } from "../../helpers/manifests.ts";

const keyOf = ({ kind, metadata }) => `${kind}/${metadata.name}`;

export const ownerUid = (object) => object.metadata.ownerReferences?.[0]?.uid;
/** The store also holds classes and their Secrets, which are not in its namespace. */
export const isPlatforms = ({ kind, metadata }) => kind === "RunnerClass" || metadata.namespace === CLASS_NAMESPACE;
export const withMetadata = (object, change) => ({ ...object, metadata: { ...object.metadata, ...change } });

/** One namespace of an API server: versions, finalizers and a quota. Objects are replaced, never changed. */
export class Store {
  #objects = new Map();
  #clock;
  #name;
  version = 0;
  isSecretQuotaFull = false;
  isTerminating = false;

  /** `name` keeps the uids of two stores apart. */
  constructor(clock, name = "uid") {
    this.#name = name;
    this.#clock = clock;
  }

  list(kind = undefined) {
    return [...this.#objects.values()].filter((object) => kind === undefined || object.kind === kind);
  }

  get(kind, name) {
    return this.#objects.get(`${kind}/${name}`);
  }

  /** The stored version of an object, unless it has been deleted or replaced by a namesake. */
  latest(object) {
    const stored = this.#objects.get(keyOf(object));
    return stored?.metadata.uid === object.metadata.uid ? stored : undefined;
  }

  /** Takes objects as an earlier store had them. */
  restore(objects) {
    for (const object of objects) this.#objects.set(keyOf(object), object);
    this.version = Math.max(...objects.map(({ metadata }) => Number(metadata.resourceVersion)));
  }

  create(object) {
    const isRefused = this.isTerminating || (object.kind === "Secret" && this.isSecretQuotaFull);
    if ((isRefused && !isPlatforms(object)) || this.#objects.has(keyOf(object))) return undefined;
    const creationTimestamp = kubernetesTime(this.#clock());
    return this.#put(withMetadata(object, { uid: `${this.#name}-${this.version}`, generation: 1, creationTimestamp }));
  }

  /** Refused, with undefined, unless it was made from the latest version. */
  update(object) {
    const stored = this.latest(object);
    if (stored?.metadata.resourceVersion !== object.metadata.resourceVersion) return undefined;
    const isNewSpec = JSON.stringify(stored.spec) !== JSON.stringify(object.spec);
    return this.#put(withMetadata(object, { generation: stored.metadata.generation + Number(isNewSpec) }));
  }

  change(object, edit) {
    const stored = this.latest(object);
    return stored && this.update(edit(stored));
  }

  delete(object, { finalizer = undefined, graceSeconds = 0 } = {}) {
    const stored = this.latest(object);
    if (stored === undefined || stored.metadata.deletionTimestamp) return;
    const { finalizers = [], generation } = stored.metadata;
    const deletionTimestamp = kubernetesTime(this.#clock() + graceSeconds * 1000);
    this.#put(
      withMetadata(stored, {
        deletionTimestamp,
        generation: generation + 1,
        finalizers: finalizers.concat(finalizer ?? []),
      }),
    );
  }

  release(object, finalizer) {
    return this.change(object, (stored) =>
      withMetadata(stored, { finalizers: stored.metadata.finalizers.filter((one) => one !== finalizer) }),
    );
  }

  #put(object) {
    const stored = withMetadata(object, { resourceVersion: String(++this.version) });
    if (stored.metadata.deletionTimestamp && !stored.metadata.finalizers?.length) this.#objects.delete(keyOf(stored));
    else this.#objects.set(keyOf(stored), stored);
    return stored;
  }
}
