import { expect, test as testAlone } from "vitest";
import { diagnose, lines } from "../helpers/cluster/doctor.ts";
import { managed } from "../helpers/cluster/scenario-objects.ts";
import { classWith } from "../helpers/manifests.ts";
import { runCli } from "../helpers/processes.ts";
import { api, kubeconfigFor, until } from "./support/cluster.ts";
import { asAdministrator } from "./support/shell.ts";
import { test } from "./support/stage.ts";

const NAME = "gitlab-runner-hooks";

/** The kubeconfig of a team that has the editor role and `view` in its namespace, and the class reader. */
async function teamOf(stage) {
  const user = stage.namespace;
  await stage.shell(`
    kubectl create rolebinding editor --clusterrole=${NAME}-editor --user=${user}
    kubectl create rolebinding view --clusterrole=view --user=${user}
    kubectl create clusterrolebinding ${user} --clusterrole=${NAME}-class-reader --user=${user}`);
  stage.defer(() => asAdministrator(`kubectl delete clusterrolebinding ${user}`));
  const config = JSON.parse(kubeconfigFor(stage.namespace));
  config.users[0].user.as = user;
  return stage.write("team", JSON.stringify(config));
}

/** Resolves to a function that gives what the team and the administrator are told of the stage's Runner. */
async function doctorsOf(stage) {
  const kubeconfigs = [await teamOf(stage), stage.kubeconfig];
  return async (query = {}) => {
    const [team, administrator] = await Promise.all(
      kubeconfigs.map(async (kubeconfig) => {
        const report = await diagnose(kubeconfig, query);
        const faults = report.of("build").filter(({ level }) => level === "fault");
        return { ...report, faults, found: lines(report.of("build")).join("\n") };
      }),
    );
    return { team, administrator, both: [team, administrator] };
  };
}

async function failJob(stage, options) {
  expect((await stage.pipeline.ended(stage.pipeline.add(options))).state).toBe("failed");
}

test("a sound Runner has no fault; then a missing image, full slots and an orphan are named", async ({ stage }) => {
  const [runner, doctors] = [await stage.start({ concurrent: 1 }), await doctorsOf(stage)];
  const sound = await doctors();
  for (const { faults } of sound.both) expect(faults).toEqual([]);
  expect(sound.administrator.text).toContain("admits a job's pod");
  expect(sound.team.text.match(/.*checked.*/g)).toHaveLength(1);
  expect(await runner.jobPods()).toEqual([]);

  await failJob(stage, { image: { name: "localhost:1/absent:1" } });
  for (const { found } of (await doctors()).both) expect(found).toMatch(/fault JobsFailing: .*absent:1/);

  await stage.pipeline.pass();
  const job = await stage.pipeline.hold();
  for (const { found, faults } of (await doctors()).both) {
    expect(found).toMatch(/note JobsFailed: .*absent:1/);
    expect(found).toContain("note SlotsTaken: all slots are taken (1 in all, 1 running, 0 pending)");
    expect(found).not.toContain("Orphaned");
    expect(faults).toEqual([]);
  }

  const pods = await runner.jobPods();
  const held = pods.find(({ metadata }) => metadata.annotations["job.runner.gitlab.com/id"] === String(job.id));
  await stage.shell("kubectl delete pods --selector=app.kubernetes.io/component=manager --grace-period=1");
  for (const { found } of (await doctors()).both) {
    expect(found).toContain(`lost their manager: ${stage.namespace}/${held.metadata.name};`);
    expect(found).not.toContain("SlotsTaken");
  }
});

