import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { convert } from "../../lib/cli/import/convert.ts";
import { readDocuments } from "../../lib/core/documents.ts";
import { times } from "../helpers/large-specs.ts";
import { ownAuth, parentWith } from "../helpers/manifests.ts";
import { PROGRAM, run, runCli } from "../helpers/processes.ts";

const lines = (count, make) => times(count, make).join("\n");
const RUNNER =
  '[[runners]]\nname = "a"\nurl = "http://127.0.0.1:1"\ntoken = "glrt-standin-a"\nexecutor = "kubernetes"\n';

test.each([
  ["its aliases go beyond", `k0: &k0 []\n${lines(40, (at) => `k${at + 1}: &k${at + 1} [*k${at}, *k${at}]`)}`],
  ["its aliases go beyond", `a: &a ${"x".repeat(100_000)}\nb: [${times(100, () => "*a")}]`],
  ["5000 anchors and aliases", `a: &a x\nb: [${times(5000, () => "*a")}]`],
  ["nested deeper than 128 levels", `${"- ".repeat(10_000)}a\nb`],
  ["file:1: not valid YAML: an anchor contains itself", "a: &a [*a]"],
  ["file:1: not valid YAML: a key must not be a list or a map", `${"{".repeat(60)}"a": 1${"}: 1".repeat(59)}}`],
])("YAML is refused with: %s", (cause, text) => {
  expect(() => readDocuments(text, "file")).toThrow(cause);
});

test.each([
  ["nested deeper than 64 levels", `${RUNNER}${"a.".repeat(2000)}a = 1`],
  ["20000 keys and list items", RUNNER + lines(20_000, (index) => `k${index} = 1`)],
  ["100 settings of one runner", `${RUNNER}environment = [${times(101, () => '"a"')}]`],
  ["200 sets of values", "concurrent: 1\n---\n".repeat(201)],
  ["500 actions", `runners:\n  config: "${"{{".repeat(501)}"`],
])("import refuses with: %s", (cause, text) => {
  expect(() => convert(text, "file", {})).toThrow(cause);
});

test("import stops reading at 2 MiB", async () => {
  const { code, stderr } = await runCli(["import", "-"], { input: "#".repeat(3 * 1024 * 1024) });
  expect({ code, stderr }).toEqual({ code: 1, stderr: "-: goes beyond the limit of 2 MiB; split it\n" });
});

describe.each([
  ["render -", JSON.stringify(parentWith({ gitlab_instance_url: "http://127.0.0.1:1", authentication: ownAuth() }))],
  ["import - -n ci", RUNNER],
  ["--help", ""],
])("%s", (args, input) => {
  const into = async (target) => {
    const command = `"$0" "$@" ${args} ${target}`;
    const result = await run("bash", ["-o", "pipefail", "-c", command, process.execPath, ...PROGRAM], { input });
    return { ...result, stderr: result.stderr.replace(/^hint: .*take_over.*\n/m, "") };
  };

  test.skipIf(!existsSync("/dev/full"))("fails when its output cannot be written", async () => {
    const { code, stderr } = await into("> /dev/full");
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(/^error: .*ENOSPC.*\n$/) });
  });

  test("ends quietly on a closed pipe", async () => {
    expect(await into("| true")).toEqual({ code: 0, stdout: "", stderr: "" });
  });
});
