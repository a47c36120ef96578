import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { eventually } from "./loopback.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
/** Node's arguments. Outside Vitest, as in the tools, nothing has been built. */
export const PROGRAM = process.env.BUILT_PROGRAM
  ? [process.env.BUILT_PROGRAM]
  : ["--import", "tsx", join(ROOT, "hooks/main.ts")];

export function isOnPath(program) {
  return process.env.PATH.split(delimiter).some((directory) => existsSync(join(directory, program)));
}

/** Starts a long-running program and keeps what it prints. */
export function start(program, args, options = {}) {
  const child = spawn(program, args, { cwd: ROOT, ...options, env: { ...process.env, ...options.env } });
  const chunks = [];
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => chunks.push(chunk));
  const exited = once(child, "close");
  const killOnExit = () => child.kill("SIGKILL");
  process.setMaxListeners(0).once("exit", killOnExit);
  const stop = async (signal = "SIGKILL") => {
    child.kill(signal);
    process.off("exit", killOnExit);
    return (await exited)[0];
  };
  return { pid: child.pid, output: () => Buffer.concat(chunks).toString(), stop };
}

/** Runs a program to its end. */
export async function run(program, args, { input = "", ...options } = {}) {
  const child = spawn(program, args, { cwd: ROOT, ...options, env: { ...process.env, ...options.env } });
  // A program that exits without reading its input is not at fault.
  child.stdin.on("error", () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { stdout, stderr, code };
}

/** Runs `gitlab-runner-hooks`. */
export function runCli(args, options = {}) {
  return run(process.execPath, [...PROGRAM, ...args], options);
}

/** Starts `gitlab-runner-hooks serve` on loopback. */
export async function startService({ args = [], port = 0, env = {}, program = PROGRAM } = {}) {
  const service = start(process.execPath, [...program, "serve", ...args], {
    env: { HOST: "127.0.0.1", PORT: String(port), ...env },
  });
  const url = await eventually(
    "the service to listen",
    () => /https?:\/\/127\.0\.0\.1:\d+/.exec(service.output())?.[0],
    {
      interval: 20,
    },
  ).catch(async (error) => {
    await service.stop();
    throw new Error(service.output(), { cause: error });
  });
  return { ...service, url };
}
