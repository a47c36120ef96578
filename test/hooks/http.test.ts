import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { CREATE_TOKEN } from "../fakes/gitlab/gitlab.ts";
import { startGitLab } from "../fakes/gitlab/server.ts";
import { post } from "../helpers/http.ts";
import { holdsToken } from "../helpers/invariants.ts";
import {
  childOf,
  configIn,
  fromSecret,
  grouped,
  managedAuth,
  ownAuth,
  parentWith,
  reasonOf,
  recordIn,
  secretWith,
} from "../helpers/manifests.ts";
import { startService } from "../helpers/processes.ts";
import { makeCertificate } from "../helpers/scratch.ts";

let service: Awaited<ReturnType<typeof startService>>;
let names = 0;

beforeAll(async () => {
  service = await startService({ args: ["--log-level=debug", "--allowed-build-namespaces=builds"] });
});
afterAll(async () => {
  const metrics = await (await fetch(`${service.url}/metrics`)).text();
  await service.stop();
  expect(holdsToken(service.output() + metrics)).toBe(false);
});

const call = async (path, request) => (await post(service.url + path, request)).body;

async function gitLabAndParent(options = {}, spec = {}) {
  const gitlab = await startGitLab(options);
  onTestFinished(gitlab.close);
  return {
    gitlab,
    parent: parentWith(
      { gitlab_instance_url: gitlab.url, authentication: managedAuth(), ...spec },
      { name: `r${++names}` },
    ),
  };
}

test("a parent typed by hand, with no uid, namespace or defaults, gets its children", async () => {
  const reply = await call("/sync", {
    parent: { kind: "Runner", metadata: { name: "a" }, spec: { authentication: ownAuth() } },
  });
  expect(reply.children.map(({ kind, metadata }) => `${kind} ${metadata.namespace}/${metadata.name}`)).toEqual([
    "Secret default/gitlab-runner-a",
    "ConfigMap default/gitlab-runner-a",
    "ServiceAccount default/gitlab-runner-a",
    "RoleBinding default/gitlab-runner-a-executor",
    "Deployment default/gitlab-runner-a",
  ]);
  expect(configIn(childOf(reply, "Secret")).runners[0].url).toBe("https://gitlab.com");
});

test.for([undefined, CREATE_TOKEN])(
  "twenty requests at once make one runner, which finalize deletes once (token %s)",
  async (token) => {
    const { gitlab, parent } = await gitLabAndParent(
      { latency: 30, basePath: "/gitlab" },
      { authentication: managedAuth({}, token) },
    );
    const replies = await Promise.all(Array.from({ length: 20 }, () => call("/sync", { parent })));
    expect(new Set(replies.map(({ children }) => JSON.stringify(children))).size).toBe(1);
    expect(gitlab.runners.size).toBe(1);
    for (let repeat = 0; repeat < 2; repeat += 1) expect((await call("/finalize", { parent })).finalized).toBe(true);
    expect({ runners: gitlab.runners.size, deletesByToken: gitlab.count("deleteByToken") }).toEqual({
      runners: 0,
      deletesByToken: 1,
    });
    expect((await call("/sync", { parent })).status.runner_id).toBe(2);
  },
);

test("a replay to another process takes the runner over", async () => {
  const { gitlab, parent } = await gitLabAndParent();
  const other = await startService();
  await post(`${other.url}/sync`, { parent }).finally(other.stop);
  const [table] = configIn(childOf(await call("/sync", { parent }), "Secret")).runners;
  expect({ runners: gitlab.runners.size, workingId: gitlab.runnerWithToken(table.token)?.id }).toEqual({
    runners: 1,
    workingId: 1,
  });
});

test("the entry state gives no token to a caller with another credential", async () => {
  const { gitlab, parent } = await gitLabAndParent();
  await call("/sync", { parent });
  const stranger = { ...parent, spec: { ...parent.spec, authentication: managedAuth({}, "glpat-standin-guess") } };
  const reply = await call("/sync", { parent: stranger });
  expect({ reason: reasonOf(reply.status), children: reply.children, runners: gitlab.runners.size }).toEqual({
    reason: "AccessTokenRejected",
    children: [],
    runners: 1,
  });
});

