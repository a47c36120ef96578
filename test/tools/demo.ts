import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { startGitLab } from "../fakes/gitlab/server.ts";
import { post } from "../helpers/http.ts";
import { childOf, grouped, managedAuth, parentWith } from "../helpers/manifests.ts";
import { startService } from "../helpers/processes.ts";

const gitlab = await startGitLab();
let service = await startService({ args: ["--retire-after=1s"] });
const runnerWith = (tag_list) =>
  parentWith({ gitlab_instance_url: gitlab.url, authentication: managedAuth({ tag_list }) });

/** Sends what Metacontroller would once it has stored `last`, and prints what came of it. */
async function step(title, path, parent, last, runnersExpected) {
  const callsBefore = gitlab.calls.length;
  const request = { parent: { ...parent, status: last?.status }, children: grouped(last?.children ?? []) };
  const { body: reply } = await post(service.url + path, request);
  const runners = [...gitlab.runners.values()].map(({ id, tag_list }) => `#${id} [${tag_list}]`);
  console.log(`\n${title} (POST ${path})`);
  console.log(`  children:  ${reply.children.map(({ kind }) => kind).join(", ") || "none"}`);
  console.log(`  status:    ${reply.status.conditions[0].reason}, runner ${reply.status.runner_id}`);
  console.log(
    `  calls:     ${
      gitlab.calls
        .slice(callsBefore)
        .map(({ operation }) => operation)
        .join(", ") || "none"
    }`,
  );
  console.log(`  in GitLab: ${runners.join(", ") || "no runners"}`);
  assert.equal(runners.length, runnersExpected);
  return reply;
}

try {
  console.log(`hooks on ${service.url}, stand-in GitLab on ${gitlab.url}`);
  const first = runnerWith(["k8s"]);
  const created = await step("1. Create a Runner", "/sync", first, undefined, 1);
  console.log(childOf(created, "ConfigMap").data["config.toml"].replace(/^/gm, "    | "));
  await step("2. Replay the request: the entry state answers", "/sync", first, undefined, 1);
  await service.stop("SIGTERM");
  service = await startService({ args: ["--retire-after=1s"] });
  let last = await step("3. Replay it after a restart: the marker finds the runner", "/sync", first, undefined, 1);

  const edited = runnerWith(["k8s", "arm64"]);
  last = await step("4. Edit the tags: the new runner comes first", "/sync", edited, last, 2);
  last = await step("5. The new record is stored: the old runner's time starts", "/sync", edited, last, 2);
  await sleep(1100);
  last = await step("6. That time is up: the old runner goes", "/sync", edited, last, 1);
  last = await step("7. Delete the Runner: the manager stops first", "/finalize", edited, last, 1);
  last = await step("8. The Deployment is gone: a budget counts its pods", "/finalize", edited, last, 1);
  childOf(last, "PodDisruptionBudget").status = { observedGeneration: 1, expectedPods: 0, currentHealthy: 0 };
  last = await step("9. No pod is left: deregister", "/finalize", edited, last, 0);
  console.log(`  finalized: ${last.finalized}`);
} finally {
  await service.stop();
  await gitlab.close();
}
