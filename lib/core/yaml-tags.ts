// What a scalar means to kubectl and Helm, which share one parser, where that differs from the library's YAML 1.1.
import { type CollectionTag, Scalar, type ScalarTag, type Tags } from "yaml";
import { toJS } from "yaml/util";
import { isTable } from "./json.ts";

const PREFIX = "tag:yaml.org,2002:";
const SAME_IN_BOTH = ["map", "seq", "str", "null", "bool"].map((name) => PREFIX + name);

const MAY_BE_NUMBER = /^[-+.\d][\w.+-]*$/;
const INTEGER = /^([-+]?)(0x[\da-f]+|0b[01]+|0o?[0-7]+)$/i;
const DECIMAL = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;

/** Go's spellings of a number. Anything else, such as `e2`, `1:30` or a date, is text. */
function numberOrText(text: string, onError: (message: string) => void): number | string {
  if (NOT_FINITE.test(text)) onError("a number must be finite; put it in quotes if it is text");
  const digits = text.startsWith(".") ? text.replace(/(?<=\d)_(?=\d)/g, "") : text.replaceAll("_", "");
  const [, sign, magnitude] = INTEGER.exec(digits) ?? [];
  if (magnitude !== undefined) {
    const value = BigInt(magnitude.replace(/^0(?=\d)/, "0o"));
    const fits = sign === "" ? value < 2n ** 64n : value < 2n ** 63n;
    if (fits) return Number(sign === "-" ? -value : value);
  }
  return DECIMAL.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : text;
}

const numbers = ["int", "float"].map(
  (name): ScalarTag => ({ tag: PREFIX + name, default: true, test: MAY_BE_NUMBER, resolve: numberOrText }),
);

const binary: ScalarTag = { tag: `${PREFIX}binary`, resolve: (text) => Buffer.from(text, "base64").toString() };

/** Unlike in the YAML standard, `<<` overwrites the keys above it. */
const addMerged: NonNullable<Scalar["addToJSMap"]> = (context, map, value) => {
  for (const source of [toJS(value, null, context)].flat().reverse()) {
    if (!isTable(source)) throw new Error("<< needs a map or a list of maps");
    Object.defineProperties(map, Object.getOwnPropertyDescriptors(source));
  }
};

const merge: ScalarTag = {
  tag: `${PREFIX}merge`,
  default: "key",
  test: /^<<$/,
  resolve: (text) => Object.assign(new Scalar(text), { addToJSMap: addMerged }),
};

export function kubernetesTags(tags: Tags): Tags {
  const isSame = (tag: string | ScalarTag | CollectionTag): boolean =>
    typeof tag !== "string" && SAME_IN_BOTH.includes(tag.tag);
  return [...tags.filter(isSame), ...numbers, binary, merge];
}
