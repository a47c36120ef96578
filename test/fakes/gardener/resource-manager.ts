import { createHash } from "node:crypto";
import { kubernetesTime } from "../../../lib/core/time.ts";
import { unbase64 } from "../../helpers/manifests.ts";
import { withMetadata } from "../world/store.ts";

const FINALIZER = "resources.gardener.cloud/gardener-resource-manager";
const nameOf = ({ kind, metadata }) => `${kind}/${metadata.name}`;

/** gardener-resource-manager: applies a ManagedResource's Secret in the shoot, and reports on it in the seed. */
export class ResourceManager {
  isRunning = true;
  /** Set to what the shoot's API server says when it refuses the objects. */
  refusal;

  constructor(seed, shoot, clock) {
    Object.assign(this, { seed, shoot, clock });
  }

  step() {
    for (const resource of this.isRunning ? this.seed.list("ManagedResource") : []) {
      if (resource.metadata.deletionTimestamp) this.#finalize(resource);
      else if (resource.metadata.finalizers?.length) this.#reconcile(resource);
      else this.seed.update(withMetadata(resource, { finalizers: [FINALIZER] }));
    }
  }

  #finalize(resource) {
    if (resource.spec.keepObjects || this.#deleteAllBut(resource, [])) this.seed.release(resource, FINALIZER);
  }

  #reconcile(resource) {
    const secret = this.seed.get("Secret", resource.spec.secretRefs[0].name);
    if (secret === undefined) return this.#report(resource, { ResourcesApplied: ["False", "CannotReadSecret"] });
    const texts = Object.keys(secret.data)
      .sort()
      .map((key) => unbase64(secret.data[key]));
    const objects = texts.map((text) => JSON.parse(text));
    if (!this.#deleteAllBut(resource, objects))
      return this.#report(resource, { ResourcesApplied: ["Progressing", "DeletionPending"] });
    if (this.refusal) return this.#report(resource, { ResourcesApplied: ["False", "ApplyFailed", this.refusal] });
    for (const object of objects) this.#apply(object);
    const isHealthy = this.shoot
      .list("Deployment")
      .every(({ spec, status }) => status?.availableReplicas === spec.replicas);
    const hasOldPods = this.shoot.list("Pod").some(({ metadata }) => metadata.deletionTimestamp);
    const conditions = {
      ResourcesApplied: ["True", "ApplySucceeded"],
      ResourcesProgressing: hasOldPods ? ["True", "DeploymentProgressing"] : ["False", "ResourcesRolledOut"],
      ResourcesHealthy: isHealthy ? ["True", "ResourcesHealthy"] : ["False", "DeploymentUnhealthy", "too few pods run"],
    };
    const secretsDataChecksum = createHash("sha256").update(texts.join("")).digest("hex");
    this.#report(resource, conditions, { secretsDataChecksum, resources: objects.map(nameOf) });
  }

  /** Returns whether they are gone. A Deployment is deleted in the foreground. */
  #deleteAllBut({ status }, objects) {
    const dropped = (status?.resources ?? []).filter((name) => !objects.map(nameOf).includes(name));
    const remaining = () =>
      this.shoot
        .list()
        .filter(
          (one) => dropped.includes(nameOf(one)) && !one.metadata.annotations?.["resources.gardener.cloud/keep-object"],
        );
    for (const one of remaining())
      this.shoot.delete(one, one.kind === "Deployment" ? { finalizer: "foregroundDeletion" } : {});
    return remaining().length === 0;
  }

  #apply(object) {
    const stored = this.shoot.get(object.kind, object.metadata.name);
    const next = stored && { ...stored, ...object, metadata: { ...stored.metadata, ...object.metadata } };
    if (stored === undefined) this.shoot.create(object);
    else if (JSON.stringify(next) !== JSON.stringify(stored)) this.shoot.update(next);
  }

  #report(resource, changes, rest = {}) {
    const earlier = resource.status?.conditions ?? [];
    const changed = Object.entries(changes).map(([type, [status, reason, message = ""]]) => {
      const same = earlier.find((one) => one.type === type && one.status === status);
      return {
        type,
        status,
        reason,
        message,
        lastTransitionTime: same?.lastTransitionTime ?? kubernetesTime(this.clock()),
      };
    });
    const conditions = [...changed, ...earlier.filter(({ type }) => !(type in changes))];
    const status = { ...resource.status, conditions, ...rest };
    if (JSON.stringify(status) !== JSON.stringify(resource.status)) this.seed.update({ ...resource, status });
  }
}
