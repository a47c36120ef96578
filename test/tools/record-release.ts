// Records what a release stores, and what it goes on to do from there, for test/hooks/upgrade.test.ts.
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { program } from "commander";
import { ROOT } from "../helpers/processes.ts";
import { carryOn, RELEASE_SETTINGS, RELEASE_STATES } from "../helpers/release-states.ts";

const [release, worldFile] = program
  .name("npm run record:release --")
  .argument("<release>", "its tag or commit")
  .argument("<world>", "world.ts in a checkout of that release, with its dependencies installed")
  .parse().args;

const { World } = await import(resolve(worldFile));
const directory = join(ROOT, "test/fixtures/releases", release);
mkdirSync(directory, { recursive: true });

for (const [name, reach] of Object.entries(RELEASE_STATES)) {
  const world = new World(RELEASE_SETTINGS);
  await reach(world);
  const stored = structuredClone({
    now: world.now,
    objects: world.store.list(),
    jobs: world.kubernetes.jobs,
    gitlabs: [...world.gitlabs.values()].map(({ runners, tokenLifetime }) => ({
      runners: [...runners.values()].map(({ managers: _managers, ...runner }) => runner),
      tokenLifetime,
    })),
  });
  const afterwards = await carryOn(world);
  writeFileSync(join(directory, `${name}.json`), `${JSON.stringify({ stored, afterwards }, undefined, 1)}\n`);
}