test("a redirect is not followed", async () => {
  const [{ gitlab, parent }, { gitlab: elsewhere }] = [await gitLabAndParent(), await gitLabAndParent()];
  gitlab.fault = () => ({ status: 307, headers: { location: `${elsewhere.url}/api/v4/user/runners` } });
  expect((await call("/sync", { parent })).status.error).toContain("redirect");
  expect(elsewhere.calls).toEqual([]);
});

test("GitLab's reason is passed on without the token that it repeats, and a raw body not at all", async () => {
  const { gitlab, parent } = await gitLabAndParent();
  gitlab.fault = () => ({ status: 400, text: JSON.stringify({ message: { token: ["glpat-standin-api\nis odd"] } }) });
  expect((await call("/sync", { parent })).status.error).toContain("token [MASKED] is odd");
  gitlab.fault = () => ({ status: 400, text: "private page" });
  expect((await call("/sync", { parent: { ...parent, metadata: { name: "raw" } } })).status.error).not.toContain(
    "private",
  );
});

describe("a GitLab with a CA of its own", () => {
  test("is not trusted without it", async () => {
    const { gitlab, parent } = await gitLabAndParent({ tls: await makeCertificate() });
    expect({ reason: reasonOf((await call("/sync", { parent })).status), calls: gitlab.calls }).toEqual({
      reason: "GitLabUntrusted",
      calls: [],
    });
  });

  test.for(["value", "secretKeyRef", "configMapKeyRef"])(
    "is trusted through %s, by the manager and the guard too",
    async (source) => {
      const tls = await makeCertificate();
      const pem = `# our CA\r\n${tls.key}\n${tls.cert}`.replaceAll("\n", "\r\n");
      const { gitlab, parent } = await gitLabAndParent(
        { tls },
        { caCertificate: { [source]: source === "value" ? pem : { name: "ca" } } },
      );
      const secret = secretWith("ca", { "ca.crt": pem });
      const reply = await call("/sync", {
        parent,
        related: grouped([secret, { ...secret, kind: "ConfigMap", data: { "ca.crt": pem } }]),
      });
      const stored = childOf(reply, "Secret");
      expect(childOf(reply, "ConfigMap").data["ca.crt"]).toBe(tls.cert);
      expect(configIn(stored).runners[0]["tls-ca-file"]).toBe("/etc/gitlab-runner/ca.crt");

      const deletionTimestamp = new Date().toISOString();
      const owned = [{ uid: recordIn(stored).uid, controller: true }];
      const guard = (metadata) =>
        call("/guard/finalize", { object: { ...stored, metadata: { ...stored.metadata, ...metadata } } });
      for (const released of [
        { ownerReferences: owned },
        { deletionTimestamp },
        { deletionTimestamp, ownerReferences: [{ uid: "new", controller: true }] },
      ]) {
        expect({ finalized: (await guard(released)).finalized, runners: gitlab.runners.size }).toEqual({
          finalized: true,
          runners: 1,
        });
      }
      expect({
        finalized: (await guard({ deletionTimestamp, ownerReferences: owned })).finalized,
        runners: gitlab.runners.size,
      }).toEqual({ finalized: true, runners: 0 });
    },
  );
});

test("customize names exactly the objects that are needed, even in a bad spec, and never pods", async () => {
  const spec = {
    concurrent: "bad",
    caCertificate: { configMapKeyRef: { name: "ca" } },
    runner_env: [{ name: "A", valueFrom: { secretKeyRef: { name: "private", key: "a" } } }],
    entries: [
      { name: "a", authentication: { token: fromSecret("one") }, cache: { s3: { access_key: fromSecret("two") } } },
    ],
  };
  const rulesFor = async (metadata) =>
    (await call("/customize", { parent: parentWith(spec, metadata) })).relatedResources;
  const rules = await rulesFor({});
  expect(Object.fromEntries(rules.map(({ resource, names }) => [resource, names]))).toEqual({
    secrets: ["gitlab-mrunner-build", "one", "two"],
    configmaps: ["gitlab-mrunner-build", "ca"],
    serviceaccounts: ["gitlab-mrunner-build"],
  });
  expect(new Set(rules.map(({ namespace }) => namespace))).toEqual(new Set(["ci"]));
  const whileDeleting = await rulesFor({ deletionTimestamp: "2027-01-01T00:00:00Z" });
  expect(whileDeleting.map(({ resource }) => resource)).toEqual(["secrets", "configmaps"]);
});

