import cluster from "node:cluster";
import { availableParallelism } from "node:os";
import { Option, program } from "commander";
import { z } from "zod";
import { parsedBy } from "../../lib/cli/options.ts";
import { LAYERS } from "./layers.ts";
import { SUBJECTS, simulate } from "./simulate.ts";

const HISTORIES_PER_SEED = 1000;
const count = parsedBy(z.coerce.number().int().positive());

const { histories, of, seed, path, without, jobs } = program
  .name("npm run simulate --")
  .option("--histories <count>", "how many to run", count, 100_000)
  .addOption(new Option("--of <subject>", "otherwise every fifth seed is of extensions").choices(Object.keys(SUBJECTS)))
  .option("--seed <number>", `the first seed; each gives ${HISTORIES_PER_SEED} histories`, count, 1)
  .option("--path <path>", "replay one history of that seed, as a failure prints it")
  .option("--jobs <count>", "processes that share the seeds", count, availableParallelism())
  .addOption(
    new Option("--without <layer>", "switch a layer off, to see the simulation fail")
      .choices(Object.keys(LAYERS))
      .implies({ histories: HISTORIES_PER_SEED }),
  )
  .parse()
  .opts();

const total = path === undefined ? histories : 1;
const batches = Array.from({ length: Math.ceil(total / HISTORIES_PER_SEED) }, (_, index) => ({
  seed: seed + index,
  of: of ?? ((seed + index) % 5 === 0 ? "extensions" : "runners"),
  numRuns: Math.min(HISTORIES_PER_SEED, total - index * HISTORIES_PER_SEED),
}));

if (cluster.isPrimary) supervise();
else await work(batches.filter((_, index) => index % jobs === cluster.worker.id - 1));

function supervise() {
  let kept = 0;
  const excuses = {};
  // Nearly all that a history allocates dies with it, and no core is free to collect in the background.
  cluster.setupPrimary({ execArgv: [...process.execArgv, "--max-semi-space-size=64", "--single-threaded-gc"] });
  for (const _ of batches.slice(0, jobs)) cluster.fork();
  cluster.on("message", (_worker, batch) => {
    kept += batch.numRuns;
    for (const [excuse, count] of Object.entries(batch.excuses)) excuses[excuse] = (excuses[excuse] ?? 0) + count;
    console.log(
      `seed ${batch.seed} of ${batch.of}: ${kept} of ${total} histories kept the promises; ${describe(batch.excuses)}`,
    );
  });
  process.once("exit", () => console.log(`in ${kept} histories, ${describe(excuses)}`));
  cluster.on("exit", (_worker, code) => {
    if (code !== 0) process.exitCode = 1;
  });
}

function describe(excuses) {
  const counts = Object.entries(excuses).map(([excuse, count]) => `${excuse} ${count}`);
  return `runners left by excuse: ${counts.join(", ")}`;
}

/** Goes on after a failure, so that one long run shows them all. */
async function work(share) {
  for (const batch of share) {
    const result = await simulate({ ...batch, without, ...(path && { path, endOnFailure: true }) });
    if (result.failed) {
      printFailure(result, batch);
      process.exitCode = 1;
    } else await new Promise((resolve) => process.send({ ...batch, excuses: result.excuses }, resolve));
  }
  cluster.worker.disconnect();
}

function printFailure({ counterexample, counterexamplePath, errorInstance }, { seed, of }) {
  const { life, death, ...setting } = counterexample[0];
  console.log([setting, ...life, "deleted", ...death].map((line) => JSON.stringify(line)).join("\n"));
  console.log(errorInstance.message);
  console.log(
    `replay: npm run simulate -- --of ${of} --seed ${seed} --path ${counterexamplePath}${without ? ` --without ${without}` : ""}`,
  );
}
