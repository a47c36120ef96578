import type { Table } from "../core/json.ts";

/** Where Kubernetes mounts a token of its own, unless the container has a mount there. */
export const API_TOKEN_PATH = "/var/run/secrets/kubernetes.io/serviceaccount";

/** The kubelet refreshes a token once it is this old, or once a fifth of its lifetime is left. */
const REFRESHED_AFTER_SECONDS = 24 * 3600;
/** For a refresh that comes late. It also keeps the lifetime above the API's minimum of ten minutes. */
const MARGIN_SECONDS = 600;

/**
 * The volume that Kubernetes would add, with a token that always has the drain time left: the kubelet stops
 * refreshing it once the pod is terminating.
 */
export function buildApiTokenVolume(name: string, drainSeconds: number): Table {
  const left = drainSeconds + MARGIN_SECONDS;
  const expirationSeconds = Math.min(5 * left, left + REFRESHED_AFTER_SECONDS);
  const sources = [
    { serviceAccountToken: { path: "token", expirationSeconds } },
    { configMap: { name: "kube-root-ca.crt", items: [{ key: "ca.crt", path: "ca.crt" }] } },
    { downwardAPI: { items: [{ path: "namespace", fieldRef: { fieldPath: "metadata.namespace" } }] } },
  ];
  return { name, projected: { sources } };
}
