import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { eventually } from "../../loopback.ts";
import { run } from "../../processes.ts";
import { filesOf } from "../release.ts";

/**
 * Plays the kubelet for a Job's pod: runs its command here, with its volumes' files and its ServiceAccount's rights,
 * and reports success to the API server. Resolves to the pod and to how the command ended.
 */
export async function runJob(cluster, { metadata: { namespace, name, uid } }) {
  const { api } = cluster;
  const labelSelector = `batch.kubernetes.io/controller-uid=${uid}`;
  const pod = await eventually(
    `the pod of ${name}`,
    async () => (await api.list("Pod", namespace, { labelSelector }))[0],
  );
  const { containers, volumes, serviceAccountName } = pod.spec;
  const [{ command, args = [], volumeMounts }] = containers;
  const root = mkdtempSync(join(dirname(cluster.kubeconfig), "job-"));
  // The API server adds a mount for the account's token, for which a kubeconfig stands in.
  const mounts = volumeMounts.filter((mount) => !mount.name.startsWith("kube-api-access-"));
  for (const mount of mounts) {
    mkdirSync(root + mount.mountPath, { recursive: true });
    for (const [path, text] of await filesOf(api, namespace, volumes, mount.name))
      writeFileSync(join(root, mount.mountPath, path), text);
  }
  const moved = (word) => mounts.reduce((text, { mountPath }) => text.replace(`${mountPath}/`, `${root}$&`), word);
  const [program, ...words] = [...command, ...args].map(moved);
  const env = { HOME: root, KUBECONFIG: await cluster.kubeconfigAs(namespace, serviceAccountName) };
  const ended = await run(program, words, { env });
  if (ended.code === 0)
    await api.patch("Pod", namespace, `${pod.metadata.name}/status`, { status: { phase: "Succeeded" } });
  return { pod, ...ended };
}
