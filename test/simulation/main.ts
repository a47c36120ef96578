import { Option, program } from "commander";
import { LAYERS } from "./layers.ts";
import { simulate } from "./simulate.ts";

const HISTORIES_PER_SEED = 1000;

const { histories, seed, path, without } = program
  .name("npm run simulate --")
  .option("--histories <count>", "how many to run", Number, 100_000)
  .option("--seed <number>", `the first seed; each gives ${HISTORIES_PER_SEED} histories`, Number, 1)
  .option("--path <path>", "replay one history of that seed, as a failure prints it")
  .addOption(
    new Option("--without <layer>", "switch a layer off, to see the simulation fail").choices(Object.keys(LAYERS)),
  )
  .parse()
  .opts();

const total = path === undefined ? histories : 1;
for (let done = 0, current = seed; done < total; current += 1) {
  const numRuns = Math.min(HISTORIES_PER_SEED, total - done);
  const result = await simulate({ seed: current, numRuns, without, ...(path && { path, endOnFailure: true }) });
  if (result.failed) {
    const { life, death, ...setting } = result.counterexample[0];
    console.log([setting, ...life, "deleted", ...death].map((line) => JSON.stringify(line)).join("\n"));
    console.log(result.errorInstance.message);
    console.log(
      `replay: npm run simulate -- --seed ${current} --path ${result.counterexamplePath}${without ? ` --without ${without}` : ""}`,
    );
    process.exit(1);
  }
  done += numRuns;
  console.log(`${done} histories kept the promises`);
}
