import { expect, test } from "vitest";
import { readManifests } from "../helpers/cluster/scenario-objects.ts";
import { kustomizeOverlay } from "../helpers/kustomize.ts";

const CHART_FLAGS = /^--(discovery-interval|cache-flush-interval|health-probe-bind-address)=/;

test("the tuning component adds the flags that the Helm values hold and the benchmark runs with", async () => {
  const spec = { template: { spec: { containers: [{ name: "metacontroller", args: ["--earlier"] }] } } };
  const installed = { apiVersion: "apps/v1", kind: "StatefulSet", metadata: { name: "metacontroller" }, spec };
  const [tuned] = await kustomizeOverlay({
    "installed.json": JSON.stringify(installed),
    "kustomization.yaml": "resources: [installed.json]\ncomponents: [shipped/tuning]\n",
  });
  const [earlier, ...added] = tuned.spec.template.spec.containers[0].args;
  const [{ commandArgs }] = readManifests("tuning/helm-values.yaml");
  expect({ earlier, added: added.toSorted() }).toEqual({
    earlier: "--earlier",
    added: commandArgs.filter((flag) => !CHART_FLAGS.test(flag)).toSorted(),
  });
});
