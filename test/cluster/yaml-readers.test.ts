import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readDocuments } from "../../lib/core/documents.ts";
import { run } from "../helpers/processes.ts";
import { scratchDirectory } from "../helpers/scratch.ts";

const HEAD = "apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: a}\n";

/** Each gives the `spec` of a file, or undefined if it refuses the file. */
const READERS = {
  async kubectl(input) {
    const { code, stdout } = await run("kubectl", "label --local -f - a=b -o json".split(" "), { input });
    return code === 0 ? JSON.parse(stdout).spec : undefined;
  },
  async helm(input) {
    const chart = scratchDirectory({ "Chart.yaml": "{ apiVersion: v2, name: a, version: 1.0.0 }" });
    mkdirSync(join(chart, "templates"));
    writeFileSync(join(chart, "templates/a.yaml"), "json: {{ .Values.spec | toJson | b64enc }}");
    const { code, stdout } = await run("helm", ["template", chart, "-f", "-"], { input });
    return code === 0 ? JSON.parse(Buffer.from(/json: (.*)/.exec(stdout)[1], "base64")) : undefined;
  },
};

const ours = (text) => readDocuments(text, "file")[0].value.spec;

const SCALARS =
  `e2 E2 e+2 n2d 1e3 1E3 1e+3 1.e3 .5e1 1e 1e999 . .. + +1 -1 1. .5 -.5 1.10 1.2.3 0 00 08 09.5 0644 0o17 0O17
  0x1F 0X1f 0xg 0b11 -0b11 0b2 1_000 _1 1_ 0_7 1:30 12:30:45 2026-01-02 2026-01-02T03:04:05Z y Y n N yes Yes YES yEs no on On off
  true True TRUE tRue ~ null Null NULL nUll nan inf NaN Infinity = << 512m 1Gi 10.0.0.1 1,000 1e3x 9007199254740991`.split(
    /\s+/,
  );
const numberLike = fc.stringMatching(/^[-+.]?[0-9eExXoObB_.]{1,5}$/).filter((text) => text !== "-");
const scalars = [...SCALARS, ...fc.sample(numberLike, { seed: 1, numRuns: 2000 })];

const SAME = {
  "plain values": `spec:\n${scalars.map((text) => `- - "${text}"\n  - ${text}\n`).join("")}`,
  "keys that are not text": "spec: {1: a, 0x10: b, yes: c, off: d, e2: e, 1.5: f, 2026-01-02: g}",
  "a repeated key": "spec: {a: {b: 1}, a: {c: 2}}",
  "merge keys": "spec: {x: &x {a: 1, b: 1}, z: &z {b: 2, c: 2}, m: {a: 0, <<: [*x, *z], c: 3}, q: {'<<': *x}}",
  tags: "spec: [!!str 1, !!int '2', !!float 3, !!binary aGk=, !!str yes, !custom text]",
  "block text": 'spec:\n  a: |\n    x\n\n  b: >-\n    x\n    y\n  c: |+\n    x\n\n  d: "\\x41\\u00e9\\_"\n',
  CRLF: "spec:\r\n  a: |\r\n    x\r\n    y\r\n  b: 'x\r\n    y'\r\n",
};

test.each(Object.keys(READERS).flatMap((name) => Object.keys(SAME).map((what) => [what, name])))(
  "%s: read as %s does",
  async (what, name) => {
    const text = HEAD + SAME[what];
    expect(ours(text)).toEqual(await READERS[name](text));
  },
);

test.each([".inf", "-.Inf", ".nan", "{<<: 1}", "*gone"])("%s is refused, as kubectl and Helm do", async (value) => {
  const text = `${HEAD}spec: [${value}]`;
  expect(await Promise.all(Object.values(READERS).map((read) => read(text)))).toEqual([undefined, undefined]);
  expect(() => ours(text)).toThrow(/^file:\d: not valid YAML/);
});

test("kustomize refuses a repeated key, as the warning of render says", async () => {
  const files = { "kustomization.yaml": "resources: [a.yaml]", "a.yaml": HEAD + SAME["a repeated key"] };
  const { stderr } = await run("kubectl", ["kustomize", scratchDirectory(files)]);
  expect(stderr).toContain('mapping key "a" already defined');
});
