import fc from "fast-check";
import { expect, test } from "vitest";
import { readDocuments } from "../../lib/core/documents.ts";
import { writeYaml } from "../../lib/core/write-yaml.ts";

test.each(["1e3", "0o17", "1_000", "-_1", ".5e3", "y", "on", "<<", "~"])(
  "%s is quoted as a key and a value",
  (text) => {
    expect(writeYaml({ [text]: text })).toBe(`"${text}": "${text}"\n`);
  },
);

test("characters that kubectl refuses or folds are escaped", () => {
  expect(writeYaml({ a: "\u007f\u0085\u2028" })).toBe('a: "\\u007f\\u0085\\u2028"\n');
});

test("other text, numbers and booleans are written plainly", () => {
  expect(writeYaml({ a: "500m", b: 1000, c: true, d: "x\ny\n" })).toBe("a: 500m\nb: 1000\nc: true\nd: |\n  x\n  y\n");
});

test("any text is read back as it was", () => {
  const from = (characters) => fc.string({ unit: fc.constantFrom(...characters), minLength: 1, maxLength: 6 });
  fc.assert(
    fc.property(fc.oneof(from("017_.+-exob:"), from(" \n\t\r#:-'\"a|\u00a0\u2013")), (text) => {
      const value = { [text]: [text] };
      expect(readDocuments(writeYaml(value), "out")[0].value).toEqual(value);
    }),
    { seed: 3, numRuns: 1000, examples: [[" \t\n"]] },
  );
});
