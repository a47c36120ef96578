import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { resourcePath } from "../helpers/cluster/api.ts";
import { createNamespace } from "../helpers/cluster/scenario-objects.ts";
import { cpuMs } from "./machine.ts";
import { NAMESPACE, runners } from "./objects.ts";
import { startSession } from "./session.ts";

/** As in lib/status/unapplied.ts. */
const APPLY_TIMEOUT = 30_000;

const JOBS_AT_ONCE = 4;
const WARM_UP_JOBS = 10;
const CONTAINERS = ["build", "helper"].map((name) => ({ name, image: name }));

/** What a kubelet reports over a job's life. */
const POD_STATUSES = [
  { phase: "Pending", conditions: [{ type: "Initialized", status: "False" }] },
  { phase: "Pending", conditions: [{ type: "Initialized", status: "True" }] },
  { phase: "Running", conditions: [{ type: "Ready", status: "True" }] },
];

/** The writes of one job of the Kubernetes executor: three to its Secret and seven to its Pod. */
async function playJob(api, name) {
  const metadata = { name, namespace: NAMESPACE };
  await api.create({ apiVersion: "v1", kind: "Secret", metadata, stringData: { registry: name } });
  const pod = await api.create({ apiVersion: "v1", kind: "Pod", metadata, spec: { containers: CONTAINERS } });
  const ownerReferences = [{ apiVersion: "v1", kind: "Pod", name, uid: pod.metadata.uid }];
  await api.patch("Secret", NAMESPACE, name, { metadata: { ownerReferences } });
  const json = { apiVersion: "v1", kind: "Binding", metadata, target: { kind: "Node", name: "node" } };
  await api.send("POST", resourcePath("Pod", NAMESPACE, `${name}/binding`), { json });
  for (const status of POD_STATUSES) await api.patch("Pod", NAMESPACE, `${name}/status`, { status });
  await api.delete("Pod", NAMESPACE, name);
  await api.delete("Pod", NAMESPACE, name, { gracePeriodSeconds: 0 });
  await api.delete("Secret", NAMESPACE, name);
}

/** An application of another team, in a namespace without Runners. Resolves to a function that updates it. */
async function otherDeployment(api) {
  const namespace = "elsewhere";
  const labels = { app: "shop" };
  await createNamespace(api, namespace);
  await api.create({
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "shop", namespace },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers: CONTAINERS } } },
  });
  return (version) => api.patch("Deployment", namespace, "shop", { metadata: { annotations: { version } } });
}

/**
 * The controller's CPU beside a fleet: per update of an unrelated Deployment, and per CI job before any object was
 * ever deleted and after one was.
 */
export async function jobEvents(subject, options, record) {
  const { gitlab, cluster, fleet, controller, settle } = await startSession(subject, options, { warmsUp: false });
  const { api } = cluster;
  // The API server admits no Pod without it.
  await api.create({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default", namespace: NAMESPACE } });
  const cpuPer = async (play, prefix, count) => {
    await settle();
    const before = cpuMs(controller);
    const names = Array.from({ length: count }, (_, index) => `${prefix}-${index}`);
    await pLimit(JOBS_AT_ONCE).map(names, (name) => play(name));
    await settle();
    return (cpuMs(controller) - before) / count;
  };
  const job = (name) => playJob(api, name);
  const update = await otherDeployment(api);

  const doomed = runners(gitlab.url, 1, "doomed");
  await fleet.create([...runners(gitlab.url, options.beside), ...doomed]);
  // Each new object is synced once more after this time, which would count as a cost of the first jobs.
  await sleep(APPLY_TIMEOUT);
  await cpuPer(job, "warm", WARM_UP_JOBS);
  const updateMs = await cpuPer(update, "version", options.jobs);
  const beforeMs = await cpuPer(job, "before", options.jobs);
  await fleet.remove(doomed);
  const afterMs = await cpuPer(job, "after", options.jobs);
  record("jobs", subject, { updateMs, beforeMs, afterMs });
}
