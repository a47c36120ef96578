// What other tenants of the cluster do. None of it may affect the simulated object.
import assert from "node:assert/strict";
import { kubernetesTime } from "../../lib/core/time.ts";
import { TOKEN_FAULTS } from "../fakes/gitlab/gateway.ts";
import { withMetadata } from "../fakes/world/store.ts";
import { GITLAB_URL } from "../fakes/world/world.ts";
import { managedAuth, parentWith } from "../helpers/manifests.ts";

const FAILING_TOKEN = "glpat-standin-neighbour";
const UNKNOWN_TOKEN = "glpat-standin-unknown";

/**
 * Syncs a Runner whose access token meets the fault. Unless GitLab itself was failing, a Runner with another token
 * must reach it straight afterwards. GitLab knows neither token, so neither gets a runner.
 */
export async function syncNeighbours(world, fault) {
  const { around } = world;
  let sent = [];
  world.around = (call, _replica, send) => {
    const token = call.headers["private-token"];
    sent.push(token);
    if (token !== FAILING_TOKEN) return send();
    return TOKEN_FAULTS[fault].drop ? undefined : { headers: {}, text: "", ...TOKEN_FAULTS[fault] };
  };
  const reachesGitLab = async (token) => {
    sent = [];
    const spec = { gitlab_instance_url: GITLAB_URL, authentication: managedAuth({}, token) };
    const { status } = await world.call("/sync", {
      parent: parentWith(spec, { name: `neighbour-${world.logs.length}` }),
    });
    return sent.includes(token) && status.error.includes("401 Unauthorized");
  };
  const wasUp = await reachesGitLab(`${UNKNOWN_TOKEN}-before`);
  await reachesGitLab(FAILING_TOKEN);
  assert.ok(!wasUp || (await reachesGitLab(`${UNKNOWN_TOKEN}-after`)), "promise 3: one token's fault held up another");
  world.around = around;
}

const COPIES = {
  "another name": (secret) => withMetadata(secret, { name: "backup" }),
  "another namespace": (secret) => withMetadata(secret, { namespace: "elsewhere" }),
  "another parent": (secret) => JSON.parse(JSON.stringify(secret).replaceAll("build", "deploy")),
};

/** Shows the guard a copy of the child Secret, owner reference included, as it is being deleted. */
export async function deleteCopyOfSecret(world, to) {
  const secret = world.child("Secret");
  if (secret === undefined) return;
  const countCalls = () => [...world.gitlabs.values()].flatMap(({ calls }) => calls).length;
  const before = countCalls();
  const object = withMetadata(COPIES[to](secret), { deletionTimestamp: kubernetesTime(world.now) });
  const { finalized } = await world.call("/guard/finalize", { object });
  assert.ok(finalized && countCalls() === before, "promise 3: a copy of the Secret was taken for the Secret");
}
