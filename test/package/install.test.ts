import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../helpers/processes.ts";
import { copySources, expectWorkingProgram, scratchFolders, succeed } from "./scratch.ts";

const folder = scratchFolders();

async function tarball() {
  const sources = await copySources(folder("packed"));
  symlinkSync(join(ROOT, "node_modules"), join(sources, "node_modules"));
  const printed = await succeed(sources, ["npm", "pack", "--silent"]);
  return join(sources, printed.trim().split("\n").at(-1));
}

async function gitUrl() {
  const sources = await copySources(folder("repository"));
  const git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Test"]]) await succeed(sources, [...git, ...args]);
  return `git+file://${sources}`;
}

test.each([
  ["npm pack", tarball],
  ["a git URL", gitUrl],
])("installed from %s, the program serves and renders and the manifests come along", async (name, source) => {
  const project = folder(`from ${name}`);
  await succeed(project, ["npm", "install", "--prefer-offline", "--prefix", project, await source()]);
  await expectWorkingProgram(project, [join(project, "node_modules/.bin/gitlab-runner-hooks")]);

  const installed = (path) => existsSync(join(project, "node_modules/gitlab-runner-hooks", path));
  const shipped = ["LICENSE", "metacontroller/kustomization.yaml", "metacontroller/schemas/runner.json"];
  expect([...shipped, "test", "lib"].filter(installed)).toEqual(shipped);
});
