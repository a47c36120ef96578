import { createServer } from "node:http";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { startGitLab } from "../fakes/gitlab/server.ts";
import { post } from "../helpers/http.ts";
import { eventually, freePort, listenOnLoopback } from "../helpers/loopback.ts";
import { managedAuth, ownAuth, parentWith, reasonOf } from "../helpers/manifests.ts";
import { run, runCli, startService } from "../helpers/processes.ts";
import { makeCertificate, scratchDirectory, scratchFile } from "../helpers/scratch.ts";

const OWN = { parent: parentWith({ authentication: ownAuth() }) };

async function started(options) {
  const service = await startService(options);
  onTestFinished(() => service.stop());
  return service;
}

async function managedAt(options, spec = {}) {
  const gitlab = await startGitLab(options);
  onTestFinished(gitlab.close);
  return {
    gitlab,
    request: { parent: parentWith({ gitlab_instance_url: gitlab.url, authentication: managedAuth(), ...spec }) },
  };
}

test("with a token file, every hook needs the token and the health routes do not", async () => {
  const { url } = await started({ args: ["--token-file", scratchFile("token", "\uFEFFsesame\r\n")] });
  const codeWith = async (path, authorization) => (await post(url + path, OWN, { headers: { authorization } })).code;
  for (const path of [
    "/sync",
    "/finalize",
    "/customize",
    "/guard/sync",
    "/guard/finalize",
    "/namespace/sync",
    "/namespace/customize",
  ]) {
    for (const wrong of [undefined, "Bearer sesam", "Bearer ", "sesame"]) expect(await codeWith(path, wrong)).toBe(401);
  }
  expect(await codeWith("/sync", "Bearer sesame")).toBe(200);
  for (const path of ["/healthz", "/readyz", "/metrics"]) expect((await fetch(url + path)).status).toBe(200);
});

test("the file's listeners serve their own routes only, with TLS for the hooks and text logs", async () => {
  const { cert, key } = await makeCertificate();
  const serverCertDir = scratchDirectory({ "tls.crt": cert, "tls.key": key });
  const [health, metrics] = [await freePort(), await freePort()];
  const server = { webhooks: { tls: { serverCertDir } }, healthProbes: { port: health }, metrics: { port: metrics } };
  const service = await started({
    args: ["--config", scratchFile("c.yaml", JSON.stringify({ logFormat: "text", server }))],
  });
  expect((await post(`${service.url}/sync`, OWN, { https: { certificateAuthority: cert } })).code).toBe(200);
  const codes = (port) =>
    Promise.all(
      ["/healthz", "/metrics", "/sync"].map(async (path) => (await fetch(`http://127.0.0.1:${port}${path}`)).status),
    );
  expect(await eventually("the other listeners", () => Promise.all([codes(health), codes(metrics)]))).toEqual([
    [200, 404, 404],
    [404, 200, 404],
  ]);
  expect({ scheme: service.url.split(":")[0], output: service.output() }).toEqual({
    scheme: "https",
    output: expect.stringContaining("INFO: listening"),
  });
});

test("a GitLab outside --allowed-gitlab-urls is never called", async () => {
  const { gitlab, request } = await managedAt({ basePath: "/gitlab-other" });
  const { url } = await started({ args: [`--allowed-gitlab-urls=${gitlab.url.replace("-other", "")}`] });
  expect({ reason: reasonOf((await post(`${url}/sync`, request)).body.status), calls: gitlab.calls }).toEqual({
    reason: "GitLabUrlNotAllowed",
    calls: [],
  });
});

test.for([
  ["", true],
  ["127.0.0.1", false],
])("HTTPS_PROXY is used, with the spec's CA, unless NO_PROXY (%j) covers the host", async ([noProxy, isProxied]) => {
  const tls = await makeCertificate();
  const { gitlab, request } = await managedAt({ tls }, { caCertificate: { value: tls.cert } });
  const tunnels = [];
  const proxy = createServer().on("connect", (_request, client) => {
    const upstream = connect(Number(new URL(gitlab.url).port), "127.0.0.1");
    tunnels.push(client, upstream);
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client
      .on("error", () => {})
      .pipe(upstream.on("error", () => {}))
      .pipe(client);
  });
  const { port, close } = await listenOnLoopback(proxy);
  onTestFinished(() => Promise.all([close(), ...tunnels.map((socket) => socket.destroy())]));
  const { url } = await started({
    env: { HTTPS_PROXY: `http://127.0.0.1:${port}`, NO_PROXY: noProxy, https_proxy: "", no_proxy: "" },
  });
  expect({ id: (await post(`${url}/sync`, request)).body.status.runner_id, isProxied: tunnels.length > 0 }).toEqual({
    id: 1,
    isProxied,
  });
});

test("SIGTERM lets a request under way finish, then the process ends although a spare connection is open", async () => {
  const { gitlab, request } = await managedAt({ latency: 200 });
  const service = await started();
  connect(Number(new URL(service.url).port), "127.0.0.1").on("error", () => {});
  const answer = post(`${service.url}/sync`, request);
  await eventually("the first call", () => gitlab.calls.length > 0, { interval: 10 });
  expect({ exit: await service.stop("SIGTERM"), id: (await answer).body.status.runner_id }).toEqual({ exit: 0, id: 1 });
});

test.for([
  [() => ["--sync-period=10"], "must be a duration such as 90s"],
  [() => ["--allowed-gitlab-urls=gitlab.example.com"], "must be an http or https URL"],
  [() => ["--token-file", scratchFile("token", "\n")], "the token file is empty"],
  [
    () => ["--config", scratchFile("c.yaml", "logLevel: info\nlogFromat: text\n")],
    "c.yaml:2: logFromat: unknown field; did you mean logFormat?",
  ],
  [() => ["--tls-cert-dir", scratchDirectory({})], "tls.crt and tls.key"],
])("a bad setting stops the start with its cause: %#", async ([args, cause]) => {
  const { code, stderr } = await runCli(["serve", ...args()], { env: { PORT: "0" } });
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(cause) });
  expect(stderr).not.toContain("    at ");
});

test("the demo runs through to a finalized object", async () => {
  const { code, stdout } = await run(process.execPath, ["--import", "tsx", "test/tools/demo.ts"]);
  expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringContaining("finalized: true") });
});
