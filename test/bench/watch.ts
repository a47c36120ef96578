import { once } from "node:events";
import { createInterface } from "node:readline";
import { resourcePath } from "../helpers/cluster/api.ts";
import { eventually } from "../helpers/loopback.ts";
import { stopLater } from "./cleanup.ts";
import { NAMESPACE } from "./objects.ts";

// The API server drops a watcher that falls behind, as one may on a saturated machine.
const MOST_CONNECTIONS = 100;

/** A table row without its object spares both sides a child's whole text, where the name is all we need. */
const AS_ROWS = {
  headers: { accept: "application/json;as=Table;v=v1;g=meta.k8s.io" },
  searchParams: { includeObject: "None" },
};

/** Keeps a map from name to status of one kind. `events` gets "change" after each update, or "failure". */
export async function watch({ api }, kind, events, { namesOnly }) {
  const seen = new Map();
  let resourceVersion = "0";
  const stopping = new AbortController();
  stopLater(() => stopping.abort());
  const http = namesOnly ? api.http.extend(AS_ROWS) : api.http;
  // The API server answers 429 until its cache of a new kind is filled.
  const connect = () =>
    eventually(`a watch on ${kind}`, async () => {
      const searchParams = { watch: true, resourceVersion };
      const options = { searchParams, throwHttpErrors: true, decompress: false, signal: stopping.signal };
      const stream = http.stream(resourcePath(kind, NAMESPACE), options);
      // The abort reaches every stream ever opened, also those that nobody reads any more.
      stream.on("error", () => {});
      await once(stream, "response", { signal: AbortSignal.timeout(30_000) });
      return stream;
    });
  const note = ({ type, object }) => {
    if (type === "ERROR") throw new Error(`the watch on ${kind} failed: ${object.message}`);
    resourceVersion = object.metadata.resourceVersion;
    const name = namesOnly ? object.rows[0].cells[0] : object.metadata.name;
    if (type === "DELETED") seen.delete(name);
    else seen.set(name, object.status);
    events.emit("change");
  };
  const follow = async (first) => {
    for (let connections = 0; connections < MOST_CONNECTIONS && !stopping.signal.aborted; connections++) {
      const input = connections === 0 ? first : await connect();
      for await (const line of createInterface({ input })) note(JSON.parse(line));
    }
    throw new Error(`the watch on ${kind} has ended`);
  };

  follow(await connect()).catch((error) => events.emit("failure", error));
  return seen;
}
