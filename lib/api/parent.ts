import { z } from "zod";
import { sha256 } from "../core/json.ts";
import { API_VERSION, KINDS, type Kind } from "./spec.ts";

export const DNS_LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
export const DNS_SUBDOMAIN = /^(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

export const timestamp = z.iso.datetime({ offset: true }).transform((text) => Date.parse(text));

/** A Runner or MultiRunner. The spec is validated later, so that its errors go to status and not an HTTP 400. */
export const parentObject = z.object({
  apiVersion: z.literal(API_VERSION).optional(),
  kind: z.enum(KINDS),
  metadata: z.object({
    name: z.string().regex(DNS_SUBDOMAIN, "must be a Kubernetes name: lower-case letters, digits, - and ."),
    namespace: z.string().regex(DNS_LABEL, "must be a namespace name").default("default"),
    uid: z
      .string()
      .regex(/^[\w.-]{1,63}$/, "must be a uid")
      .optional(),
    generation: z.int().default(1),
    creationTimestamp: timestamp.nullish(),
    deletionTimestamp: timestamp.nullish(),
    finalizers: z.array(z.string()).nullish(),
  }),
  spec: z.unknown().optional(),
  status: z.unknown().optional(),
});

export type ParentObject = z.output<typeof parentObject>;

/** Who the children and the runners belong to. Times are milliseconds since the epoch. */
export interface Parent {
  kind: Kind;
  name: string;
  namespace: string;
  uid: string;
  generation: number;
  createdAt: number | undefined;
  deletedAt: number | undefined;
  finalizers: string[];
}

export function readParent({ kind, metadata }: ParentObject): Parent {
  const { name, namespace, generation } = metadata;
  return {
    kind,
    name,
    namespace,
    generation,
    // A parent typed by hand has no uid, and repeating it must still mean the same object.
    uid: metadata.uid ?? `local-${sha256(`${kind}/${namespace}/${name}`).slice(0, 32)}`,
    createdAt: metadata.creationTimestamp ?? undefined,
    deletedAt: metadata.deletionTimestamp ?? undefined,
    finalizers: metadata.finalizers ?? [],
  };
}

/** The fields that name an object in the log. */
export type Identity = Pick<Parent, "namespace" | "name" | "uid"> & { kind: string };

export function identityOf({ kind, namespace, name, uid }: Identity): Identity {
  return { kind, namespace, name, uid };
}
