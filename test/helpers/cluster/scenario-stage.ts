import { parse } from "smol-toml";
import { childName } from "../../../lib/api/names.ts";
import { startGitLab } from "../../fakes/gitlab/server.ts";
import { eventually } from "../loopback.ts";
import { createNamespace, decode, parentOf, referencedObjects } from "./scenario-objects.ts";

const CHILD_KINDS = [
  "Secret",
  "ConfigMap",
  "ServiceAccount",
  "Deployment",
  "RoleBinding",
  "PodDisruptionBudget",
  "NetworkPolicy",
];

/**
 * One test's own namespace and GitLab, so that tests can share a cluster and run side by side. A test's second
 * namespace is given the GitLab of its first.
 */
export async function openStage(cluster, namespace, shared = {}) {
  const { api } = cluster;
  const gitlab = shared.gitlab ?? (await startGitLab());
  if (!shared.gitlab) cluster.own({ stop: gitlab.close });
  await createNamespace(api, namespace);
  await Promise.all(referencedObjects(namespace).map((object) => api.create(object)));

  /** Every child and manager pod that exists, by `Kind name`. */
  const children = async () => {
    const labelSelector = "app.kubernetes.io/name=gitlab-runner";
    const lists = [...CHILD_KINDS, "ReplicaSet", "Pod"].map(async (kind) =>
      (await api.list(kind, namespace, { labelSelector })).map((item) => [`${kind} ${item.metadata.name}`, item]),
    );
    return Object.fromEntries((await Promise.all(lists)).flat());
  };

  return {
    namespace,
    gitlab,
    children,
    runnerIds: () => [...gitlab.runners.keys()],
    writes: () => cluster.writes().filter((write) => write.namespace === namespace),
    pods: () => api.list("Pod", namespace),
    emptied: () => eventually(`${namespace} to empty`, async () => Object.keys(await children()).length === 0),
    /** Creates a Runner or MultiRunner that always names this stage's GitLab. */
    async create(name, spec) {
      const parent = parentOf(namespace, name, { ...spec, gitlab_instance_url: gitlab.url });
      await api.create(parent);
      return handleOf(api, parent);
    },
  };
}

export function handleOf(api, { kind, metadata: { namespace, name } }) {
  const title = [namespace, name].filter(Boolean).join("/");
  const get = () => api.get(kind, namespace, name);
  const child = (childKind) => api.get(childKind, namespace, childName({ kind, name }));

  /** Waits until the status of the current generation has this reason, and returns it with Ready's message. */
  const reaches = (reason) =>
    eventually(`${title} to be ${reason}`, async () => {
      const { metadata, status } = await get();
      const ready = status.conditions.find(({ type }) => type === "Ready");
      const isReached = reason === "ready" ? status.ready : ready.reason === reason;
      if (isReached && status.observed_generation === metadata.generation) return { ...status, message: ready.message };
      throw new Error(`it is ${ready.reason}: ${ready.message}`);
    });

  return {
    get,
    child,
    reaches,
    ready: () => reaches("ready"),
    config: async () => parse(decode((await child("Secret")).data["config.toml"])),
    edit: (spec) => api.patch(kind, namespace, name, { spec }),
    delete: (propagationPolicy = "Background") => api.delete(kind, namespace, name, { propagationPolicy }),
    gone: () => eventually(`${title} to go`, async () => (await get()) === undefined),
  };
}
