import { setFlagsFromString } from "node:v8";

/** Set here, and not on a command line, so that they hold however the service is started. */
export function tuneForServing(): void {
  // Each request is tens of kilobytes of short-lived JSON, for which V8 would let the heap grow fourfold.
  setFlagsFromString("--heap-growing-percent=20");
  // The young generation would otherwise grow by 20 to 70 MiB, by Node version, and save little CPU.
  setFlagsFromString("--semi-space-growth-factor=1");
  // The work comes in bursts of seconds, in which the optimising compiler costs more CPU and memory than it saves.
  setFlagsFromString("--no-opt");
}
