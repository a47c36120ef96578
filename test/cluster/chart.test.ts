// What the chart renders. It needs Helm and kubectl, but no API server.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { kustomizationFiles } from "../../lib/chart/kustomization.ts";
import { renderFiles } from "../../lib/cli/render/render.ts";
import { parseConfigFile } from "../../lib/settings/config-file.ts";
import { byTitle, IMAGE, manifestsOfPage, scratchChart, titleOf } from "../helpers/chart.ts";
import { readManifests } from "../helpers/cluster/scenario-objects.ts";
import { kustomizeOverlay } from "../helpers/kustomize.ts";
import { ROOT, run } from "../helpers/processes.ts";
import { scratchFile } from "../helpers/scratch.ts";

const { root, template } = scratchChart();
const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const DIGEST = `sha256:${"0a".repeat(32)}`;
const SERVED = { args: ["--api-versions", "gitlab.k8s.alekc.dev/v1beta2/RunnerClass"] };

const podOf = (objects) => byTitle(objects)["Deployment gitlab-runner-hooks"].spec.template;
const configOf = (objects) => byTitle(objects)["ConfigMap gitlab-runner-hooks"].data["config.yaml"];
const ingressOf = (objects) => byTitle(objects)["NetworkPolicy gitlab-runner-hooks"].spec.ingress;

test.for([...kustomizationFiles()])("%s is up to date; if not, run npm run generate", ([path, content]) => {
  expect(readFileSync(join(ROOT, path), "utf8")).toBe(content);
});

test("it renders what the kustomization does", async () => {
  const values = { metacontroller: { enabled: false }, monitoring: { enabled: true } };
  const fromChart = await template(values, { namespace: "gitlab-runner-hooks" });
  const built = await kustomizeOverlay({
    "kustomization.yaml": JSON.stringify({
      resources: ["shipped"],
      components: ["shipped/monitoring"],
      images: [{ name: "gitlab-runner-hooks", newName: IMAGE.repository, newTag: `v${version}` }],
    }),
  });

  // kustomize restarts the service through a hash in the ConfigMap's name, and the chart through an annotation.
  const { name } = built.find(({ data }) => data?.["config.yaml"]).metadata;
  const withPullPolicy = (_key, value) =>
    typeof value?.image === "string" ? { ...value, imagePullPolicy: "IfNotPresent" } : value;
  const expected = JSON.parse(JSON.stringify(built).replaceAll(name, "gitlab-runner-hooks"), withPullPolicy);
  podOf(expected).metadata.annotations = { "checksum/config": expect.any(String) };
  for (const { kind, metadata } of expected) {
    if (kind.endsWith("Controller")) metadata.labels = { "app.kubernetes.io/part-of": "gitlab-runner-hooks" };
  }
  expect(parse(configOf(fromChart))).toEqual({ ...parse(configOf(expected)), classNamespace: "gitlab-runner-hooks" });

  const others = ["Namespace gitlab-runner-hooks", "ConfigMap gitlab-runner-hooks"];
  const compared = (objects) => byTitle(objects.filter((object) => !others.includes(titleOf(object))));
  expect(compared(fromChart)).toEqual(compared(expected));
});

