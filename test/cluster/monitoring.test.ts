import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { ROOT, run } from "../support/processes.ts";

async function objectsFrom(program, args) {
  const { code, stdout, stderr } = await run(program, args);
  expect(code, stderr).toBe(0);
  return parseAllDocuments(stdout).map((document) => document.toJS());
}

const kustomize = (directory) => objectsFrom("kubectl", ["kustomize", directory]);

test("the monitoring component builds alone, and adds the same objects to an overlay", async () => {
  const overlay = mkdtempSync(join(tmpdir(), "overlay-"));
  onTestFinished(() => rmSync(overlay, { recursive: true }));
  cpSync(join(ROOT, "metacontroller"), join(overlay, "base"), { recursive: true });
  writeFileSync(join(overlay, "kustomization.yaml"), "resources: [base]\ncomponents: [base/monitoring]\n");

  const alone = await kustomize("metacontroller/monitoring");
  expect(alone.map(({ kind }) => kind).sort()).toEqual(["ConfigMap", "PodMonitor", "PodMonitor", "PrometheusRule"]);
  expect(new Set(await kustomize(overlay))).toEqual(new Set([...(await kustomize("metacontroller")), ...alone]));

  const { metadata, data } = alone.find(({ kind }) => kind === "ConfigMap");
  expect(metadata.labels).toEqual({ grafana_dashboard: "1" });
  expect(JSON.parse(data["gitlab-runner-hooks.json"]).uid).toBe("gitlab-runner-hooks");
});

test("a release's install.yaml is the kustomization with only the image pinned", async () => {
  const image = `registry.example.com/team/hooks:v1.2.3@sha256:${"ab".repeat(32)}`;
  const expected = await kustomize("metacontroller");
  expected.find(({ kind }) => kind === "Deployment").spec.template.spec.containers[0].image = image;
  expect(await objectsFrom(join(ROOT, ".ci/install-yaml"), [image])).toEqual(expected);
});