test("a build namespace binds the accounts that ask, by their own names, only where allowed", async () => {
  const account = (namespace, target, roles) => ({
    apiVersion: "v1",
    kind: "ServiceAccount",
    metadata: { name: "manager", namespace, labels: { [`build.gitlab.k8s.alekc.dev/${target}`]: roles } },
  });
  const attachedIn = async (name) => {
    const related = grouped([account("a", name, "executor.cluster-admin"), account("b", name, "executor.pdb")]);
    return (await call("/namespace/sync", { object: { kind: "Namespace", metadata: { name } }, related })).attachments;
  };
  const bindings = await attachedIn("builds");
  expect(
    bindings.map(({ metadata, roleRef, subjects }) => `${metadata.namespace} ${roleRef.name} ${subjects[0].namespace}`),
  ).toEqual([
    "builds gitlab-runner-hooks-executor a",
    "builds gitlab-runner-hooks-executor b",
    "builds gitlab-runner-hooks-pdb b",
  ]);
  expect(new Set(bindings.map(({ metadata }) => metadata.name)).size).toBe(3);
  expect(await attachedIn("kube-system")).toEqual([]);
});

const nested = (levels) => `${"[".repeat(levels)}${"]".repeat(levels)}`;
const SECRET = "glrt-standin-quoted";

test.for([
  ["malformed JSON", `{"parent": ${SECRET}`, 400, "not a valid JSON"],
  ["an empty body", "", 400, "parent"],
  ["no parent", JSON.stringify({ kind: "Runner", token: SECRET }), 400, "parent: is required"],
  ["another kind", JSON.stringify({ parent: { kind: SECRET, metadata: { name: "a" } } }), 400, "parent.kind"],
  ["no name", JSON.stringify({ parent: { kind: "Runner", metadata: {} } }), 400, "parent.metadata.name"],
  ["deep nesting", `{"parent":${nested(100_000)}}`, 400, "64 levels"],
  ["over 16 MiB", JSON.stringify({ parent: "x".repeat(16 * 1024 * 1024) }), 413, "16 MiB"],
])("%s is refused with the cause and none of the content", async ([, body, code, cause]) => {
  const answer = await post(`${service.url}/sync`, body);
  expect(answer).toEqual({ code, body: { error: expect.stringContaining(cause) } });
  expect(answer.body.error).not.toContain(SECRET);
});

test.for([undefined, null, "text", [], { entries: [] }, { entries: [{ name: "a" }, { name: "a" }] }])(
  "the spec %j gets a 200 and its cause in status",
  async (spec) => {
    const { code, body } = await post(`${service.url}/sync`, { parent: parentWith(spec) });
    expect({ code, reason: reasonOf(body.status), children: body.children }).toEqual({
      code: 200,
      reason: "InvalidSpec",
      children: [],
    });
  },
);

test("a request of 15 MiB and one nested 64 deep are answered", async () => {
  const parent = parentWith({ authentication: ownAuth() });
  for (const controller of ["x".repeat(15 * 1024 * 1024), JSON.parse(nested(63))]) {
    expect((await call("/sync", { parent, controller })).children).toHaveLength(5);
  }
});

test("text from a spec adds no log line, and the log names the object in fields", async () => {
  const name = 'a\n{"level":60,"msg":"forged"}';
  const { gitlab } = await gitLabAndParent();
  await call("/sync", {
    parent: parentWith({ gitlab_instance_url: gitlab.url, entries: [{ name, authentication: managedAuth() }] }),
  });
  const lines = () =>
    service
      .output()
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  await expect
    .poll(() => lines().find(({ msg, entry }) => msg === "runner created" && entry === name))
    .toMatchObject({ kind: "MultiRunner", namespace: "ci", name: "build" });
  expect(lines().filter(({ msg }) => msg === "forged")).toEqual([]);
  expect(gitlab.runners.get(1).maintenance_note.split("\n")).toHaveLength(1);
});

test("metrics count hook and GitLab calls and show each object", async () => {
  const { parent } = await gitLabAndParent();
  await call("/sync", { parent });
  const metrics = await (await fetch(`${service.url}/metrics`)).text();
  expect(metrics).toMatch(/hook_requests_total\{hook="\/sync",code="200"\} [1-9]/);
  expect(metrics).toMatch(/gitlab_duration_seconds_count\{operation="create"\} [1-9]/);
  expect(metrics).toContain(`name="${parent.metadata.name}",reason="Progressing"} 0`);
});
