import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { renderFiles } from "../../lib/cli/render/render.ts";
import { AWKWARD_CONFIG } from "../fixtures/import/awkward-text.ts";
import { objectsIn } from "../helpers/cluster/scenario-objects.ts";
import { imported } from "../helpers/imported.ts";
import { ownAuth, parentWith, unbase64 } from "../helpers/manifests.ts";
import { ROOT, run } from "../helpers/processes.ts";
import { scratchFile } from "../helpers/scratch.ts";
import { blocksByHeading } from "./support/manual.ts";

const read = (file) => readFileSync(join(ROOT, file), "utf8");
const filesIn = (folder, pattern) =>
  readdirSync(join(ROOT, folder)).flatMap((name) => (pattern.test(name) ? join(folder, name) : []));
const together = (texts) => texts.join("\n---\n");
const onPage = (page) =>
  Object.entries(blocksByHeading(page, "yaml")).map(([heading, blocks]) => [`${page}, ${heading}`, together(blocks)]);

const MANIFESTS = [
  ...[...filesIn("metacontroller/examples", /\.yaml$/), "metacontroller/gardener/shoot.yaml"].map((file) => [
    file,
    read(file),
  ]),
  ["metacontroller/examples/teams", together(filesIn("metacontroller/examples/teams", /\.yaml$/).map(read))],
  ...filesIn("metacontroller/examples/payloads", /\.json$/).map((file) => [
    file,
    JSON.stringify(JSON.parse(read(file)).parent),
  ]),
  ...onPage("docs/recipes.md"),
  ...filesIn("test/fixtures/import", /\.(yaml|toml)$/).map((file) => [file, imported(read(file), {}, file).stdout]),
  ["the import of awkward text", imported(AWKWARD_CONFIG).stdout],
];

/** What `gitlab-runner lint` says against each config.toml that the manifests lead to; "" where it accepts it. */
async function objectionsTo(manifests) {
  const flags = { namespace: "default", allowedBuildNamespaces: ["*"], showTokens: true };
  const { output, findings, failed } = await renderFiles([scratchFile("manifests.yaml", manifests)], flags);
  expect(failed, findings.join("\n")).toBe(false);
  const lint = async ({ data }) => {
    const file = scratchFile("config.toml", unbase64(data["config.toml"]));
    const { code, stderr } = await run("gitlab-runner", ["lint", "--config", file]);
    return code === 0 ? "" : `exit status ${code}: ${stderr}`;
  };
  return Promise.all(
    objectsIn(output)
      .filter(({ kind }) => kind === "Secret")
      .map(lint),
  );
}

describe("gitlab-runner lint", () => {
  test.each(MANIFESTS)("accepts %s", async (_place, manifests) => {
    expect(new Set(await objectionsTo(manifests))).toEqual(new Set([""]));
  });

  test("refuses a key that gitlab-runner does not read", async () => {
    const runner = parentWith({ authentication: ownAuth(), extra_config: "no_such_key = 1" });
    expect(await objectionsTo(JSON.stringify(runner))).toEqual([expect.stringContaining("runners.no_such_key")]);
  });
});
