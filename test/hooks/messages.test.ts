import { expect, test } from "vitest";
import { readDeployment } from "../../lib/children/manager-state.ts";
import { GITLAB_URL, World } from "../fakes/world/world.ts";
import { fromSecret, managedAuth, secretWith } from "../helpers/manifests.ts";

const MISPLACED =
  "spec.authentication.access_token: is a runner's token, not an access token; it belongs in token, or in take_over";

test.for([
  [{ authentication: managedAuth({}, "glrt-abc") }, MISPLACED],
  [{ authentication: managedAuth({}, "acme-glrt-abc") }, MISPLACED],
  [
    { authentication: managedAuth(), gitlab_instance_url: `${GITLAB_URL}/gitlab/api/v4/` },
    `spec.gitlab_instance_url: must be GitLab's own address, without /api/v4; write ${GITLAB_URL}/gitlab`,
  ],
  [
    { authentication: managedAuth({}, fromSecret("access")) },
    'spec.authentication.access_token: Secret "access" has nothing under the key "token"; fill it in, or name one of its keys: "password", "username"',
  ],
])("%j is explained before any call", async ([spec, error]) => {
  const world = new World();
  world.store.create(secretWith("access", { username: "a", password: "b" }));
  world.apply(spec);
  await world.settle();
  expect({ error: world.status.error, calls: world.gitlab.calls }).toEqual({ error, calls: [] });
});

test("a 401 names the host that gave it", async () => {
  const world = new World();
  world.apply({ authentication: managedAuth({}, "glpat-of-another-gitlab") });
  await world.settle();
  expect(world.status.error).toBe(
    "could not create the runner (HTTP 401: 401 Unauthorized); 127.0.0.1:1 rejects the access token; replace it, or correct gitlab_instance_url",
  );
});

const DOCTOR = "gitlab-runner-hooks doctor -n ci finds the cause and the fix";
const timedOut = { type: "Progressing", status: "False", reason: "ProgressDeadlineExceeded", message: "timed out" };

test.for([
  [
    "paused with a rollout waiting",
    { paused: true },
    { updatedReplicas: 0 },
    `the Deployment is paused, so its rollout waits for kubectl rollout resume; ${DOCTOR}`,
  ],
  ["paused with nothing to roll out", { paused: true }, {}, undefined],
  [
    "stuck while the old pod runs",
    {},
    { replicas: 2, conditions: [timedOut] },
    `the rollout is stuck, and the Deployment reports ProgressDeadlineExceeded: timed out; ${DOCTOR}`,
  ],
])("a Deployment that is %s", ([_title, spec, status, message]) => {
  const { problem } = readDeployment({
    metadata: { name: "manager", namespace: "ci" },
    spec,
    status: { replicas: 1, updatedReplicas: 1, availableReplicas: 1, ...status },
  });
  expect(problem).toEqual(message && { reason: "ManagerUnavailable", message });
});
