import { readFileSync } from "node:fs";
import { availableParallelism, cpus, loadavg, release, totalmem, type } from "node:os";
import { isOnPath, run } from "../helpers/processes.ts";

// /proc counts CPU time in hundredths of a second, whatever the kernel's own tick.
const MS_PER_TICK = 10;

export function cpuMs({ pid }) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
  const [user, system] = fields.slice(11, 13).map(Number);
  return (user + system) * MS_PER_TICK;
}

export function peakMiB({ pid }) {
  return Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
}

const firstLine = async (program, args) => (await run(program, args)).stdout.split("\n")[0];

// Neither controller has a flag that prints its version.
async function digestOf(program) {
  return `${program} sha256:${(await firstLine("sha256sum", [await firstLine("which", [program])])).slice(0, 12)}`;
}

export async function describeMachine() {
  const versions = await Promise.all([
    `gitlab-runner-hooks ${await firstLine("git", ["describe", "--always", "--dirty"])}`,
    `Node ${process.version}`,
    ...["kube-apiserver", "etcd"].filter(isOnPath).map((program) => firstLine(program, ["--version"])),
    ...["metacontroller", "go-operator"].filter(isOnPath).map(digestOf),
  ]);
  const memory = `${(totalmem() / 2 ** 30).toFixed(1)} GiB`;
  return [
    `Hardware: ${availableParallelism()} cores of ${cpus()[0].model}, ${memory}, ${type()} ${release()}; load ${loadavg()[0]} at the start`,
    `Versions: ${versions.join(", ")}`,
  ];
}
