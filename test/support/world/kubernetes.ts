import { ownerUid, withMetadata } from "./store.ts";

const KUBELET = "kubelet";
const isDeleted = (object) => object.metadata.deletionTimestamp !== undefined;

/** Kubernetes' own controllers: Deployments and their pods, the garbage collector and namespace deletion. */
export class Kubernetes {
  /** The jobs that have been started, as { pod, endsAt, namespace }. */
  jobs = [];
  podsStarted = 0;
  podsCanRun = true;

  constructor(store, clock) {
    this.store = store;
    this.clock = clock;
  }

  runningJobs() {
    return this.jobs.filter(({ endsAt }) => endsAt > this.clock());
  }

  step() {
    for (const deployment of this.store.list("Deployment")) this.#rollOut(deployment);
    for (const pod of this.store.list("Pod")) this.#tend(pod);
    for (const object of this.store.list()) this.#collect(object);
  }

  #rollOut(deployment) {
    const { template, replicas } = deployment.spec;
    const pods = this.store.list("Pod").filter((pod) => ownerUid(pod) === deployment.metadata.uid && !isDeleted(pod));
    const kept = pods.filter((pod) => JSON.stringify(pod.spec) === JSON.stringify(template.spec)).slice(0, replicas);
    const wanted = this.podsCanRun ? replicas : kept.length;
    for (let count = kept.length; count < wanted; count += 1) {
      const { namespace, uid } = deployment.metadata;
      const metadata = { ...template.metadata, name: `pod-${++this.podsStarted}`, namespace, finalizers: [KUBELET] };
      this.store.create({
        apiVersion: "v1",
        kind: "Pod",
        metadata: { ...metadata, ownerReferences: [{ uid }] },
        spec: template.spec,
      });
    }
    if (wanted === replicas) for (const pod of pods) if (!kept.includes(pod)) this.#delete(pod);
    const unavailable = { status: "False", reason: "MinimumReplicasUnavailable", message: "too few pods run" };
    const status = {
      observedGeneration: deployment.metadata.generation,
      replicas: replicas + (wanted < replicas ? pods.length - kept.length : 0),
      updatedReplicas: replicas,
      availableReplicas: wanted,
      conditions: [{ type: "Available", ...(wanted < replicas ? unavailable : { status: "True" }) }],
    };
    if (JSON.stringify(status) !== JSON.stringify(deployment.status)) this.store.update({ ...deployment, status });
  }

  #tend(pod) {
    if (!isDeleted(pod) || !pod.metadata.finalizers.includes(KUBELET)) return;
    const isBusy = this.runningJobs().some((job) => job.pod === pod.metadata.name);
    if (!isBusy || Date.parse(pod.metadata.deletionTimestamp) <= this.clock()) this.store.release(pod, KUBELET);
  }

  #delete(object) {
    this.store.delete(object, { graceSeconds: object.kind === "Pod" ? object.spec.terminationGracePeriodSeconds : 0 });
  }

  #collect(object) {
    const { uid, finalizers = [] } = object.metadata;
    const all = this.store.list();
    const dependents = all.filter((one) => ownerUid(one) === uid);
    const isOwnerGone = ownerUid(object) !== undefined && !all.some((one) => one.metadata.uid === ownerUid(object));
    if (this.store.isTerminating || (isOwnerGone && this.store.latest(object) === object)) this.#delete(object);
    if (finalizers.includes("orphan")) {
      for (const one of dependents) this.store.update(withMetadata(one, { ownerReferences: undefined }));
      this.store.release(object, "orphan");
    }
    if (finalizers.includes("foregroundDeletion")) {
      for (const one of dependents) this.#delete(one);
      if (dependents.length === 0) this.store.release(object, "foregroundDeletion");
    }
  }
}
