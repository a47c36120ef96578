import { Agent } from "node:https";
import got from "got";

const GROUPS = {
  "gitlab.k8s.alekc.dev/v1beta2": ["Runner", "MultiRunner", "RunnerClass"],
  "apps/v1": ["Deployment", "ReplicaSet", "StatefulSet"],
  "rbac.authorization.k8s.io/v1": ["RoleBinding", "ClusterRole", "ClusterRoleBinding"],
  "policy/v1": ["PodDisruptionBudget"],
  "networking.k8s.io/v1": ["NetworkPolicy"],
  "batch/v1": ["Job"],
  "coordination.k8s.io/v1": ["Lease"],
  "extensions.gardener.cloud/v1alpha1": ["Extension", "Cluster"],
  "resources.gardener.cloud/v1alpha1": ["ManagedResource"],
};

export function resourcePath(kind, namespace, name) {
  const group = Object.keys(GROUPS).find((key) => GROUPS[key].includes(kind));
  const plural = `${kind.toLowerCase().replace(/y$/, "ie").replace(/s$/, "se")}s`;
  return [group ? `apis/${group}` : "api/v1", namespace && `namespaces/${namespace}`, plural, name]
    .filter(Boolean)
    .join("/");
}

/** A small client for tests, much quicker than starting kubectl. `name` may end in a subresource. */
export function createApi({ server, token, ca }) {
  const http = got.extend({
    prefixUrl: server,
    headers: { authorization: `Bearer ${token}` },
    https: { certificateAuthority: ca },
    agent: { https: new Agent({ keepAlive: true }) },
    retry: { limit: 0 },
    throwHttpErrors: false,
  });
  const send = async (method, path, { json, headers, searchParams } = {}) => {
    const response = await http(path, { method, json, headers, searchParams, responseType: "json" });
    if (response.statusCode === 404 && ["GET", "DELETE"].includes(method)) return undefined;
    if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${response.body.message}`);
    return response.body;
  };
  return {
    http,
    send,
    get: (kind, namespace, name) => send("GET", resourcePath(kind, namespace, name)),
    list: async (kind, namespace, searchParams) =>
      (await send("GET", resourcePath(kind, namespace), { searchParams })).items,
    create: (object, searchParams) =>
      send("POST", resourcePath(object.kind, object.metadata.namespace), { json: object, searchParams }),
    patch: (kind, namespace, name, json) =>
      send("PATCH", resourcePath(kind, namespace, name), {
        json,
        headers: { "content-type": "application/merge-patch+json" },
      }),
    delete: (kind, namespace, name, json = {}) => send("DELETE", resourcePath(kind, namespace, name), { json }),
  };
}
