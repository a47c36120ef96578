import { afterAll, beforeAll, expect, test } from "vitest";
import { readDocuments } from "../../lib/core/documents.ts";
import { AWKWARD_CONFIG, AWKWARD_MAP } from "../fixtures/import/awkward-text.ts";
import { startControlPlane } from "../helpers/cluster/control-plane.ts";
import { applyCrds } from "../helpers/cluster/install.ts";
import { runCli } from "../helpers/processes.ts";

const cluster = await startControlPlane();

beforeAll(() => applyCrds(cluster, "metacontroller/crds"));
afterAll(() => cluster.stop());

async function importAndApply(file, name, input) {
  const { stdout, stderr, code } = await runCli(["import", file, "--name", name, "-n", "default"], { input });
  expect(code, stderr).toBe(0);
  await cluster.kubectl(["apply", "--validate=strict", "-f", "-"], stdout);
  const printed = readDocuments(stdout, "stdout").at(-1).value;
  return { printed, stored: await cluster.api.get(printed.kind, "default", name) };
}

test.each(["values.yaml", "helmrelease.yaml", "application.yaml", "config.toml"])(
  "the API server stores all that is printed for %s",
  async (file) => {
    const { printed, stored } = await importAndApply(`test/fixtures/import/${file}`, file);
    expect(stored.spec).toMatchObject(printed.spec);
  },
);

test("kubectl reads text as the same text", async () => {
  const { stored } = await importAndApply("-", "text", AWKWARD_CONFIG);
  expect(stored.spec.executor_config.volumes.csi[0].volume_attributes).toEqual(AWKWARD_MAP);
  const secret = await cluster.api.get("Secret", "default", "text-credentials");
  expect(Buffer.from(secret.data.token, "base64").toString()).toBe("0644");
});
