import { expect, test } from "vitest";
import { renderFiles } from "../../lib/cli/render/render.ts";
import { scratchFile } from "../helpers/scratch.ts";

const URL_LINE = "gitlab_instance_url: http://127.0.0.1:1";
const variable = (name) => `$\{${name}}`;

async function render(lines, { name = "build", ...flags } = {}) {
  const head = `apiVersion: gitlab.k8s.alekc.dev/v1beta2\nkind: Runner\nmetadata:\n  name: ${name}\nspec:\n`;
  const spec = ["authentication: {token: {secret_key_ref: {name: a}}}", ...lines].map((line) => `  ${line}\n`);
  const file = scratchFile("a.yaml", head + spec.join(""));
  const result = await renderFiles([file], { namespace: "ci", toml: true, ...flags });
  return { ...result, findings: result.findings.map((line) => line.replace(file, "a.yaml")) };
}

test.each([
  ["spec.gitlab_instance_url", [`gitlab_instance_url: https://gitlab.${variable("DOMAIN")}`]],
  ["spec.gitlab_instance_url", [`gitlab_instance_url: ${variable("URL:=https://gitlab.example.com")}`]],
  ["spec.concurrent", [URL_LINE, `concurrent: ${variable("JOBS")}`]],
  ["spec.executor_config.cpu_limit", [URL_LINE, `executor_config: {image: a, cpu_limit: "${variable("CPU")}"}`]],
  ["metadata.name", [URL_LINE], { name: `build-${variable("CLUSTER")}` }],
])("a variable for Flux in %s is a placeholder with one warning", async (path, lines, flags) => {
  const { findings, output } = await render(lines, flags);
  expect(findings).toEqual([expect.stringMatching(`warning: .*${path}: holds a variable for Flux`)]);
  expect(output).toContain("[[runners]]");
  expect(output).not.toContain("gitlab.com");
});

test("a job's variable stays as it is written", async () => {
  const { findings, output } = await render([URL_LINE, `environment: ["A=${variable("CI_JOB_ID")}"]`]);
  expect(findings).toEqual([]);
  expect(output).toContain(`A=${variable("CI_JOB_ID")}`);
});

test("a variable hides no fault of another field", async () => {
  const { findings } = await render([`gitlab_instance_url: ${variable("URL")}`, "concurrent: many"]);
  expect(findings.filter((line) => line.includes("error"))).toEqual([expect.stringContaining("spec.concurrent")]);
});

test("of a repeated key the last counts, with a warning at its line", async () => {
  const { findings, output } = await render([URL_LINE, "concurrent: 2", "concurrent: 3"]);
  expect(findings).toEqual([expect.stringMatching(/^a.yaml:9: warning: .*spec.concurrent: is given twice/)]);
  expect(output).toContain("concurrent = 3");
});

test("a null user id names the field that was meant", async () => {
  const { findings } = await render([URL_LINE, "runner_pod_security_context: {runAsUser: null}"]);
  expect(findings).toEqual([expect.stringMatching(/runAsUser: is null.*set runner_arbitrary_uid: true/)]);
});

test("a no-break space that spoils the YAML is named", async () => {
  const { findings } = await render([URL_LINE, "concurrent:\u00a02", "limit: 1"]);
  expect(findings[0]).toMatch(/^a.yaml:8: error: not valid YAML: .*no-break space \(U\+00A0\)/);
});
