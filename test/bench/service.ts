import { once } from "node:events";
import { Agent, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { eventually } from "../helpers/loopback.ts";
import { startService } from "../helpers/processes.ts";
import { stopLater } from "./cleanup.ts";
import { BUILT_SERVICE, programPath, WITH_PROBE } from "./hook-process.ts";
import { NAMESPACE } from "./objects.ts";
import { startReadyFleet } from "./rest.ts";

/** The request that Metacontroller sends for a Runner that is ready already. */
async function captureSettledSync({ cluster, hook, objects, settle }) {
  await settle();
  // Writing the status causes no sync, so no request has shown it yet.
  const metadata = { annotations: { touched: "true" } };
  await cluster.api.patch("Runner", NAMESPACE, objects[0].metadata.name, { metadata });
  return eventually("a settled sync", async () => {
    const { lastSync } = await hook.readProbe();
    return lastSync.parent.status.ready && lastSync;
  });
}

/** Node's own client, since what the client costs is added to both sides and flatters the ratio. */
function syncClient(body, bearerToken) {
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  stopLater(() => agent.destroy());
  const headers = { authorization: `Bearer ${bearerToken}`, "content-type": "application/json" };
  return async ({ url }) => {
    const sent = request(`${url}/sync`, { method: "POST", agent, headers, timeout: 10_000 });
    sent.once("timeout", () => sent.destroy(new Error(`${url} did not answer`)));
    const [response] = await once(sent.end(body), "response");
    if (response.statusCode !== 200) throw new Error(`${url} answered ${response.statusCode}`);
    return buffer(response);
  };
}

export async function settledSync(options, record) {
  const session = await startReadyFleet(1, options);
  const body = Buffer.from(JSON.stringify(await captureSettledSync(session)));
  await session.controller.stop();
  const echo = await startService({ program: [...WITH_PROBE, programPath("echo")] });
  stopLater(echo.stop);
  const send = syncClient(body, session.bearerToken);
  const msPerRequest = async (server) => {
    const startedAt = performance.now();
    for (let sent = 0; sent < options.requests; sent++) await send(server);
    return (performance.now() - startedAt) / options.requests;
  };

  const servers = Object.entries({ ours: session.hook, echo });
  for (const [, server] of servers) await msPerRequest(server);
  const { status } = JSON.parse(await send(session.hook));
  if (!status.ready) throw new Error(`the replayed sync is not a settled one: ${status.error}`);
  for (let repeat = 0; repeat < options.repeats; repeat++) {
    for (const [name, server] of servers) {
      record("sync", name, { requestMs: await msPerRequest(server), requestKiB: body.length / 1024 });
    }
  }
}

/** Good to the 20 ms at which the service's log is looked at. */
export async function startUp(record) {
  const startedAt = performance.now();
  const service = await startService({ program: BUILT_SERVICE });
  stopLater(service.stop);
  record("startup", "ours", { listeningSeconds: (performance.now() - startedAt) / 1000 });
}
