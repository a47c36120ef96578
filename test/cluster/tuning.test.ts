import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { readManifests } from "../support/cluster/scenario-objects.ts";
import { ROOT, run } from "../support/processes.ts";

const CHART_FLAGS = /^--(discovery-interval|cache-flush-interval|health-probe-bind-address)=/;

test("the tuning component adds the flags that the Helm values hold and the benchmark runs with", async () => {
  const overlay = mkdtempSync(join(tmpdir(), "overlay-"));
  onTestFinished(() => rmSync(overlay, { recursive: true }));
  cpSync(join(ROOT, "metacontroller/tuning"), join(overlay, "tuning"), { recursive: true });
  const spec = { template: { spec: { containers: [{ name: "metacontroller", args: ["--earlier"] }] } } };
  const installed = { apiVersion: "apps/v1", kind: "StatefulSet", metadata: { name: "metacontroller" }, spec };
  writeFileSync(join(overlay, "installed.json"), JSON.stringify(installed));
  writeFileSync(join(overlay, "kustomization.yaml"), "resources: [installed.json]\ncomponents: [tuning]\n");

  const { stdout, stderr, code } = await run("kubectl", ["kustomize", overlay]);
  expect(code, stderr).toBe(0);
  const [earlier, ...added] = parse(stdout).spec.template.spec.containers[0].args;
  const [{ commandArgs }] = readManifests("tuning/helm-values.yaml");
  expect([earlier, added.toSorted()]).toEqual([
    "--earlier",
    commandArgs.filter((flag) => !CHART_FLAGS.test(flag)).toSorted(),
  ]);
});
