import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import pTimeout from "p-timeout";
import { startHooks } from "../helpers/cluster/install.ts";
import { eventually } from "../helpers/loopback.ts";
import { ROOT } from "../helpers/processes.ts";
import { stopLater } from "./cleanup.ts";

const entryPoint = JSON.parse(/^ENTRYPOINT (.*)/m.exec(readFileSync(join(ROOT, "Dockerfile"), "utf8"))[1]);
/** Node's arguments, with the flags that the image gives it. */
export const BUILT_SERVICE = [...entryPoint.slice(1, -1), join(ROOT, "dist/hooks/main.js")];
export const programPath = (name) => join(ROOT, "test/bench/programs", `${name}.mjs`);
export const WITH_PROBE = ["--import", pathToFileURL(programPath("probe")).href];

/** Starts a hook with the probe in it. `program` holds Node's arguments. */
export async function startProbedHook(cluster, installed, { program, args }) {
  const file = cluster.file("probe.json", "");
  const env = { PROBE_FILE: file };
  const hook = await startHooks(cluster, installed, { program: [...WITH_PROBE, ...program], args, env });
  // A CPU profile is written only on an orderly exit.
  const end = () => pTimeout(hook.stop("SIGTERM"), { milliseconds: 30_000, message: "the hook ignored SIGTERM" });
  stopLater(end);
  return {
    ...hook,
    end,
    /** The calls since the last reading, and the last request to /sync. */
    readProbe() {
      rmSync(file);
      process.kill(hook.pid, "SIGUSR2");
      return eventually("the probe", () => JSON.parse(readFileSync(file, "utf8")), { interval: 20 });
    },
  };
}