test("in another namespace nothing names the default one, and two renderings are the same", async () => {
  const values = { monitoring: { enabled: true }, tls: { secretName: "tls" } };
  const objects = await template(values);
  expect(JSON.stringify(objects).match(/amespace":"gitlab-runner-hooks"|\.gitlab-runner-hooks\.svc/g)).toBeNull();
  expect(parse(configOf(objects)).classNamespace).toBe("runner-system");
  expect(await template(values)).toEqual(objects);
});

test("its Metacontroller has our flags and the narrow role only, and it alone may call the hooks", async () => {
  const objects = await template({ sweep: { enabled: false } });
  const { metadata, spec } = objects.find(({ kind }) => kind === "StatefulSet").spec.template;
  const bindings = objects.filter(({ kind }) => kind === "ClusterRoleBinding");
  expect(spec.containers[0].args).toEqual(
    expect.arrayContaining(readManifests("tuning/helm-values.yaml")[0].commandArgs),
  );
  expect(
    bindings.map(({ subjects, roleRef }) => [subjects, byTitle(objects)[`ClusterRole ${roleRef.name}`].rules]),
  ).toEqual([
    [
      [{ kind: "ServiceAccount", name: spec.serviceAccountName, namespace: "runner-system" }],
      readManifests("narrow-role/cluster-role.yaml")[0].rules,
    ],
  ]);
  expect(ingressOf(objects)[0].from).toEqual([{ podSelector: { matchLabels: metadata.labels } }]);
});

test("the sweep has its own account, which reads no Secret, and gets no traffic of the service", async () => {
  const values = { sweep: { after: "30m" }, podLabels: { "app.kubernetes.io/name": "x" }, nodeSelector: { a: "b" } };
  const objects = byTitle(await template(values));
  const { metadata, spec } = objects["CronJob gitlab-runner-hooks-sweep"].spec.jobTemplate.spec.template;
  const { subjects, roleRef } = objects["ClusterRoleBinding gitlab-runner-hooks-sweep"];
  expect(subjects).toEqual([{ kind: "ServiceAccount", name: spec.serviceAccountName, namespace: "runner-system" }]);
  expect(spec.serviceAccountName).not.toBe(podOf(Object.values(objects)).spec.serviceAccountName);
  expect(objects[`ClusterRole ${roleRef.name}`].rules.map(({ resources, verbs }) => `${verbs} ${resources}`)).toEqual([
    "list,delete pods",
    "list runners,multirunners",
  ]);
  expect(metadata.labels).not.toMatchObject(objects["Service gitlab-runner-hooks"].spec.selector);
  expect(spec.nodeSelector).toEqual({ a: "b" });
  expect(spec.containers[0].args).toEqual([
    ...["sweep", "--all-namespaces", "--after=30m", "--apply"],
    `--config=${spec.containers[0].volumeMounts[0].mountPath}/config.yaml`,
  ]);
});

test("classReaders may read classes and nothing else, and nobody may by default", async () => {
  const title = "ClusterRoleBinding gitlab-runner-hooks-class-reader";
  expect(byTitle(await template())[title]).toBeUndefined();
  const classReaders = [{ kind: "Group", name: "developers" }];
  const objects = byTitle(await template({ classReaders }));
  expect(objects[title].subjects).toEqual(classReaders);
  expect(objects[`ClusterRole ${objects[title].roleRef.name}`].rules).toEqual([
    { apiGroups: ["gitlab.k8s.alekc.dev"], resources: ["runnerclasses"], verbs: ["get", "list", "watch"] },
  ]);
});

test("peers are the given ones, and no peer for the metrics means nobody", async () => {
  const hookPeers = [{ namespaceSelector: { matchLabels: { team: "platform" } } }];
  const objects = await template({ networkPolicy: { hookPeers, metricsPeers: [] } });
  expect(ingressOf(objects)).toEqual([{ from: hookPeers, ports: [{ protocol: "TCP", port: 8080 }] }]);
});

test("just the CRDs, the executor's roles and the admission policies outlive Helm, Argo CD and Flux", async () => {
  const kept = (await template()).filter(
    ({ metadata }) => metadata.annotations?.["helm.sh/resource-policy"] === "keep",
  );
  expect(kept.map(titleOf).sort()).toEqual([
    "ClusterRole gitlab-runner-hooks-executor",
    "ClusterRole gitlab-runner-hooks-pdb",
    ...["multirunners", "runnerclasses", "runners"].map(
      (name) => `CustomResourceDefinition ${name}.gitlab.k8s.alekc.dev`,
    ),
    ...["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"].flatMap((kind) =>
      ["drain", "secret"].map((name) => `${kind} gitlab-runner-hooks-${name}`),
    ),
  ]);
  for (const { metadata } of kept) {
    expect(metadata.annotations).toMatchObject({
      "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
      "kustomize.toolkit.fluxcd.io/prune": "disabled",
    });
  }
});

test.for([
  ["v1.29.9", 0],
  ["v1.30.0-eks-1", 4],
])("on Kubernetes %s it has %i admission policies and bindings", async ([version, count]) => {
  const objects = await template({}, { args: ["--kube-version", version] });
  expect(objects.filter(({ kind }) => kind.startsWith("ValidatingAdmissionPolicy"))).toHaveLength(count);
});

test("settings reach the service's file, and an edit of them replaces its pod", async () => {
  const settings = {
    classNamespace: "classes",
    controllers: { runner: { concurrentSyncs: 1_000_000 }, networkPolicy: {} },
    buildNamespaces: [{ name: "on", from: ["*", "1e3"] }],
  };
  const objects = await template({ settings });
  expect(parseConfigFile(configOf(objects), "config.yaml")).toMatchObject(settings);
  expect(podOf(objects).metadata.annotations).not.toEqual(podOf(await template()).metadata.annotations);
});

test("the pod gets its image, placement, proxy and CA", async () => {
  const placement = {
    nodeSelector: { pool: "system" },
    tolerations: [{ operator: "Exists" }],
    priorityClassName: "high",
  };
  const { spec, metadata } = podOf(
    await template({
      ...placement,
      image: { ...IMAGE, tag: "1.10", digest: DIGEST },
      imagePullSecrets: [{ name: "login" }],
      podLabels: { "app.kubernetes.io/name": "other", team: "true" },
      proxy: { httpsProxy: "http://me:a$(B)@proxy.example.com" },
      extraCA: { configMapName: "company", key: "root.pem" },
    }),
  );
  expect(metadata.labels).toEqual({ "app.kubernetes.io/name": "gitlab-runner-hooks", team: "true" });
  expect(spec).toMatchObject({ ...placement, imagePullSecrets: [{ name: "login" }] });
  expect(spec.volumes.at(-1).configMap).toEqual({ name: "company", items: [{ key: "root.pem", path: "ca.crt" }] });
  expect(spec.containers[0]).toMatchObject({
    image: `${IMAGE.repository}:1.10@${DIGEST}`,
    env: [
      { name: "HTTPS_PROXY", value: "http://me:a$$(B)@proxy.example.com" },
      { name: "NODE_EXTRA_CA_CERTS", value: `${spec.containers[0].volumeMounts.at(-1).mountPath}/ca.crt` },
    ],
  });
});

test("text stays text", async () => {
  const texts = ["{{ .Release.Name }}", "a\n---\nkind: Secret\n\n", "<no value>", "on", "0x10", " é: #", "'\"\\"];
  const annotations = Object.fromEntries(texts.map((text, index) => [`key${index}`, text]));
  const spec = { defaults: { environment: texts }, tenants: [{ namespaces: ["no"], projects: [12_345_678] }] };
  const objects = await template(
    { podAnnotations: annotations, runnerClasses: { 123: { annotations, spec } } },
    SERVED,
  );
  expect(podOf(objects).metadata.annotations).toMatchObject(annotations);
  const { metadata, spec: rendered } = objects.find(({ kind }) => kind === "RunnerClass");
  expect({ metadata, spec: rendered }).toEqual({ metadata: { name: "123", annotations }, spec });
});

test.for([
  [{ image: {} }, "image.repository is required: build the image"],
  [{ image: { ...IMAGE, tag: 1.1 } }, "/image/tag"],
  [{ sweep: { after: "soon" } }, "/sweep/after"],
  [{ nodeSelektor: {} }, "nodeSelektor"],
  [{ settings: { controllers: { runner: { syncPeriod: "10" } } } }, "syncPeriod"],
  [{ settings: { allowedGitlabUrls: [] } }, "allowedGitlabUrls"],
  [{ runnerClasses: { team: { tenants: [] } } }, "spec"],
  [{ extraCA: { configMapName: "a", secretName: "b" } }, "not both"],
])("the values %j are refused", async ([values, message]) => {
  await expect(template(values)).rejects.toThrow(message);
});

test("a release's chart has the package's version and is pinned to the digest", async () => {
  cpSync(join(ROOT, ".ci"), join(root, ".ci"), { recursive: true });
  const { code, stderr } = await run(join(root, ".ci/package-chart"), ["registry.example.com/ours", DIGEST, root]);
  expect(code, stderr).toBe(0);
  const objects = await template({ image: {} }, { from: join(root, `gitlab-runner-hooks-${version}.tgz`) });
  expect(podOf(objects).spec.containers[0].image).toBe(`registry.example.com/ours:v${version}@${DIGEST}`);
});

describe("the manual's", () => {
  const { Application, HelmRelease } = Object.fromEntries(
    manifestsOfPage("install.md").map((one) => [one.kind, one.spec]),
  );

  test("Application has its class as a plain resource, which lints without an error", async () => {
    const {
      path,
      helm: { valuesObject, apiVersions },
    } = Application.source;
    const args = ["--api-versions", apiVersions.join()];
    const objects = await template(valuesObject, {
      args,
      from: join(root, path),
      namespace: Application.destination.namespace,
    });
    expect(byTitle(objects)["RunnerClass team"].metadata.annotations).toEqual({ "argocd.argoproj.io/sync-wave": "1" });
    const file = scratchFile("all.yaml", objects.map((object) => JSON.stringify(object)).join("\n---\n"));
    const { findings } = await renderFiles([file], { namespace: "default" });
    expect(findings).toEqual([]);
  });

  test("HelmRelease has monitors that Prometheus selects", async () => {
    const objects = await template(HelmRelease.values, { from: join(root, HelmRelease.chart.spec.chart) });
    const selected = objects.filter(({ metadata }) => metadata.labels?.release === "kube-prometheus-stack");
    expect(selected.map(({ kind }) => kind).sort()).toEqual(["PodMonitor", "PodMonitor", "PrometheusRule"]);
  });
});

test("the Argo CD component adds a health check for each kind, and keeps the other keys", async () => {
  const metadata = { name: "argocd-cm" };
  const [{ data }] = await kustomizeOverlay({
    "argocd.json": JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata, data: { url: "kept" } }),
    "kustomization.yaml": "resources: [argocd.json]\ncomponents: [shipped/argocd]\n",
  });
  expect(data).toEqual({ url: "kept", ...readManifests("argocd/argocd-cm.yaml")[0].data });
});
