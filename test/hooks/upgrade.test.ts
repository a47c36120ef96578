import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { World } from "../fakes/world/world.ts";
import { ROOT } from "../helpers/processes.ts";
import { carryOn, RELEASE_SETTINGS } from "../helpers/release-states.ts";

const RELEASES = join(ROOT, "test/fixtures/releases");

function worldWithStored({ now, objects, jobs, gitlabs }) {
  const world = Object.assign(new World(RELEASE_SETTINGS), { now });
  world.store.restore(objects);
  Object.assign(world.kubernetes, { jobs, podsStarted: objects.filter(({ kind }) => kind === "Pod").length });
  for (const [index, gitlab] of [...world.gitlabs.values()].entries()) {
    gitlab.tokenLifetime = gitlabs[index].tokenLifetime;
    for (const runner of gitlabs[index].runners) Object.assign(gitlab.addRunner(), runner);
    // So that a token issued from now on differs from every recorded one.
    gitlab.issuedTokens.length += 100;
  }
  return world;
}

describe.for(readdirSync(RELEASES))("on what %s stored", (release) => {
  test.for(readdirSync(join(RELEASES, release)))(
    "%s keeps its ids and tokens, and GitLab gets the writes that the release would have made",
    async (file) => {
      const { stored, afterwards } = JSON.parse(readFileSync(join(RELEASES, release, file), "utf8"));
      expect(JSON.parse(JSON.stringify(await carryOn(worldWithStored(stored))))).toEqual(afterwards);
    },
  );
});
