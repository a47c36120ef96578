import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { listenOnLoopback } from "../../helpers/loopback.ts";
import { StandInGitLab } from "./gitlab.ts";

/** Serves a stand-in GitLab on loopback. A request takes effect at once and is answered `latency` ms later. */
export async function startGitLab({ port = 0, latency = 0, basePath = "", tls = undefined } = {}) {
  const gitlab = Object.assign(new StandInGitLab({ basePath }), { latency });
  const handle = async (request, response) => {
    const body = await text(request);
    const { method, url, headers } = request;
    const answer = gitlab.exchange({ method, url, headers, body: body === "" ? {} : JSON.parse(body) });
    if (gitlab.latency > 0) await sleep(gitlab.latency, undefined, { ref: false });
    if (answer === undefined) request.socket.destroy();
    else response.writeHead(answer.status, answer.headers).end(answer.text);
  };
  const server = tls ? createTlsServer(tls, handle) : createServer(handle);
  server.keepAliveTimeout = 60_000;
  const listening = await listenOnLoopback(server, port);
  const url = `${tls ? "https" : "http"}://127.0.0.1:${listening.port}${basePath}`;
  return Object.assign(gitlab, { url, close: listening.close });
}
