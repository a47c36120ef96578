import { z } from "zod";
import type { ChildMetadata } from "../api/names.ts";
import { timestamp } from "../api/parent.ts";
import { isTable, type Table } from "../core/json.ts";

// Checked in place. `z.record` would copy the maps of every object of every request.
const textMap = z
  .custom<Record<string, string>>(
    (value) => isTable(value) && Object.values(value).every((item) => typeof item === "string"),
    "must be a map of strings",
  )
  .nullish();

const metadata = z.object({
  name: z.string(),
  namespace: z.string().optional(),
  uid: z.string().optional(),
  resourceVersion: z.string().optional(),
  generation: z.int().optional(),
  deletionTimestamp: timestamp.nullish(),
  labels: textMap,
  annotations: textMap,
  // Large, and read only when a child differs from what we applied.
  managedFields: z.unknown().optional(),
  ownerReferences: z.array(z.object({ uid: z.string(), controller: z.boolean().nullish() })).nullish(),
});

/** Any Kubernetes object that Metacontroller shows us. What is not named here is carried along unread. */
export const observedObject = z.looseObject({
  apiVersion: z.string().optional(),
  kind: z.string().optional(),
  metadata,
  data: textMap,
  stringData: textMap,
  binaryData: textMap,
});

export type ObservedObject = z.output<typeof observedObject>;

/** Hook versions v1 and v2 differ in the inner keys only, so objects are found by their own metadata. */
export const objectGroups = z
  .record(z.string(), z.record(z.string(), observedObject).nullable())
  .nullish()
  .transform((groups): ObservedObject[] =>
    Object.entries(groups ?? {}).flatMap(([kindAndVersion, objects]) =>
      Object.values(objects ?? {}).map((object) => ({ kind: kindAndVersion.split(".")[0], ...object })),
    ),
  );

/** An object that we want to exist. */
export interface Child extends Table {
  apiVersion: string;
  kind: string;
  metadata: ChildMetadata;
}

export function findObject(objects: ObservedObject[], kind: string, name: string): ObservedObject | undefined {
  return objects.find((object) => object.kind === kind && object.metadata.name === name);
}

/** An object typed by hand may name no namespace. */
export function inNamespace(objects: ObservedObject[], namespace: string): ObservedObject[] {
  return objects.filter(({ metadata }) => (metadata.namespace ?? namespace) === namespace);
}

export function controllerUid(object: ObservedObject): string | undefined {
  return object.metadata.ownerReferences?.find((reference) => reference.controller)?.uid;
}

export function isBeingDeleted(object: ObservedObject | undefined): boolean {
  return typeof object?.metadata.deletionTimestamp === "number";
}

/** The text under one key of a Secret or ConfigMap. */
export function readKey(object: ObservedObject | undefined, key: string): string | undefined {
  const [plain, encoded] =
    object?.kind === "Secret" ? [object.stringData, object.data] : [object?.data, object?.binaryData];
  if (plain && Object.hasOwn(plain, key)) return plain[key];
  return encoded && Object.hasOwn(encoded, key) ? Buffer.from(encoded[key] ?? "", "base64").toString() : undefined;
}
