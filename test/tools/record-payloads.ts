// Records what the real Metacontroller sends over the life of two objects, for test/hooks/recorded.test.ts.
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { metacontrollerLack, startHooks } from "../helpers/cluster/install.ts";
import { startScenario } from "../helpers/cluster/scenario.ts";
import { createNamespace, exampleSpec } from "../helpers/cluster/scenario-objects.ts";
import { eventually, listenOnLoopback } from "../helpers/loopback.ts";
import { ROOT } from "../helpers/processes.ts";

const DIRECTORY = join(ROOT, "test/fixtures/recorded");
const exchanges = [];

/** The first exchange of each sort is the one kept. */
const MOMENTS = {
  customize: ({ path }) => path === "/customize",
  "sync-first": ({ path }) => path === "/sync",
  "sync-settled": ({ path, reply }) => path === "/sync" && reply.status.ready,
  "finalize-first": ({ path }) => path === "/finalize",
  "finalize-drained": ({ path, reply }) => path === "/finalize" && reply.finalized,
  "guard-finalize": ({ path }) => path === "/guard/finalize",
};

async function startBehindRecorder(cluster, installed, options) {
  const hooks = await startHooks(cluster, { ...installed, port: 0 }, options);
  const recorder = createServer(async (request, response) => {
    const body = await text(request);
    const headers = { authorization: request.headers.authorization };
    const answer = await fetch(`${hooks.url}${request.url}`, { method: "POST", headers, body });
    const reply = await answer.json();
    exchanges.push({ path: request.url, request: JSON.parse(body), reply });
    response.writeHead(answer.status, { "content-type": "application/json" }).end(JSON.stringify(reply));
  });
  cluster.own({ stop: (await listenOnLoopback(recorder, installed.port)).close });
  return hooks;
}

async function save(name, isWanted) {
  const { request } = await eventually(name, () => exchanges.find(isWanted));
  const { apiVersion, kind, metadata } = request.controller;
  const slim = { ...request, controller: { apiVersion, kind, metadata: { name: metadata.name } } };
  const json = JSON.stringify(slim, (key, value) => (key === "managedFields" ? undefined : value), 2);
  writeFileSync(join(DIRECTORY, `${name}.json`), `${json}\n`);
  console.log(`recorded ${name}`);
}

async function recordBuildNamespace(scenario) {
  await createNamespace(scenario.cluster.api, "ci-jobs");
  await (await scenario.stage("visitor")).create("ci", exampleSpec("build-namespace"));
  await save("v2-namespace-sync", ({ path, reply }) => path === "/namespace/sync" && reply.attachments.length > 0);
}

async function recordLife(scenario, name, example) {
  const object = await (await scenario.stage(name)).create("ci", exampleSpec(example));
  await object.ready();
  await object.delete();
  const isOwn = ({ request }) => (request.parent ?? request.object).metadata.namespace === name;
  for (const [moment, matches] of Object.entries(MOMENTS)) {
    await save(`${name}-${moment}`, (exchange) => isOwn(exchange) && matches(exchange));
  }
}

async function useHookVersion({ api, kubectl }, controller, version) {
  const hooks = { sync: { version }, finalize: { version }, customize: { version } };
  await kubectl([
    "patch",
    "compositecontroller",
    controller,
    "--type=merge",
    "-p",
    JSON.stringify({ spec: { hooks } }),
  ]);
  const wasRestarted = ({ reason, involvedObject }) => reason === "Stopped" && involvedObject.name === controller;
  await eventually(`${controller} to restart`, async () => (await api.list("Event")).some(wasRestarted));
}

const lack = metacontrollerLack();
if (lack) {
  console.error(`cannot record: ${lack}`);
  process.exit(1);
}
mkdirSync(DIRECTORY, { recursive: true });
const scenario = await startScenario({
  args: ["--allowed-build-namespaces=ci-jobs"],
  startService: startBehindRecorder,
});
try {
  await recordBuildNamespace(scenario);
  await recordLife(scenario, "v2-multirunner", "multirunner");
  await useHookVersion(scenario.cluster, "gitlab-runner-hooks-runner", "v1");
  await recordLife(scenario, "v1-runner", "managed");
} finally {
  await scenario.cluster.stop();
}
