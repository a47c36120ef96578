// Follows the runbooks of the manual with their own commands. Each step builds on the ones before it.
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { MAINTENANCE } from "../fakes/gitlab/gateway.ts";
import { API_TOKEN, GROUP_ID } from "../fakes/gitlab/gitlab.ts";
import { managed, parentOf } from "../helpers/cluster/scenario-objects.ts";
import { unbase64 } from "../helpers/manifests.ts";
import { ROOT } from "../helpers/processes.ts";
import { api, isTerminating, until } from "./support/cluster.ts";
import { ROLLED_OUT } from "./support/installation.ts";
import { adapted, blocksByHeading } from "./support/manual.ts";
import { Runner } from "./support/runner.ts";
import { test } from "./support/stage.ts";

const TEAMS = blocksByHeading("docs/teams.md", "sh");
const OPERATING = blocksByHeading("docs/operating.md", "sh");

const tags = ["payments"];
/** Several times the interval at which a manager asks for jobs, or at which kubectl tries an eviction again. */
const A_WHILE = 12_000;

/** Runs commands that must wait for a running job, and expects that job to pass. */
async function despiteJob({ pipeline }, runner, run) {
  const held = await pipeline.hold({ tags });
  const done = run().then(() => "done");
  expect(await Promise.race([done, sleep(A_WHILE, "waiting")])).toBe("waiting");
  expect((await runner.jobPods()).filter((pod) => !isTerminating(pod))).toHaveLength(1);
  await held.finish();
  await done;
}

async function onboard(stage, runner) {
  const [createClass] = TEAMS["Create a class"];
  const [giveRoles, applyRunner] = TEAMS["Onboard a team"];
  await stage.shell(adapted(createClass, { "glpat-…": API_TOKEN, "https://gitlab.example.com": stage.gitlab.url }));
  await stage.shell(giveRoles);
  await stage.shell(adapted(applyRunner, { "kubectl ": "kubectl --as=someone --as-group=payments " }));
  const { runnerId } = await stage.pipeline.pass({ tags });
  expect(stage.gitlab.runners.get(runnerId)).toMatchObject({ runner_type: "group_type", scopeId: GROUP_ID });
  expect(
    Object.values((await runner.secret()).data)
      .map(unbase64)
      .join(),
  ).not.toContain(API_TOKEN);
}

async function restrict(stage) {
  await stage.shell(TEAMS["Run jobs under Pod Security `restricted`"][0]);
  await stage.pipeline.pass({ tags, script: ['test "$(id -u)" = 1000'] });
}

async function cap(stage, runner) {
  // Room for the manager, and for one job with its two containers.
  await stage.shell(adapted(TEAMS["Cap a team with a quota"][0], { '"8"': "300m" }));
  const first = await stage.pipeline.hold({ tags });
  const second = stage.pipeline.add({ tags });
  await sleep(A_WHILE);
  const pods = (await runner.jobPods()).filter((pod) => !isTerminating(pod));
  expect([second.state, pods.length]).toEqual(["running", 1]);
  await first.finish();
  await stage.pipeline.expectToPass(second);
  await stage.shell(TEAMS["Cap a team with a quota"][0]);
  const multi = parentOf("payments", "more", { entries: [{ name: "one", ...managed() }], class_name: "team" });
  await expect(stage.shell("kubectl create --filename=-", JSON.stringify(multi))).rejects.toThrow("exceeded quota");
}

async function upgradeGitLab(stage, runner) {
  const [suspendAll, waitForManagers, resume] = OPERATING["Upgrade GitLab"];
  await despiteJob(stage, runner, () => stage.shell(suspendAll + waitForManagers));
  stage.gitlab.maintenance = MAINTENANCE["maintenance mode"];
  const waiting = stage.pipeline.add({ tags });
  await sleep(A_WHILE);
  expect(waiting.state).toBe("pending");
  stage.gitlab.maintenance = undefined;
  await stage.shell(resume);
  await stage.pipeline.expectToPass(waiting);
  expect(await stage.shell(`node ${ROOT}/dist/hooks/main.js doctor -A`)).toContain("No fault found");
}

async function drainNode(stage, runner) {
  const [{ spec }] = await runner.managers();
  const drain = `node=${spec.nodeName}\n${adapted(OPERATING["Drain a node"][0], { "sleep 30": "sleep 3" })}`;
  const uncordon = () => stage.shell(`kubectl uncordon ${spec.nodeName}${ROLLED_OUT}`);
  stage.defer(uncordon);
  // With --force, only the class's pod_disruption_budget protects the job.
  for (const commands of [drain, adapted(drain, { "kubectl drain": "kubectl drain --force" })]) {
    await despiteJob(stage, runner, () => stage.shell(commands));
    await uncordon();
  }
}

async function suspend(stage, runner) {
  await stage.shell(TEAMS["Suspend a team"][0]);
  await runner.status("Suspended", ({ reason }) => reason === "Suspended");
  await until("the manager to end", async () => (await runner.managers()).length === 0);
  await stage.shell(adapted(TEAMS["Suspend a team"][0], { '["payments"]': "[]" }));
}

test("a team is onboarded, restricted, capped, kept through maintenance, and offboarded", async ({ stage }) => {
  const runner = new Runner({ kind: "Runner", metadata: { namespace: "payments", name: "build" } });
  stage.gitlab.paths.move("group", GROUP_ID, "teams/payments");
  stage.defer(() => api.delete("Secret", "gitlab-runner-hooks", "gitlab-access"));
  stage.defer(() => api.delete("RunnerClass", "", "team"));

  for (const follow of [onboard, restrict, cap, upgradeGitLab, drainNode, suspend]) {
    await follow(stage, runner);
    expect(stage.runnerIds, follow.name).toEqual([1]);
  }
  await despiteJob(stage, runner, () => stage.shell(TEAMS["Offboard a team"][0]));
  expect(stage.runnerIds).toEqual([]);
  expect(await api.get("Namespace", "", "payments")).toBeUndefined();
}, 1_200_000);
