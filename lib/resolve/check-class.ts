import { classSpec } from "../api/class.ts";
import { parsePart, withoutNulls } from "../api/runner-set.ts";
import { findUnknownFields } from "../api/unknown-fields.ts";
import { describeFinding, type Findings } from "../core/finding.ts";
import { pick, uniqueBy } from "../core/json.ts";
import { reportInto } from "../core/report.ts";
import type { Settings } from "../settings/settings.ts";
import { isField } from "./allowed-fields.ts";
import { type ClassInput, type RunnerClass, readClass } from "./class.ts";
import { jobNamespacesOf } from "./references.ts";
import { sharedGrants } from "./shared-grants.ts";
import { resolveSpec } from "./spec.ts";

export interface CheckedClass extends Findings {
  runnerClass: RunnerClass | undefined;
}

/** All that can be said of a class without GitLab. The findings' paths are in the class. */
export function checkClass(input: ClassInput, settings: Settings): CheckedClass {
  const { runnerClass, problems: unreadable } = readClass(input, settings);
  const own = <One extends Findings["problems" | "warnings"][number]>(findings: One[]): One[] =>
    uniqueBy(
      findings.map((one) => ({ ...one, inClass: undefined })),
      describeFinding,
    );
  if (runnerClass === undefined) return { runnerClass, problems: own(unreadable), warnings: [] };

  const spec = withoutNulls(input.spec);
  const invalid = parsePart(classSpec, spec, ["spec"]).problems;
  const sample = resolveSample(input, runnerClass, settings);
  const { allowed_fields = [], tenants = [] } = runnerClass.terms;
  const warnings = [...findUnknownFields(classSpec, spec, ["spec"]), ...sample.warnings];
  const report = reportInto({ problems: [], warnings }, ["spec"]);
  for (const [index, name] of allowed_fields.entries()) {
    if (!isField(name))
      report.ignored(["allowed_fields", index], "names no field of a Runner's spec, such as executor_config.image");
  }
  if (tenants.length === 0)
    report.ignored(
      ["tenants"],
      'is empty, so nobody may use the class; for everyone, add an item with namespaces: ["*"]',
    );
  for (const [index, { groups = [], projects = [] }] of tenants.entries()) {
    if ([...groups, ...projects].some((one) => typeof one === "string" && /^\d+$/.test(one)))
      report.ignored(
        ["tenants", index],
        "has a number in quotes, which is a path and matches no id; remove the quotes",
      );
  }
  warnings.push(...sharedGrants(tenants));
  const problems = [...invalid, ...sample.problems, ...runnerClass.credentialProblems];
  return { runnerClass, problems: own(problems), warnings: own(warnings) };
}

/** Defaults are checked as a Runner that adds nothing to them would be. */
function resolveSample(input: ClassInput, { name, url, defaults }: RunnerClass, settings: Settings): Findings {
  const authentication = { access_token: { value: "sample" }, create_options: { runner_type: "instance_type" } };
  const metadata = { name: "sample", namespace: "sample", generation: 1 };
  const namesOwn = /\{namespace\}/.test(jobNamespacesOf(defaults).join());
  const opened = namesOwn ? [{ name: "*" }] : settings.buildNamespaces;
  return resolveSpec({
    object: { kind: "Runner", metadata, spec: { class_name: name, authentication } },
    referenced: [],
    classInput: { ...input, spec: { ...pick(input.spec, () => true), tenants: [{ namespaces: ["*"] }] } },
    // What depends on the tenant is left for its own sync to check.
    settings: {
      ...settings,
      allowedGitLabUrls: url === undefined ? undefined : settings.allowedGitLabUrls,
      buildNamespaces: opened.map((one) => ({ ...one, from: ["*"] })),
    },
  });
}
