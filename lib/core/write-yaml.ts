import { Document, Scalar, type Tags, visit } from "yaml";
import { oddCharacterIn } from "./odd-characters.ts";

// kubectl takes more for a number than YAML 1.1 does, such as 0o7 and 1e3.
const NEEDS_QUOTES = /^[-+]?[._]*\d[\d._a-fox+-]*$|^[-+]_[\d._a-fox+-]*$|^(<<|=)$/i;
// kubectl refuses most of these or takes them for line breaks, and a reader cannot see any of them.
const NEEDS_ESCAPE = /[\u007f-\u00a0\u2028\u2029\ufeff\ufffe\uffff]/g;

/** One YAML document, in which all text is the same text to kubectl and Helm. */
export function writeYaml(value: unknown): string {
  const document = new Document(value, { version: "1.1", aliasDuplicateObjects: false, customTags: withoutMerge });
  visit(document, {
    Scalar(key, node) {
      if (typeof node.value !== "string") return;
      const startsBlank = /^[\t\n]|^[ \t]+\n/.test(node.value);
      // Our reader takes a bare key with such a character at either end for a pasting mistake.
      const looksPasted = key === "key" && oddCharacterIn(node.value);
      if (NEEDS_QUOTES.test(node.value) || node.value.match(NEEDS_ESCAPE) || startsBlank || looksPasted)
        node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document
    .toString({ lineWidth: 0, blockQuote: "literal", doubleQuotedAsJSON: true, directives: false })
    .replace(NEEDS_ESCAPE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** With this tag, the text `<<` is written bare. */
function withoutMerge(tags: Tags): Tags {
  return tags.filter((tag) => typeof tag === "string" || !tag.tag.endsWith(":merge"));
}
