// The chart on a real API server, with the real Metacontroller and the service run as the installed pods say.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { API_TOKEN, PROJECT_ID } from "../fakes/gitlab/gitlab.ts";
import { startKubelet } from "../fakes/kubelet.ts";
import { scratchChart, titleOf } from "../helpers/chart.ts";
import { startControlPlane } from "../helpers/cluster/control-plane.ts";
import { applyCrds, metacontrollerLack, startMetacontroller } from "../helpers/cluster/install.ts";
import { runMetacontroller, runService, startServiceProxy } from "../helpers/cluster/release.ts";
import { createNamespace, managed } from "../helpers/cluster/scenario-objects.ts";
import { handleOf, openStage } from "../helpers/cluster/scenario-stage.ts";
import { eventually } from "../helpers/loopback.ts";
import { makeCertificate } from "../helpers/scratch.ts";

const lack = metacontrollerLack();

async function startCluster() {
  const cluster = await startControlPlane();
  onTestFinished(() => cluster.stop());
  startKubelet(cluster);
  return cluster;
}

const secret = (namespace, name, stringData, labels = {}) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name, namespace, labels },
  stringData,
});

/** What must stay the same if no runner is replaced and no manager restarts. */
async function identityOf(stage, object) {
  return {
    ids: stage.runnerIds(),
    token: (await object.config()).runners[0].token,
    pods: (await stage.pods()).map(({ metadata }) => metadata.uid),
  };
}

/** Only a working controller and service can apply an edit. */
async function expectToFollow(object, concurrent) {
  await object.edit({ concurrent });
  await object.ready();
  expect((await object.config()).concurrent).toBe(concurrent);
}

/** The lists that differ from the rendered ones. In a custom resource, Argo CD takes that for drift. */
function changedLists(rendered, stored, path) {
  if (Array.isArray(rendered)) return isDeepStrictEqual(rendered, stored) ? [] : [path];
  if (typeof rendered !== "object") return [];
  return Object.entries(rendered).flatMap(([key, value]) => changedLists(value, stored[key], `${path}.${key}`));
}

