import { createServer } from "node:http";
import { pipeline, Readable } from "node:stream";
import { createGzip, gzipSync } from "node:zlib";
import { pino } from "pino";
import { expect, onTestFinished, test, vi } from "vitest";
import { createContext } from "../../hooks/context.ts";
import { HOOKS } from "../../hooks/routes.ts";
import { createTransport } from "../../lib/gitlab/transport.ts";
import { DEFAULT_SETTINGS } from "../../lib/settings/settings.ts";
import { listenOnLoopback } from "../helpers/loopback.ts";
import { managedAuth, parentWith } from "../helpers/manifests.ts";

async function serverThat(answers) {
  const { port, close } = await listenOnLoopback(createServer(answers));
  onTestFinished(close);
  return `http://127.0.0.1:${port}`;
}

function* spaces() {
  for (;;) yield Buffer.alloc(64 * 1024, " ");
}

test.for([
  ["plain", {}, () => []],
  ["gzipped", { "content-encoding": "gzip" }, () => [createGzip()]],
])("a %s reply that never ends is cut off, and status says why", async ([, headers, encoders]) => {
  const url = await serverThat((_request, response) => {
    pipeline(Readable.from(spaces()), ...encoders(), response.writeHead(200, headers), () => {});
  });
  const log = pino({ level: "silent" });
  const context = createContext({ settings: DEFAULT_SETTINGS, clock: Date.now, log, transport: createTransport() });
  const parent = parentWith({ gitlab_instance_url: url, authentication: managedAuth() });
  for (const path of ["/sync", "/finalize"]) {
    expect((await HOOKS[path]({ parent }, context)).status.error).toContain("the reply is over 2 MiB");
  }
});

test("a gzipped reply within the limit is read", async () => {
  const url = await serverThat((_request, response) => {
    response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync('["é"]'));
  });
  expect(await createTransport()({ method: "GET", url, headers: {} })).toMatchObject({ status: 200, text: '["é"]' });
});

test.for(["POST", "DELETE"])("a %s is sent as JSON, which a read-only GitLab answers in JSON", async (method) => {
  const url = await serverThat((request, response) => response.end(request.headers["content-type"]));
  expect((await createTransport()({ method, url, headers: {} })).text).toBe("application/json");
});

test("a proxy's refusal of the tunnel is not taken for GitLab's answer", async () => {
  let wasAsked = false;
  const proxy = createServer().on("connect", (_request, socket) => {
    wasAsked = true;
    socket.end('HTTP/1.1 403 Forbidden\r\n\r\n{"message":"403 Forbidden"}');
  });
  const { port, close } = await listenOnLoopback(proxy);
  onTestFinished(close);
  for (const name of ["https_proxy", "npm_config_https_proxy"]) vi.stubEnv(name, `http://127.0.0.1:${port}`);
  for (const name of ["no_proxy", "NO_PROXY", "npm_config_no_proxy"]) vi.stubEnv(name, "");
  onTestFinished(() => vi.unstubAllEnvs());
  const answer = await createTransport()({ method: "GET", url: "https://127.0.0.1:1", headers: {} });
  expect({ answer, wasAsked }).toEqual({ answer: { code: "ECONNREFUSED" }, wasAsked: true });
});
