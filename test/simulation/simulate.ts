import fc from "fast-check";
import { EXCUSES } from "./excuses.ts";
import { ExtensionRun } from "./extension-run.ts";
import { extensionHistory, history } from "./history.ts";
import { Run } from "./run.ts";

export const SUBJECTS = { runners: [history, Run], extensions: [extensionHistory, ExtensionRun] };

/**
 * Runs seeded histories, and counts the runners that they leave by excuse. `without` switches a layer or a check
 * off. With `only`, other failures do not count.
 */
export async function simulate({ of = "runners", without = undefined, only = "", ...parameters }) {
  const [histories, Player] = SUBJECTS[of];
  const excuses = Object.fromEntries(EXCUSES.map((excuse) => [excuse, 0]));
  const play = async (story) => {
    try {
      for (const excuse of await new Player(story, without).play()) excuses[excuse] += 1;
    } catch (error) {
      if (error.message.includes(only)) throw error;
    }
  };
  return { ...(await fc.check(fc.asyncProperty(histories, play), parameters)), excuses };
}
