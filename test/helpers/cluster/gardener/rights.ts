export const NAMESPACE = "shoot--dev--ci";
export const MANAGER = `gitlab-runner-${NAMESPACE}`;
export const BINDER = "gitlab-runner-binder";
export const JOBS = "gitlab-runner-jobs";
const RBAC = "rbac.authorization.k8s.io";

export const role = (name) => `extensions.gardener.cloud:gitlab-runner:${name}`;
export const binding = (namespace, name, roleName, account = MANAGER) => ({
  apiVersion: `${RBAC}/v1`,
  kind: namespace ? "RoleBinding" : "ClusterRoleBinding",
  metadata: { name, namespace },
  roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: roleName },
  subjects: [{ kind: "ServiceAccount", name: account, namespace: "kube-system" }],
});
const pod = (namespace) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "job", namespace },
  spec: { containers: [{ name: "build", image: "alpine" }] },
});

const ownSecret = { kind: "Secret", metadata: { name: MANAGER, namespace: "kube-system" } };
const executorBinding = binding(JOBS, role("executor"), role("executor"));

/** What the two accounts of the extension may do in the shoot, each with a request that shows it. */
export const RIGHTS = [
  ["the manager may", "start a pod in the jobs' namespace", "POST", pod(JOBS)],
  ["the manager may not", "start a pod in kube-system", "POST", pod("kube-system")],
  ["the manager may not", "start a pod in another namespace", "POST", pod("default")],
  ["the manager may not", "read a Secret of kube-system", "GET", ownSecret],
  ["the manager may not", "write its own binding", "PATCH", executorBinding],
  ["the binder may", "write that binding", "PATCH", executorBinding],
  // RBAC cannot limit it to a namespace in which gardener-resource-manager cannot write.
  ["the binder may", "write it in another namespace", "PATCH", binding("default", role("executor"), role("executor"))],
  ["the binder may not", "write a binding of another name", "PATCH", binding(JOBS, "other", role("executor"))],
  ["the binder may not", "bind another role", "PATCH", binding("default", role("executor"), "cluster-admin")],
  ["the binder may not", "bind for the whole cluster", "PATCH", binding(undefined, role("executor"), role("executor"))],
  ["the binder may not", "delete a binding", "DELETE", executorBinding],
  ["the binder may not", "read a Secret of kube-system", "GET", ownSecret],
  ["the binder may not", "start a pod", "POST", pod(JOBS)],
];
