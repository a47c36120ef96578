import { createServer } from "node:https";
import { isIP } from "node:net";
import { expect, vi } from "vitest";
import { privateCa } from "./support/certificates.ts";
import { api, until } from "./support/cluster.ts";
import { JOB_IMAGE, WEB_SERVICE } from "./support/pipeline.ts";
import { applyRecipe, RECIPES } from "./support/recipe.ts";
import { createObjectStore, createProxy } from "./support/servers.ts";
import { openSession } from "./support/session.ts";
import { test } from "./support/stage.ts";

/** These are only linted. The recipe for arm64 needs that architecture's helper image. */
const NEED_OTHER_IMAGES = [
  "Docker in Docker",
  "Rootless builds",
  "Private registry",
  "GPU",
  "arm64",
  "Windows",
  "OpenShift",
];
/** A name that no DNS server knows. */
const UNLISTED_HOST = "gitlab.invalid";

const tested = [];

/** A test of the recipe under `heading`. It gets the stage, and a function that applies the recipe with changes. */
function recipe(heading, claim, body) {
  tested.push(heading);
  test(`${heading}: ${claim}`, ({ stage }) => body(stage, (changes) => applyRecipe(stage, heading, changes)));
}

/** Runs a job, and resolves to its pod. */
async function podOfJob({ pipeline }, runner) {
  const held = await pipeline.hold();
  const [pod] = await runner.jobPods();
  await held.finish();
  return pod;
}

/** Only a pod may be able to resolve the name. */
async function addressOfGitLab(stage) {
  const host = process.env.E2E_GITLAB_HOST;
  if (isIP(host)) return host;
  await stage.shell(`kubectl run lookup --image=${JOB_IMAGE} --restart=Never -- wget ${stage.gitlab.url}`);
  return until("the address", async () => /\(\[?(.+?)\]?:\d+\)/.exec(await stage.shell("kubectl logs lookup"))[1]);
}

recipe("Cache", "a job gets the files that an earlier job has stored", async (stage, apply) => {
  const { server, objects } = createObjectStore("cache-user");
  await stage.addSecret("cache-login", { accesskey: "cache-user", secretkey: "cache-password" });
  await apply({ "s3.example.com": `${await stage.serve(server)}\n      insecure: true` });

  const cache = [{ key: "files", paths: ["cached.txt"], policy: "pull-push", when: "on_success" }];
  await stage.pipeline.pass({ cache, script: ["echo kept > cached.txt"] });
  await stage.pipeline.pass({ cache, script: ["grep kept cached.txt"] });
  expect([...objects.keys()]).toEqual(["/runner-cache/project/7/files"]);
});

recipe("Cache or checkout on a volume", "jobs share the cache in a roll, but no checkout", async (stage, apply) => {
  await stage.addVolumeFor("job-cache", "ReadWriteMany", "shared-files");
  // The old manager is then full, so the job in the roll is its successor's.
  const runner = await apply({ "concurrent: 4": "concurrent: 1" });
  const cache = [{ key: "files", paths: ["cached.txt"], policy: "pull-push", when: "on_success" }];
  await stage.pipeline.pass({ cache, script: ["echo first > cached.txt"] });

  const held = await stage.pipeline.hold({ cache, script: ["grep first cached.txt", "echo last > cached.txt"] });
  await runner.roll();
  await stage.pipeline.pass({ cache, script: ["grep first cached.txt", "echo successor > cached.txt"] });
  await held.finish();
  await stage.pipeline.pass({ cache, script: ["grep last cached.txt"] });
});

recipe("Workload identity", "the manager's account has the identity, and jobs have their own", async (stage, apply) => {
  await stage.shell("kubectl create serviceaccount deploy-jobs");
  const runner = await apply();

  expect((await podOfJob(stage, runner)).spec.serviceAccountName).toBe("deploy-jobs");
  const [{ spec }] = await runner.managers();
  const { metadata } = await api.get("ServiceAccount", stage.namespace, spec.serviceAccountName);
  expect(metadata.annotations).toHaveProperty(["eks.amazonaws.com/role-arn"]);
});

recipe("Proxy and CA", "the manager and the clone reach a GitLab that only the proxy can", async (stage, apply) => {
  const { ca, tls } = await privateCa("Company CA", UNLISTED_HOST);
  const proxy = createProxy(`${UNLISTED_HOST}:443`, createServer(tls, stage.gitlab.handle));
  stage.gitlab.url = `https://${UNLISTED_HOST}`;
  await stage.addCa("company-ca", ca);
  await apply({ "proxy.example.com:3128": await stage.serve(proxy) });

  const { log } = await stage.pipeline.pass({ script: ['cat "$CI_SERVER_TLS_CA_FILE"'] });
  expect(log.toString()).toContain(ca.split("\n")[2]);
});

recipe("Node placement", "a job runs on a spot node and is not to be disrupted", async (stage, apply) => {
  // One node plays both pools, since a pod stays where it is when the node's label changes.
  const label = "karpenter.sh/capacity-type";
  const [node] = (await api.list("Node")).filter(({ spec }) => !spec.taints?.length);
  const setLabel = (value) => api.patch("Node", "", node.metadata.name, { metadata: { labels: { [label]: value } } });
  stage.defer(() => setLabel(null));
  await setLabel("on-demand");
  const runner = await apply();
  await setLabel("spot");

  const { metadata, spec } = await podOfJob(stage, runner);
  expect(spec.nodeSelector).toEqual({ [label]: "spot" });
  expect(spec.tolerations).toContainEqual({ key: "dedicated", operator: "Equal", value: "ci", effect: "NoSchedule" });
  expect(metadata.annotations).toMatchObject({ "karpenter.sh/do-not-disrupt": "true" });
});

