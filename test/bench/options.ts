import { resolve } from "node:path";
import { Command, Option } from "commander";
import { z } from "zod";
import { MAX_ENTRIES } from "../../lib/api/spec.ts";
import { parsedBy } from "../../lib/cli/options.ts";
import { MINUTE } from "../../lib/core/time.ts";
import { period } from "../../lib/settings/config-file.ts";
import { TITLES } from "./plan.ts";
import { SUBJECTS } from "./subjects.ts";

/** `first-job` empties the cluster of the end-to-end tests, so it runs only when it is asked for. */
const ON_LOOPBACK = Object.keys(TITLES).filter((work) => work !== "first-job");

const count = z.coerce.number().int().min(1);

function someOf(flags, choices, usual = choices) {
  const list = z.string().transform((text) => [...new Set(text.split(","))]);
  return new Option(flags, `comma-separated, of ${choices.join(", ")}`)
    .argParser(parsedBy(list.pipe(z.array(z.enum(choices)))))
    .default(usual, usual.join(","));
}

const durationOption = (flags, description) =>
  new Option(flags, description).argParser(parsedBy(period)).default(10 * MINUTE, "10m");

export function parseOptions() {
  return new Command("bench")
    .description("time the service, the Go operator and the floor on a real API server")
    .addOption(someOf("--only <works>", Object.keys(TITLES), ON_LOOPBACK))
    .addOption(someOf("--subjects <names>", Object.keys(SUBJECTS)))
    .option("--repeats <count>", "runs of each timed work", parsedBy(count), 5)
    .option("--runners <count>", "Runners in create, delete, class, instant and rest", parsedBy(count), 100)
    .option("--entries <count>", "entries in multi", parsedBy(count.max(MAX_ENTRIES)), 100)
    .option("--large <count>", "Runners in large, which is compared with create", parsedBy(count), 1000)
    .option("--beside <count>", "Runners in jobs", parsedBy(count), 300)
    .option("--fleet <count>", "Runners in commands, four to a namespace", parsedBy(count), 400)
    .option(
      "--jobs <count>",
      "in jobs: CI jobs before a deletion and after it, and Deployment updates",
      parsedBy(count),
      100,
    )
    .option("--requests <count>", "requests per repeat in sync", parsedBy(count), 1000)
    .addOption(durationOption("--rest <duration>", "length of rest; below 10m it is the sync period too"))
    .addOption(durationOption("--timeout <duration>", "how long to wait for a subject"))
    .option("--profile <directory>", "write CPU profiles of the service and Metacontroller", (path) => resolve(path))
    .option(
      "--metacontroller-flag <flag>",
      "added after the shipped flags; may be repeated",
      (flag, flags) => [...flags, flag],
      [],
    )
    .parse()
    .opts();
}
