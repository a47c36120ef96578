import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { buildCrd } from "../../lib/api/publish/crd.ts";
import { generatedFiles } from "../../lib/api/publish/files.ts";
import { PUBLISHED_KINDS } from "../../lib/api/publish/json-schema.ts";
import { valuesSchemaFile } from "../../lib/chart/values.ts";
import { FAILURE_REASONS, WARNING_REASONS } from "../../lib/core/reasons.ts";
import { fromSecret, managedAuth, ownAuth } from "../helpers/manifests.ts";
import { rendered } from "../helpers/offline.ts";

const generated = [...generatedFiles(), ...valuesSchemaFile()];

test.for(generated)("%s is up to date; if not, run npm run generate", ([path, content]) => {
  expect(readFileSync(path, "utf8") === content).toBe(true);
});

test.for(PUBLISHED_KINDS)("every field of a %s has a description", (kind) => {
  const undescribed = (schema, path) =>
    Object.entries((schema.items ?? schema).properties ?? {}).flatMap(([key, field]) => [
      ...(field.description ? [] : [`${path}.${key}`]),
      ...undescribed(field, `${path}.${key}`),
    ]);
  expect(undescribed(buildCrd(kind).spec.versions[0].schema.openAPIV3Schema, "")).toEqual([
    ".apiVersion",
    ".kind",
    ".metadata",
  ]);
});

test("docs/status.md has a row for exactly the reasons that exist", () => {
  const rows = readFileSync("docs/status.md", "utf8").matchAll(/^\| `([A-Z]\w+)` \|/gm);
  expect([...rows].map(([, reason]) => reason).sort()).toEqual(
    ["Reconciled", ...Object.keys(FAILURE_REASONS), ...WARNING_REASONS].sort(),
  );
});

describe("the hook applies the CRDs' rules to a parent that never met the API server", () => {
  test.for([
    [{ authentication: {} }, "spec.authentication: give either token, or access_token with create_options"],
    [{ authentication: { ...ownAuth(), ...managedAuth() } }, "spec.authentication: give either token"],
    [{ authentication: { ...ownAuth(), access_token: { value: "a" } } }, "access_token and create_options go together"],
    [
      { authentication: { token: { value: "a", ...fromSecret("a") } } },
      "token: give exactly one of value and secret_key_ref",
    ],
    [
      { authentication: managedAuth({ runner_type: "group_type" }) },
      "create_options: runner_type group_type needs group_id",
    ],
    [{ caCertificate: { value: "a", secretKeyRef: { name: "a" } } }, "spec.caCertificate: give at most one"],
    [
      { executor_config: { pod_security_context: { seccomp_profile: { type: "Localhost" } } } },
      "needs localhost_profile",
    ],
    [{ executor_config: { namespace_per_job: true } }, "it needs rights over every namespace"],
    [{ executor_config: { namespace_overwrite_allowed: ".*" } }, "a namespace known in advance"],
    [{ executor_config: { cpu_limit: 1 } }, "cpu_limit: must be text; put it in quotes"],
    [{ cache: { type: "gcs" } }, "needs the gcs section"],
    [
      { entries: ["a", "a"].map((name) => ({ name, authentication: ownAuth() })) },
      "entries[1].name: entry names must be unique",
    ],
  ])("%j", ([spec, message]) => {
    const { problems, children } = rendered(spec);
    expect({ problem: problems[0], children }).toEqual({ problem: expect.stringContaining(message), children: [] });
  });
});

test("a key with nothing after it counts as left out, and an unknown one is named with the nearest", () => {
  const { problems, warnings, table } = rendered({ limit: null, executor_config: { image: null, nodeSelector: {} } });
  expect({ problems, limit: table.limit }).toEqual({ problems: [], limit: undefined });
  expect(warnings).toEqual([
    "UnknownField spec.executor_config.nodeSelector: unknown field; did you mean node_selector?",
  ]);
});
