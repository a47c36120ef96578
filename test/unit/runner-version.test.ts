import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { RUNNER_VERSION } from "../../lib/config/known-keys.ts";
import { DEFAULT_SETTINGS } from "../../lib/settings/settings.ts";
import { rendered } from "../helpers/offline.ts";
import { ROOT } from "../helpers/processes.ts";

test("the lists of keys and feature flags are for the default image's version", () => {
  expect(/v(\d+\.\d+)\.\d+$/.exec(DEFAULT_SETTINGS.defaultRunnerImage)[1]).toBe(RUNNER_VERSION);
});

test.for([
  ["commands.md", `the rules of gitlab-runner ${RUNNER_VERSION},`],
  ["status.md", `a key that gitlab-runner ${RUNNER_VERSION} does not read`],
  ["contributing.md", `what gitlab-runner ${RUNNER_VERSION}, the default image, reads`],
  ["configuration.md", `\`${DEFAULT_SETTINGS.defaultRunnerImage}\``],
])("docs/%s says: %s", ([page, words]) => {
  expect(readFileSync(join(ROOT, "docs", page), "utf8").replaceAll(/\s+/g, " ")).toContain(words);
});

test("a key that only the next gitlab-runner reads is passed on with a warning", () => {
  const { table, warnings } = rendered({ extra_config: 'kubernetes.suspend_pvc_size = "1Gi"' });
  expect(table.kubernetes.suspend_pvc_size).toBe("1Gi");
  expect(warnings).toEqual([expect.stringContaining(`gitlab-runner ${RUNNER_VERSION} does not read this key`)]);
});
