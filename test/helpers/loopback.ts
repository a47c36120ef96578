import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

/** Starts a server on loopback. Returns its port and a way to stop it. */
export async function listenOnLoopback(server, port = 0) {
  await once(server.listen(port, "127.0.0.1"), "listening");
  const close = async () => {
    server.close();
    server.closeAllConnections?.();
    await once(server, "close");
  };
  return { port: server.address().port, close };
}

export async function freePort() {
  const { port, close } = await listenOnLoopback(createServer());
  await close();
  return port;
}

/** Calls `probe` until it returns something truthy without throwing. */
export async function eventually(what, probe, { timeout = 60_000, interval = 100 } = {}) {
  const deadline = Date.now() + timeout;
  let cause: unknown;
  while (Date.now() < deadline) {
    try {
      const result = await probe();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    await sleep(interval);
  }
  throw new Error(`timed out waiting for ${what}`, { cause });
}
