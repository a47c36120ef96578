import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pTimeout from "p-timeout";
import { requireEnvironment } from "../e2e/support/environment.ts";
import { install, uninstall } from "../e2e/support/installation.ts";
import { asAdministrator } from "../e2e/support/shell.ts";
import { createCiGitLab } from "../fakes/gitlab/ci-server.ts";
import { managed, parentOf } from "../helpers/cluster/scenario-objects.ts";
import { eventually } from "../helpers/loopback.ts";
import { stopLater } from "./cleanup.ts";
import { ACCESS_SECRET } from "./objects.ts";

async function serve(server) {
  const host = process.env.E2E_GITLAB_HOST;
  await once(server.listen(0, host), "listening");
  stopLater(() => server.close().closeAllConnections());
  return `http://${host}:${server.address().port}`;
}

const apply = (object) => asAdministrator("kubectl apply --filename=-", { input: JSON.stringify(object) });

/** On the cluster of the end-to-end tests, which it empties as they do: from `kubectl apply` of a Runner to the script of a job that was waiting. */
export async function firstJob({ repeats, timeout }, record, latency) {
  requireEnvironment(["E2E_KUBECONFIG", "E2E_IMAGE", "E2E_GITLAB_HOST", "METACONTROLLER_CHART"]);
  await uninstall();
  await install();
  const directory = mkdtempSync(join(tmpdir(), "first-job-"));
  stopLater(() => rmSync(directory, { recursive: true }));
  const gitlab = createCiGitLab(join(directory, "repository"));
  // Only the service's calls are slowed down. A job's own calls are GitLab's cost and not ours.
  const answer = (request, response) =>
    setTimeout(() => gitlab.handle(request, response), request.headers["private-token"] ? latency : 0);
  gitlab.url = await serve(createServer(answer));
  const beacon = createServer((_request, response) => response.end());
  const script = [`wget -q -O /dev/null ${await serve(beacon)}`];

  // The first round is not recorded, since Metacontroller is still starting its controllers.
  for (let round = 0; round <= repeats; round += 1) {
    const namespace = await asAdministrator("kubectl create --filename=- --output=jsonpath={.metadata.name}", {
      input: JSON.stringify({ apiVersion: "v1", kind: "Namespace", metadata: { generateName: "first-job-" } }),
    });
    await apply({ ...ACCESS_SECRET, metadata: { name: "gitlab-access", namespace } });
    const job = gitlab.queue.add({ steps: { script } });
    const spec = { gitlab_instance_url: gitlab.url, ...managed(), executor_config: { image: "alpine:3" } };
    const startedAt = performance.now();
    const secondsUntil = async (promise) => {
      await pTimeout(promise, { milliseconds: timeout });
      return (performance.now() - startedAt) / 1000;
    };
    const [takenSeconds, scriptSeconds] = await Promise.all([
      secondsUntil(eventually("the job to be taken", () => job.state !== "pending", { timeout, interval: 20 })),
      secondsUntil(once(beacon, "request")),
      apply(parentOf(namespace, "build", spec)),
    ]);
    await eventually("the job to pass", () => job.state === "success", { timeout });
    if (round > 0) record("first-job", "ours", { takenSeconds, scriptSeconds });
    await asAdministrator(`kubectl --namespace ${namespace} delete runners.gitlab.k8s.alekc.dev build
      kubectl delete namespace ${namespace} --wait=false`);
  }
}
