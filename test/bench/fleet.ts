import { EventEmitter } from "node:events";
import pLimit from "p-limit";
import pTimeout from "p-timeout";
import { childName } from "../../lib/api/names.ts";
import { ACCESS_SECRET, entryCount, NAMESPACE } from "./objects.ts";
import { watch } from "./watch.ts";

const REQUESTS_AT_ONCE = 16;

const childOf = ({ kind, metadata }) => childName({ kind, name: metadata.name });
const idCount = (status) => (status?.runner_id ? 1 : Object.values(status?.runner_ids ?? {}).filter(Boolean).length);

/** Creates and deletes objects, and knows from watches when that is done: the same events for every subject. */
export async function watchFleet(cluster, gitlab, timeout) {
  const { api } = cluster;
  const events = new EventEmitter();
  const failure = new Promise((resolve) => events.once("failure", resolve));
  const seen = {};
  for (const kind of ["Runner", "MultiRunner"]) seen[kind] = await watch(cluster, kind, events, { namesOnly: false });
  for (const kind of ["Secret", "Deployment"]) seen[kind] = await watch(cluster, kind, events, { namesOnly: true });
  gitlab.events.on("call", () => events.emit("change"));
  const statusOf = ({ kind, metadata }) => seen[kind].get(metadata.name);

  /** Sends a request per object, and resolves to the seconds until all are `isDone`. */
  async function time(what, objects, send, isDone) {
    const startedAt = performance.now();
    // Only the first unfinished object is looked at, so that an event costs the same in a fleet of any size.
    let finished = 0;
    const done = new Promise((resolve, reject) => {
      failure.then(reject);
      events.on("change", () => {
        while (finished < objects.length && isDone(objects[finished])) finished++;
        if (finished === objects.length) resolve((performance.now() - startedAt) / 1000);
      });
    });
    const fallback = () => {
      const late = objects.filter((object) => !isDone(object));
      const status = JSON.stringify(late.slice(0, 1).map(statusOf)[0]);
      throw new Error(`${late.length} of ${objects.length} not ${what} in time; the first has the status ${status}`);
    };
    try {
      const all = Promise.all([done, pLimit(REQUESTS_AT_ONCE).map(objects, (object) => send(object))]);
      return (await pTimeout(all, { milliseconds: timeout, fallback }))[0];
    } finally {
      events.removeAllListeners("change");
    }
  }

  const create = (objects) =>
    time(
      "created",
      objects,
      api.create,
      (object) =>
        idCount(statusOf(object)) === entryCount([object]) &&
        seen.Secret.has(childOf(object)) &&
        seen.Deployment.has(childOf(object)),
    );

  const remove = (objects) => {
    const remaining = gitlab.runners.size - entryCount(objects);
    return time(
      "deleted",
      objects,
      ({ kind, metadata }) => api.delete(kind, NAMESPACE, metadata.name),
      ({ kind, metadata }) => !seen[kind].has(metadata.name) && gitlab.runners.size === remaining,
    );
  };

  // Stands in for the Deployment controller and the kubelet.
  const markAvailable = async (object) => {
    const { metadata } = await api.get("Deployment", NAMESPACE, childOf(object));
    const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
    const status = { observedGeneration: metadata.generation, ...counts };
    await api.patch("Deployment", NAMESPACE, `${metadata.name}/status`, { status });
  };
  const makeReady = (objects) => time("ready", objects, markAvailable, (object) => statusOf(object).ready);

  await api.create(ACCESS_SECRET);
  return { create, remove, makeReady };
}