test("Pod Security, a quota and a LimitRange that refuse jobs are faults", async ({ stage }) => {
  await stage.start({ executor_config: { memory_limit: "2Gi" } });
  const doctors = await doctorsOf(stage);

  await stage.shell(`kubectl label namespace ${stage.namespace} pod-security.kubernetes.io/enforce=restricted`);
  await failJob(stage);
  const restricted = await doctors();
  expect(restricted.administrator.found).toMatch(/fault JobPodRefused: .*violates PodSecurity "restricted/);
  expect(restricted.team.found).toMatch(/fault JobPodRefused: .*"restricted" needs allow_privilege_escalation: false/);
  for (const { found } of restricted.both) expect(found).toMatch(/fault JobsFailing: .*violates PodSecurity/);

  await stage.shell(`
    kubectl label namespace ${stage.namespace} pod-security.kubernetes.io/enforce-
    kubectl create quota pods --hard=pods=1`);
  await until("the quota", async () => (await api.get("ResourceQuota", stage.namespace, "pods")).status.used.pods);
  for (const { found } of (await doctors()).both) expect(found).toMatch(/fault QuotaFull: /);

  const spec = { limits: [{ type: "Container", max: { memory: "1Gi" } }] };
  const limitRange = { apiVersion: "v1", kind: "LimitRange", metadata: { name: "small" }, spec };
  await stage.shell("kubectl delete quota pods; kubectl create --filename=-", JSON.stringify(limitRange));
  for (const { found } of (await doctors()).both) expect(found).toMatch(/fault JobPodRefused: .*1Gi/);
});

test("what a job's pod names is looked up, and a team's tags and diff go by its class", async ({ stage }) => {
  const name = stage.namespace;
  const defaults = { authentication: { update_strategy: "InPlace" } };
  await api.create({ ...classWith({ defaults, tenants: [{ namespaces: [name] }] }), metadata: { name } });
  stage.defer(() => api.delete("RunnerClass", "", name));
  const mount = (volume) => [{ name: volume, mount_path: `/${volume}` }];
  const runner = await stage.start({
    ...managed({ tag_list: ["linxu"], run_untagged: true }),
    class_name: name,
    executor_config: {
      image_pull_secrets: ["registry"],
      resource_availability_check_max_attempts: 1,
      service_account: "deployer",
      priority_class_name: "urgent",
      runtime_class_name: "sandbox",
      volumes: { config_map: mount("settings"), pvc: mount("cache"), secret: mount("gitlab-access") },
    },
  });
  const doctors = await doctorsOf(stage);
  const missing = ({ found }) => [...found.matchAll(/^fault JobPodNeeds: .* needs (\w+)/gm)].map(([, kind]) => kind);
  const { team, administrator, both } = await doctors({ tags: ["linux"] });
  expect(missing(team)).toEqual(["ConfigMap", "PersistentVolumeClaim", "ServiceAccount"]);
  expect(missing(administrator)).toEqual(["Secret", ...missing(team), "PriorityClass", "RuntimeClass"]);
  for (const { text } of both) expect(text).toContain("its tags lack linux (it has linxu)");

  // The team may not read Secrets, so it learns of that one from the log.
  await stage.shell("kubectl create serviceaccount deployer");
  await failJob(stage);
  expect((await doctors()).team.found).toMatch(/fault JobsFailing: .*ImagePullSecret\/registry/);

  const { apiVersion, kind, spec } = await runner.read();
  const edited = { ...spec, ...managed({ tag_list: ["linux"] }), concurrent: 7, runner_image: "runner:2" };
  const input = JSON.stringify({ apiVersion, kind, metadata: { name: "build" }, spec: edited });
  const [ofTeam, ofAdministrator] = await Promise.all(
    [`${stage.directory}/team`, stage.kubeconfig].map(async (kubeconfig) => {
      const { stdout } = await runCli(["diff", "-", "--output=json", `--kubeconfig=${kubeconfig}`], { input });
      return JSON.parse(stdout, (key, value) => (key === "assumptions" ? undefined : value));
    }),
  );
  expect(ofAdministrator.effects).toEqual(["reload", "roll", "update"]);
  expect(ofTeam).toEqual(ofAdministrator);
});

// The old pod serves the other tests meanwhile.
testAlone.concurrent("a new pod of the service that crashes behind the old one is a fault", async () => {
  const kubectl = `kubectl --namespace ${NAME}`;
  await asAdministrator(`${kubectl} set env deployment/${NAME} NODE_OPTIONS=--no-such-option`);
  try {
    const found = await until("the crash", async () => {
      await asAdministrator(`${kubectl} get pods | grep -E 'CrashLoopBackOff|Error'`);
      const { installation } = await diagnose(process.env.E2E_KUBECONFIG, { namespace: NAME });
      return lines(installation).length > 0 && lines(installation);
    });
    for (const line of found) expect(line).toMatch(/^fault PodCrashing: .* crashes with exit code 9/);
  } finally {
    await asAdministrator(`${kubectl} rollout undo deployment/${NAME}`);
  }
});
