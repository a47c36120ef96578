// Loaded into a hook's process with --import. It times requests from outside the hook's code, so that every
// subject is measured alike and none needs debug logging. Plain JavaScript, since a loader would add to the RSS.
import { subscribe } from "node:diagnostics_channel";
import { renameSync, writeFileSync } from "node:fs";

const fresh = () => ({ calls: 0, syncs: 0, longestMs: 0 });
let tally = fresh();
let lastSync;

subscribe("http.server.request.start", ({ request, response }) => {
  const startedAt = performance.now();
  // Also fires for a call that Metacontroller gave up on, which is the longest of all.
  response.once("close", () => {
    tally.calls += 1;
    tally.longestMs = Math.max(tally.longestMs, performance.now() - startedAt);
    if (request.url !== "/sync") return;
    tally.syncs += 1;
    lastSync = request.body;
  });
});

process.on("SIGUSR2", () => {
  const file = process.env.PROBE_FILE;
  writeFileSync(`${file}.part`, JSON.stringify({ ...tally, lastSync }));
  renameSync(`${file}.part`, file);
  tally = fresh();
});
