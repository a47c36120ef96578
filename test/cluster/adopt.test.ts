import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startGitLab } from "../fakes/gitlab/server.ts";
import { startKubelet } from "../fakes/kubelet.ts";
import { startControlPlane } from "../helpers/cluster/control-plane.ts";
import { applyCrds } from "../helpers/cluster/install.ts";
import {
  gitLabWrites,
  goFinalizer,
  goObjects,
  goRemains,
  objectsIn,
  ourFinalizer,
  versionsOf,
} from "../helpers/go-objects.ts";
import { eventually } from "../helpers/loopback.ts";
import { childOf, configIn, grouped, managedAuth, parentWith } from "../helpers/manifests.ts";
import { runCli, startService } from "../helpers/processes.ts";

describe("adopt on a real API server, with the test playing both operators", () => {
  const at = {};
  beforeAll(async () => {
    at.gitlab = await startGitLab();
    at.cluster = await startControlPlane();
    await applyCrds(at.cluster, "metacontroller/crds");
    at.cluster.startControllerManager();
    at.kubelet = startKubelet(at.cluster);
    at.service = at.cluster.own(await startService());
  });
  afterAll(() => Promise.all([at.cluster?.stop(), at.gitlab?.close()]));

  const adopt = (namespace, ...args) =>
    runCli(["adopt", `--kubeconfig=${at.cluster.kubeconfig}`, "--context=test", "-n", namespace, "--wait=0s", ...args]);

  async function leftByGo(namespace, name, spec = {}) {
    const { api } = at.cluster;
    if (!(await api.get("Namespace", "", namespace)))
      await api.create({ kind: "Namespace", metadata: { name: namespace } });
    const whole = { gitlab_instance_url: at.gitlab.url, authentication: managedAuth(), ...spec };
    const parent = await api.create(parentWith(whole, { name, namespace, finalizers: [goFinalizer("Runner")] }));
    const runner = at.gitlab.addRunner();
    const { status, objects } = goObjects(parent, () => runner);
    await api.patch("Runner", namespace, `${name}/status`, { status });
    for (const object of objects) await api.create(object);
    await eventually("the old pod", async () =>
      (await api.list("Pod", namespace, { labelSelector: `deployment=${name}` })).some(
        (pod) => pod.status.phase === "Running",
      ),
    );
    return runner;
  }

  const addOurFinalizer = (namespace, name) =>
    at.cluster.api.patch("Runner", namespace, name, {
      metadata: { finalizers: [goFinalizer("Runner"), ourFinalizer("Runner")] },
    });

  /** One pass of Metacontroller, but only adding children. */
  async function sync(namespace, name) {
    const { api } = at.cluster;
    const related = (await objectsIn(at.cluster, namespace)).map((object) => ({ apiVersion: "v1", ...object }));
    const body = JSON.stringify({ parent: await api.get("Runner", namespace, name), related: grouped(related) });
    const headers = { "content-type": "application/json" };
    const reply = await (await fetch(`${at.service.url}/sync`, { method: "POST", headers, body })).json();
    for (const child of reply.children) {
      const exists = await api.get(child.kind, namespace, child.metadata.name);
      await (exists ? api.patch(child.kind, namespace, child.metadata.name, child) : api.create(child));
    }
    const parent = await api.get("Runner", namespace, name);
    await api.send("PUT", `apis/${parent.apiVersion}/namespaces/${namespace}/runners/${name}/status`, {
      json: { ...parent, status: reply.status },
    });
    return reply;
  }

  test("a move keeps the runner, drains the old pod, leaves nothing stale and can be repeated", async () => {
    const { api } = at.cluster;
    const runner = await leftByGo("move", "ci", { runner_drain_seconds: 900 });
    await eventually(
      "the Deployment's status",
      async () => (await api.get("Deployment", "move", "gitlab-runner-ci")).status.availableReplicas,
    );
    const before = versionsOf(await objectsIn(at.cluster, "move"));
    expect(await adopt("move")).toMatchObject({ code: 0, stdout: expect.stringContaining("Add --apply") });
    expect(versionsOf(await objectsIn(at.cluster, "move"))).toEqual(before);

    at.kubelet.mayEnd = () => false;
    expect((await adopt("move", "--apply")).code).toBe(2);
    expect((await api.get("Secret", "move", "gitlab-runner-ci")).data["registrations.json"]).toBeUndefined();
    await addOurFinalizer("move", "ci");
    expect((await adopt("move", "--apply")).code).toBe(2);
    const reply = await eventually("the new manager", async () => {
      const latest = await sync("move", "ci");
      return latest.status.ready && latest;
    });
    expect(reply.status.runner_id).toBe(runner.id);
    expect(configIn(childOf(reply, "Secret")).runners[0].token).toBe(runner.token);

    const old = await eventually("the old pod to be told to stop", async () => {
      await adopt("move", "--apply");
      return (await api.list("Pod", "move")).find(({ metadata }) => metadata.deletionTimestamp);
    });
    expect(old.metadata).toMatchObject({ labels: { deployment: "ci" }, deletionGracePeriodSeconds: 900 });
    expect(await api.get("RoleBinding", "move", "gitlab-runner-ci")).toBeDefined();

    at.kubelet.mayEnd = () => true;
    expect((await adopt("move", "--apply", "--wait=60s")).code).toBe(0);
    expect(versionsOf(goRemains(await objectsIn(at.cluster, "move")))).toEqual([]);
    expect(await adopt("move", "--apply")).toEqual({ code: 0, stdout: "Runner move/ci: nothing to do\n", stderr: "" });
    expect(gitLabWrites(at.gitlab)).toEqual([]);
  });

  test("an object that is refused, unknown or cannot be written does not stop the others", async () => {
    const { api } = at.cluster;
    for (const name of ["bad", "frozen", "good", "unnamed"]) {
      await leftByGo("mixed", name);
      await addOurFinalizer("mixed", name);
    }
    await api.patch("Secret", "mixed", "gitlab-runner-bad", { data: { "authentication-token-bad": "" } });
    await api.patch("Secret", "mixed", "gitlab-runner-frozen", { immutable: true });
    const { code, stderr } = await adopt("mixed", "--apply", "bad", "frozen", "runner/good", "multirunner/good");
    expect(stderr).toMatch(/mixed\/bad: cannot be adopted: .* has no token under authentication-token-bad/);
    expect(stderr).toMatch(/mixed\/frozen: cannot be adopted: could not .*immutable/);
    expect(stderr).toContain("multirunner/good: no such Runner or MultiRunner");
    expect(code).toBe(1);
    const recorded = (await api.list("Secret", "mixed")).filter(({ data }) => data["registrations.json"]);
    expect(recorded.map(({ metadata }) => metadata.name)).toEqual(["gitlab-runner-good"]);
  });

  test.each([
    ["kubectl is not on PATH", [], { PATH: "" }, "cannot run kubectl"],
    ["the context does not exist", ["--context=elsewhere"], {}, "elsewhere"],
    ["an object is misnamed", ["pod/ci"], {}, "must be NAME, runner/NAME or multirunner/NAME"],
  ])("when %s, one message says so", async (_title, args, env, message) => {
    const { code, stderr } = await runCli(["adopt", `--kubeconfig=${at.cluster.kubeconfig}`, ...args], { env });
    expect(stderr).toContain(message);
    expect(stderr).not.toContain("    at ");
    expect(code).toBe(1);
  });
});
