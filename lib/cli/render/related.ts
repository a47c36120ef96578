import { z } from "zod";
import { classLabel } from "../../api/class.ts";
import { invalid, type Problem } from "../../core/finding.ts";
import { groupBy, isTable, type Path, uniqueBy } from "../../core/json.ts";
import { type ObservedObject, readKey } from "../../protocol/objects.ts";
import { type Manifest, metadataOf } from "./manifests.ts";
import {
  isFilledInLater,
  PLACEHOLDER_CERTIFICATE,
  PLACEHOLDER_CLASS_TOKEN,
  PLACEHOLDER_CREDENTIAL,
} from "./placeholders.ts";

const REFERENCE_FIELDS = new Map([
  ["secret_key_ref", { kind: "Secret", key: "token", placeholder: PLACEHOLDER_CREDENTIAL }],
  ["secretKeyRef", { kind: "Secret", key: "ca.crt", placeholder: PLACEHOLDER_CERTIFICATE }],
  ["configMapKeyRef", { kind: "ConfigMap", key: "ca.crt", placeholder: PLACEHOLDER_CERTIFICATE }],
]);

const keyRef = z.object({ name: z.string(), key: z.string().nullish() });

/** The manifests of that name in an object's namespace. */
export type FindByName = (name: string) => Manifest[];

export interface Reference {
  kind: string;
  name: string;
  key: string;
  placeholder: string;
  path: Path;
}

interface Resolution {
  related: ObservedObject[];
  problems: Problem[];
}

/** What Metacontroller would send along: the keys that the spec names, out of the manifests of its namespace. */
export function resolveReferences(spec: unknown, namespace: string, findByName: FindByName): Resolution {
  return resolveAll(referencesIn(spec, ["spec"]), namespace, findByName);
}

/** The same for a RunnerClass. An object that the input holds without the class's label is not sent. */
export function resolveClassReferences(
  { name: className, spec }: { name: string; spec: unknown },
  namespace: string,
  findByName: FindByName,
): Resolution {
  const label = classLabel(className);
  const hasLabel = (manifest: Manifest): boolean => belongsToClass(manifest, className);
  const references = referencesIn(spec, ["spec"])
    .filter(({ kind, name }) => {
      const written = ofKind(kind, findByName(name));
      return written.length === 0 || written.some(hasLabel);
    })
    .map((one) => (one.path[1] === "access_token" ? { ...one, placeholder: PLACEHOLDER_CLASS_TOKEN } : one));
  const { related, problems } = resolveAll(references, namespace, (name) => findByName(name).filter(hasLabel));
  return {
    related: related.map((one) => ({ ...one, metadata: { ...one.metadata, labels: { [label]: "" } } })),
    problems,
  };
}

export function belongsToClass(manifest: Manifest, className: string): boolean {
  const { labels } = metadataOf(manifest);
  return isTable(labels) && Object.hasOwn(labels, classLabel(className));
}

/** A Runner in the class namespace may name the same object as its class does, and a request has each only once. */
export function joinRelated(own: ObservedObject[], ofClass: ObservedObject[]): ObservedObject[] {
  const groups = groupBy(
    [...ofClass, ...own],
    ({ kind, metadata }) => `${kind} ${metadata.namespace}/${metadata.name}`,
  );
  return [...groups.values()].map(([first, same]) =>
    same ? { ...first, data: { ...same.data, ...first.data } } : first,
  );
}

function resolveAll(all: Reference[], namespace: string, findByName: FindByName): Resolution {
  const related: ObservedObject[] = [];
  const problems: Problem[] = [];
  for (const references of groupBy(all, ({ kind, name }) => `${kind} ${name}`).values()) {
    const [{ kind, name }] = references;
    const values = valuesOf(kind, findByName(name));
    const found = new Map(uniqueBy(references, ({ key }) => key).map((one) => [one.key, lookUp(one, values)]));
    const encode = (text: string): string => (kind === "Secret" ? Buffer.from(text).toString("base64") : text);
    const pairs = [...found].flatMap(([key, { text }]) => (text === undefined ? [] : [[key, encode(text)]]));
    related.push({ apiVersion: "v1", kind, metadata: { name, namespace }, data: Object.fromEntries(pairs) });
    for (const { key, path } of references) {
      const fault = found.get(key)?.fault;
      if (fault) problems.push(invalid(path, fault));
    }
  }
  return { related, problems };
}

/** Each key that a spec names, with the path of the credential or CA that names it. */
export function referencesIn(value: unknown, path: Path): Reference[] {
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

interface WrittenValue {
  field: string;
  key: string;
  item: unknown;
  locate: Manifest["locate"];
}

/** The field for plain text, then the one for base64. */
function fieldsOf(kind: string): string[] {
  return kind === "Secret" ? ["stringData", "data"] : ["data", "binaryData"];
}

function ofKind(kind: string, manifests: Manifest[]): Manifest[] {
  return manifests.filter(({ value }) => value.apiVersion === "v1" && value.kind === kind);
}

export function valuesOf(kind: string, sameName: Manifest[]): Map<string, WrittenValue[]> {
  const values = ofKind(kind, sameName).flatMap(({ value, locate }) =>
    fieldsOf(kind).flatMap((field) =>
      Object.entries(isTable(value[field]) ? value[field] : {}).map(([key, item]) => ({ field, key, item, locate })),
    ),
  );
  return groupBy(values, ({ key }) => key);
}

/** No text means that the object is there without the key, which the hook's own code then reports. */
export function lookUp(
  { kind, name, key, placeholder }: Reference,
  values: Map<string, WrittenValue[]>,
): { text?: string; fault?: string } {
  const fields = fieldsOf(kind);
  const [, encodedField] = fields;
  if (values.size === 0) return { text: placeholder };
  const [found] = values.get(key) ?? [];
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
