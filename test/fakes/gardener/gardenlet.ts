import { kubernetesTime } from "../../../lib/core/time.ts";
import { secretWith } from "../../helpers/manifests.ts";
import { withMetadata } from "../world/store.ts";

export const SEED_NAMESPACE = "shoot--team--ci";
export const SHOOT_UID = "5f0c6a52-shoot";
const OPERATION = "gardener.cloud/operation";
const TIMESTAMP = "gardener.cloud/timestamp";

/** Why gardenlet would go on waiting for an Extension, or undefined if it is ready. */
export function notReady({ metadata, status = {} }) {
  const { lastError, lastOperation, observedGeneration } = status;
  if (lastError) return lastError.description;
  if (observedGeneration !== metadata.generation) return "the generation is not observed";
  if (OPERATION in metadata.annotations) return "the operation is not taken up";
  if (lastOperation?.state !== "Succeeded") return `the state is ${lastOperation?.state}`;
  const requestedAt = Math.floor(Date.parse(metadata.annotations[TIMESTAMP]) / 1000) * 1000;
  return Date.parse(lastOperation.lastUpdateTime) < requestedAt
    ? "the last operation is from before the request"
    : undefined;
}

/** The gardenlet of one seed. Each method is a step of one of its flows; none waits. */
export class Gardenlet {
  /** How far its clock is ahead of the service's. */
  skew = 0;

  constructor(seed, clock) {
    Object.assign(this, { seed, clock });
  }

  get extension() {
    return this.seed.get("Extension", "gitlab-runner");
  }

  /** Refreshes the Cluster and the copies of the project's Secrets, as every flow does first. */
  prepare({ secrets, hibernated, operation, deletedAt, forced }) {
    const resources = Object.keys(secrets).map((name) => ({
      name: `alias-of-${name}`,
      resourceRef: { apiVersion: "v1", kind: "Secret", name },
    }));
    const shoot = {
      metadata: {
        uid: SHOOT_UID,
        ...(deletedAt && { deletionTimestamp: kubernetesTime(deletedAt) }),
        ...(forced && { annotations: { "confirmation.gardener.cloud/force-deletion": "true" } }),
      },
      spec: { resources, hibernation: { enabled: hibernated } },
      status: { lastOperation: { type: operation } },
    };
    const apiVersion = "extensions.gardener.cloud/v1alpha1";
    this.#put({ apiVersion, kind: "Cluster", metadata: { name: SEED_NAMESPACE }, spec: { shoot } });
    for (const [name, values] of Object.entries(secrets))
      this.#put(secretWith(`ref-${name}`, values, { namespace: SEED_NAMESPACE }));
  }

  deploy(providerConfig, operation = "reconcile") {
    this.#put({
      apiVersion: "extensions.gardener.cloud/v1alpha1",
      kind: "Extension",
      metadata: { name: "gitlab-runner", namespace: SEED_NAMESPACE },
      spec: { type: "gitlab-runner", providerConfig },
    });
    this.ask(operation);
  }

  ask(operation) {
    const changes = { [OPERATION]: operation, [TIMESTAMP]: new Date(this.clock() + this.skew).toISOString() };
    this.seed.change(this.extension, (one) =>
      withMetadata(one, { annotations: { ...one.metadata.annotations, ...changes } }),
    );
  }

  /** What goes into the ShootState: `status.resources`, and those objects without what ties them to this seed. */
  saveState() {
    const resources = this.extension?.status?.resources;
    const objects = (resources ?? [])
      .flatMap(({ resourceRef }) => this.seed.get(resourceRef.kind, resourceRef.name) ?? [])
      .map((one) => withMetadata(one, { ownerReferences: undefined }));
    return { resources, objects };
  }

  /** The steps of a restore, in their order. */
  restoreSteps(providerConfig, { resources, objects }) {
    return [
      () => this.deploy(providerConfig, "wait-for-state"),
      () => resources && this.seed.change(this.extension, (one) => ({ ...one, status: { ...one.status, resources } })),
      () => objects.map((object) => this.seed.create(object)),
      () => this.ask("restore"),
    ];
  }

  #put(object) {
    const stored = this.seed.get(object.kind, object.metadata.name);
    if (stored === undefined) return this.seed.create(object);
    const next = { ...stored, ...object, metadata: stored.metadata };
    return JSON.stringify(next) === JSON.stringify(stored) ? stored : this.seed.update(next);
  }
}