recipe("Warm capacity on a schedule", "a job preempts a pause pod, and none is left behind", async (stage, apply) => {
  const pause = (kind) => api.list(kind, stage.namespace, { labelSelector: "runner.gitlab.com/pause-pod=true" });
  const deployments = (count) =>
    until(`${count} pause Deployments`, async () => {
      const uids = (await pause("Deployment")).map(({ metadata }) => metadata.uid);
      return uids.length === count && uids;
    });
  const pausePodIs = (phase) =>
    until(`the pause pod to be ${phase}`, async () => (await pause("Pod")).some((pod) => pod.status.phase === phase));
  const [node] = (await api.list("Node")).filter(({ spec }) => !spec.taints?.length);
  stage.defer(() => stage.shell("kubectl delete priorityclass ci-pause-pods"));
  const runner = await apply({
    // The node has room for the pause pod or the job, but not for both.
    "2Gi": `${Math.ceil(Number.parseInt(node.status.allocatable.memory, 10) * 0.51)}Ki`,
    'cpu_request: "1"': "cleanup_grace_period_seconds: 1",
    "registry.k8s.io/pause:3.10": JOB_IMAGE,
    "* 8-17 * * mon-fri": "* * * * *",
    "idle_count = 3": "idle_count = 1",
  });
  await pausePodIs("Running");
  const [first] = await deployments(1);

  const held = await stage.pipeline.hold();
  await pausePodIs("Pending");
  await runner.roll();
  expect(await deployments(1)).toEqual([first]);
  await held.finish();
  await until("the successor to make it again", async () => (await deployments(1))[0] !== first);

  await runner.edit({ runner_replicas: 2 });
  await deployments(2);
  // kubectl logs fails until the kubelet has reported the second manager as running.
  await runner.ready();
  const logs = await stage.shell("kubectl logs --selector=app.kubernetes.io/component=manager --tail=-1");
  expect(logs).toContain("Created pause pod deployment");
  expect(logs).not.toContain("forbidden");

  await runner.edit({ runner_replicas: 0 });
  await deployments(0);
  await runner.edit({ runner_replicas: 1 });
  await deployments(1);
  await runner.delete();
  await until("the Runner to go", async () => !(await runner.read()));
  expect(await pause("Deployment")).toEqual([]);
});

recipe("Web terminal", "the session server opens a terminal and proxies to a job's service", async (stage, apply) => {
  const runner = await apply();
  const held = await stage.pipeline.hold({
    services: [{ ...WEB_SERVICE, ports: [{ number: 8080, protocol: "http", name: "web" }] }],
    script: ["test -e /tmp/typed-42"],
  });
  const session = await openSession(stage, runner, held);

  await session.type("touch /tmp/typed-$((6 * 7)) && ls /tmp", "typed-42");
  // This is what takes the right to services/proxy. The Service needs a moment to get its endpoint.
  const isProxied = async () => expect(await session.get("/proxy/web/8080/")).toBe("200 served");
  await vi.waitFor(isProxied, { timeout: 30_000, interval: 1000 });
  await held.finish();
});

recipe("Labels and annotations on all children", "the children and all pods have the label", async (stage, apply) => {
  const runner = await apply();

  const objects = [await podOfJob(stage, runner), ...(await runner.managers()), ...(await runner.children())];
  expect(new Set(objects.map(({ metadata }) => metadata.labels["cost-center"]))).toEqual(new Set(["4711"]));
});

recipe("A GitLab that is not in DNS", "the manager and the clone find it", async (stage, apply) => {
  const address = await addressOfGitLab(stage);
  stage.gitlab.url = `http://${UNLISTED_HOST}:${new URL(stage.gitlab.url).port}`;
  await apply({ "192.0.2.10": address, "gitlab.example.com": UNLISTED_HOST });

  await stage.pipeline.pass({ script: [`grep ${UNLISTED_HOST} /etc/hosts`] });
});

recipe("Replicas and autoscaling", "the autoscaler scales the Runner, and zero stops it", async (stage, apply) => {
  const runner = await apply();
  const managers = (count) => until(`${count} managers`, async () => (await runner.managers()).length === count);
  await stage.pipeline.pass();

  // The minimum holds without any metrics.
  await stage.shell(`kubectl patch hpa fleet --patch='{"spec":{"minReplicas":3}}'`);
  await managers(3);
  await stage.shell("kubectl scale runner.gitlab.k8s.alekc.dev/fleet --replicas=0");
  await managers(0);
});

recipe("Keys that have no field", "a job may choose its directory", async (stage, apply) => {
  await apply();

  await stage.pipeline.pass({
    variables: { GIT_CLONE_PATH: "/builds/chosen" },
    script: ['test "$PWD" = /builds/chosen'],
  });
});

test("every recipe is run here, unless it needs other images", () => {
  expect(Object.keys(RECIPES).sort()).toEqual([...tested, ...NEED_OTHER_IMAGES].sort());
});
