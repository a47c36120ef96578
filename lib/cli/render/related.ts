import { z } from "zod";
import type { ParentObject } from "../../api/owner.ts";
import { isTable, type Path, uniqueBy } from "../../json.ts";
import { type ObservedObject, readKey } from "../../protocol/objects.ts";
import { invalid, type Problem } from "../../status/finding.ts";
import { type Manifest, metadataOf } from "./manifests.ts";
import { isFilledInLater, PLACEHOLDER_CERTIFICATE, PLACEHOLDER_CREDENTIAL } from "./placeholders.ts";

const REFERENCE_FIELDS = new Map([
  ["secret_key_ref", { kind: "Secret", key: "token", placeholder: PLACEHOLDER_CREDENTIAL }],
  ["secretKeyRef", { kind: "Secret", key: "ca.crt", placeholder: PLACEHOLDER_CERTIFICATE }],
  ["configMapKeyRef", { kind: "ConfigMap", key: "ca.crt", placeholder: PLACEHOLDER_CERTIFICATE }],
]);

const keyRef = z.object({ name: z.string(), key: z.string().nullish() });

interface Reference {
  kind: string;
  name: string;
  key: string;
  placeholder: string;
  path: Path;
}

/** What Metacontroller would send along: the keys that the spec names, out of the manifests of its namespace. */
export function resolveReferences(
  { spec, metadata: { namespace } }: ParentObject,
  neighbours: Manifest[],
): { related: ObservedObject[]; problems: Problem[] } {
  const resolved = referencesIn(spec, ["spec"]).map((reference) => ({
    ...reference,
    ...lookUp(reference, neighbours),
  }));
  const related = uniqueBy(resolved, ({ kind, name }) => `${kind} ${name}`).map(({ kind, name }) => {
    const encode = (text: string): string => (kind === "Secret" ? Buffer.from(text).toString("base64") : text);
    const pairs = resolved.flatMap(({ key, text, ...other }) =>
      other.kind === kind && other.name === name && text !== undefined ? [[key, encode(text)]] : [],
    );
    return { apiVersion: "v1", kind, metadata: { name, namespace }, data: Object.fromEntries(pairs) };
  });
  return { related, problems: resolved.flatMap(({ path, fault }) => (fault ? [invalid(path, fault)] : [])) };
}

function referencesIn(value: unknown, path: Path): Reference[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => referencesIn(item, [...path, index]));
  if (!isTable(value)) return [];
  return Object.entries(value).flatMap(([field, item]) => {
    // The kubelet resolves these, not the service.
    if (field === "runner_env") return [];
    const usual = REFERENCE_FIELDS.get(field);
    const given = usual && keyRef.safeParse(item).data;
    if (!usual || !given) return referencesIn(item, [...path, field]);
    return [{ ...usual, name: given.name, key: given.key || usual.key, path }];
  });
}

/** No text means that the object is there without the key, which the hook's own code then reports. */
function lookUp(
  { kind, name, key, placeholder }: Reference,
  neighbours: Manifest[],
): { text?: string; fault?: string } {
  const fields = kind === "Secret" ? ["stringData", "data"] : ["data", "binaryData"];
  const [, encodedField] = fields;
  const values = neighbours
    .filter((one) => one.value.apiVersion === "v1" && one.value.kind === kind && metadataOf(one).name === name)
    .flatMap(({ value, locate }) =>
      fields.flatMap((field) =>
        Object.entries(isTable(value[field]) ? value[field] : {}).map(([at, item]) => ({ field, at, item, locate })),
      ),
    );
  if (values.length === 0) return { text: placeholder };
  const found = values.find(({ at }) => at === key);
  if (found === undefined) return {};

  const { field, item, locate } = found;
  const refuse = (rule: string): { text: string; fault: string } => ({
    text: placeholder,
    fault: `the key ${JSON.stringify(key)} of ${kind} ${JSON.stringify(name)} at ${locate([field, key])} ${rule}`,
  });
  const written = item ?? "";
  if (typeof written !== "string") return refuse("must be text; put it in quotes");
  if (isFilledInLater(written)) return { text: placeholder };
  if (field === encodedField && !z.base64().safeParse(written.replace(/[\r\n]/g, "")).success) {
    return refuse(`must be base64; plain text goes under ${fields[0]}`);
  }
  const text = readKey({ kind, metadata: { name }, [field]: { [key]: written } }, key) ?? "";
  return { text: isFilledInLater(text) ? placeholder : text };
}