describe.skipIf(lack)(lack ? `a release (skipped: ${lack})` : "a release", () => {
  const { chart, helm, template } = scratchChart();
  const helmIn =
    (cluster, namespace) =>
    (command, values, ...flags) =>
      helm(
        [command, "hooks", ...(values ? [chart] : []), "-n", namespace, "--kubeconfig", cluster.kubeconfig, ...flags],
        values,
      );

  test("keeps its runner through an upgrade, an uninstall and a new install", async () => {
    const namespace = "runner-system";
    const cluster = await startCluster();
    const { api } = cluster;
    const release = helmIn(cluster, namespace);
    const stage = await openStage(cluster, "payments");
    await createNamespace(api, namespace, { "pod-security.kubernetes.io/enforce": "restricted" });
    await api.create(secret(namespace, "access", { token: API_TOKEN }, { "class.gitlab.k8s.alekc.dev/team": "" }));
    const classWith = (defaults) => ({
      team: {
        spec: {
          gitlab_instance_url: stage.gitlab.url,
          access_token: { secret_key_ref: { name: "access" } },
          defaults,
          tenants: [{ namespaces: ["payments"], projects: [PROJECT_ID], untagged: true }],
        },
      },
    });

    await release("install", { runnerClasses: classWith({ check_interval: 7 }) });
    const { uid } = (await api.get("RunnerClass", "", "team")).metadata;
    const { create_options } = managed().authentication;
    const object = await stage.create("build", { class_name: "team", authentication: { create_options } });
    expect((await object.get()).status).toEqual({ observedGeneration: -1 });

    cluster.startControllerManager();
    let service = await runService(cluster, namespace);
    const proxy = await startServiceProxy(cluster, namespace, () => service);
    let metacontroller = await runMetacontroller(cluster, namespace, proxy);
    await object.ready();
    await handleOf(api, { kind: "RunnerClass", metadata: { name: "team" } }).ready();
    const identity = await identityOf(stage, object);
    expect(identity.ids).toEqual([1]);

    const { spec } = (await api.get("StatefulSet", namespace, "gitlab-runner-hooks-metacontroller")).spec.template;
    await api.create(
      { apiVersion: "v1", kind: "Pod", metadata: { name: "restricted", namespace }, spec },
      { dryRun: "All" },
    );
    await eventually("the service's pod to be admitted", async () => (await api.list("Pod", namespace)).length > 0);

    // The next version has another CRD, and its values turn on TLS and change the class.
    const crd = join(chart, "files/crds/runners.yaml");
    writeFileSync(crd, readFileSync(crd, "utf8").replace("name: Runner ID", "name: Upgraded"));
    const { cert, key } = await makeCertificate("hooks", [`gitlab-runner-hooks.${namespace}.svc`]);
    await api.create(secret(namespace, "tls", { "tls.crt": cert, "tls.key": key, "ca.crt": cert }));
    const values = { runnerClasses: classWith({ limit: 3 }), tls: { secretName: "tls" } };
    await release("upgrade", values);
    await service.stop();
    service = await runService(cluster, namespace);
    await expectToFollow(object, 2);
    expect(service.url).toMatch(/^https:/);
    expect(await cluster.kubectl(["get", "runners", "-A"])).toContain("UPGRADED");
    const upgraded = await api.get("RunnerClass", "", "team");
    expect({ uid: upgraded.metadata.uid, defaults: upgraded.spec.defaults }).toEqual({ uid, defaults: { limit: 3 } });

    const custom = (await template(values)).filter(({ kind }) => /Controller$|^RunnerClass$/.test(kind));
    const stored = JSON.parse(
      await cluster.kubectl(["get", "-o", "json", "-f", "-"], custom.map((one) => JSON.stringify(one)).join("")),
    );
    expect(custom.flatMap((one, index) => changedLists(one.spec, stored.items[index].spec, titleOf(one)))).toEqual([]);
    expect(/.*(cannot \w+ resource|attempting to grant RBAC).*/.exec(metacontroller.output())?.[0]).toBeUndefined();

    await release("uninstall");
    await Promise.all([service.stop(), metacontroller.stop()]);
    const left = await cluster.kubectl(["get", "clusterroles,compositecontrollers,runnerclasses", "-o", "name"]);
    expect(left.match(/(?<=\/)(gitlab-.*|team)/g)).toEqual(["gitlab-runner-hooks-executor", "gitlab-runner-hooks-pdb"]);
    expect(await identityOf(stage, object)).toEqual(identity);

    await release("install", values);
    service = await runService(cluster, namespace);
    metacontroller = await runMetacontroller(cluster, namespace, proxy);
    await expectToFollow(object, 3);
    expect(await identityOf(stage, object)).toEqual(identity);
    expect(stage.gitlab.count("create")).toBe(1);

    await object.delete();
    await object.gone();
    expect(stage.runnerIds()).toEqual([]);
  });

  test("takes over from the kustomization as the manual says, with the same runner and manager", async () => {
    const namespace = "gitlab-runner-hooks";
    const cluster = await startCluster();
    await applyCrds(cluster, process.env.METACONTROLLER_CRDS);
    await cluster.kubectl(["apply", "-k", "metacontroller"]);
    cluster.startControllerManager();
    let service = await runService(cluster, namespace);
    await startMetacontroller(cluster, { env: await startServiceProxy(cluster, namespace, () => service) });
    const stage = await openStage(cluster, "ci");
    const object = await stage.create("build", managed());
    await object.ready();
    const identity = await identityOf(stage, object);

    const values = { metacontroller: { enabled: false } };
    await helmIn(cluster, namespace)("install", values, "--take-ownership", "--server-side=false");
    await service.stop();
    service = await runService(cluster, namespace);
    await expectToFollow(object, 2);
    expect(await identityOf(stage, object)).toEqual(identity);
    const { volumes } = (await cluster.api.get("Deployment", namespace, "gitlab-runner-hooks")).spec.template.spec;
    expect(volumes[0].configMap.name).toBe("gitlab-runner-hooks");
    await helmIn(cluster, namespace)("upgrade", { ...values, resources: { limits: { memory: "1Gi" } } });
  });
});
