import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startGitLab } from "../fakes/gitlab/server.ts";
import { startKubelet } from "../fakes/kubelet.ts";
import { startControlPlane } from "../helpers/cluster/control-plane.ts";
import { installManifests, metacontrollerLack, startHooks, startMetacontroller } from "../helpers/cluster/install.ts";
import { gitLabWrites, objectsIn } from "../helpers/go-objects.ts";
import { eventually } from "../helpers/loopback.ts";
import { configIn, managedAuth, parentWith, reasonOf, recordIn } from "../helpers/manifests.ts";
import { runCli } from "../helpers/processes.ts";

const lack = metacontrollerLack();
const CHILD = "gitlab-runner-ci";

describe.skipIf(lack)(`adopting after a restore${lack ? ` (${lack})` : ""}`, () => {
  const at = {};
  beforeAll(async () => {
    at.gitlab = await startGitLab();
    at.cluster = await startControlPlane();
    await startHooks(at.cluster, await installManifests(at.cluster));
    await startMetacontroller(at.cluster);
    startKubelet(at.cluster);
  });
  afterAll(() => Promise.all([at.cluster?.stop(), at.gitlab?.close()]));

  const reaches = (namespace, isThere) =>
    eventually("the Runner's status", async () => {
      const runner = await at.cluster.api.get("Runner", namespace, "ci");
      return isThere(runner.status) && runner;
    });
  const create = (namespace) =>
    at.cluster.api.create(
      parentWith({ gitlab_instance_url: at.gitlab.url, authentication: managedAuth() }, { name: "ci", namespace }),
    );

  test.each([
    ["the Secret alone", "secret", "secrets"],
    ["every child", "every", "secrets,configmaps,serviceaccounts,rolebindings,deployments"],
    ["the children that orphan deletion left running", "orphans", undefined],
  ])("a new Runner takes over %s, with the same runner", async (_title, namespace, kinds) => {
    const { api, kubectl, kubeconfig } = at.cluster;
    await api.create({ kind: "Namespace", metadata: { name: namespace } });
    await create(namespace);
    const { status, metadata: original } = await reaches(namespace, (one) => one?.ready);
    const { token } = at.gitlab.runners.get(status.runner_id);
    const [pod] = await api.list("Pod", namespace);
    const ours = ["-n", namespace, "-l", "app.kubernetes.io/managed-by=gitlab-runner-hooks"];
    const backup = kinds && JSON.parse(await kubectl(["get", kinds, ...ours, "-o", "json"]));
    at.gitlab.calls.length = 0;

    // Orphan deletion stands in for losing the cluster: the objects go and GitLab is not told.
    await kubectl(["delete", "runner", "ci", "-n", namespace, "--cascade=orphan"]);
    if (backup) {
      await kubectl(["delete", "secrets,configmaps,serviceaccounts,rolebindings,deployments", ...ours]);
      // As docs/operating.md has it.
      for (const { metadata } of backup.items)
        for (const key of ["ownerReferences", "uid", "resourceVersion"]) delete metadata[key];
      await kubectl(["apply", "-f", "-"], JSON.stringify(backup));
    }
    const { metadata } = await create(namespace);
    await reaches(namespace, (one) => reasonOf(one) === "NameConflict");

    const adopt = () => runCli(["adopt", `--kubeconfig=${kubeconfig}`, "-n", namespace, "--apply"]);
    expect(await adopt()).toMatchObject({ code: 0, stdout: expect.stringContaining("ci: adopted") });
    expect((await reaches(namespace, (one) => one.ready)).status.runner_id).toBe(status.runner_id);
    const secret = await api.get("Secret", namespace, CHILD);
    expect(configIn(secret).runners[0].token).toBe(token);
    expect(JSON.stringify(await objectsIn(at.cluster, namespace))).not.toContain(original.uid);
    expect(recordIn(secret).uid).toBe(metadata.uid);
    if (!backup) expect((await api.list("Pod", namespace)).map((one) => one.metadata.uid)).toEqual([pod.metadata.uid]);
    expect(await adopt()).toMatchObject({ code: 0, stdout: `Runner ${namespace}/ci: nothing to do\n` });
    expect(gitLabWrites(at.gitlab)).toEqual([]);

    await kubectl(["delete", "runner", "ci", "-n", namespace, "--timeout=60s"]);
    expect(at.gitlab.runners.has(status.runner_id)).toBe(false);
    await eventually("the children to go", async () => (await objectsIn(at.cluster, namespace)).length === 0);
  });
});
