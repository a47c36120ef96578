import { z } from "zod";
import { classObject } from "../api/class.ts";
import { parentObject } from "../api/parent.ts";
import type { Status } from "../api/status.ts";
import { type Child, objectGroups, observedObject } from "./objects.ts";

export const compositeRequest = z.object({ parent: parentObject, children: objectGroups, related: objectGroups });

export const classRequest = z.object({ parent: classObject, related: objectGroups });

export function decoratorRequest(kind: string): z.ZodType<DecoratorRequest> {
  return z.object({ object: observedObject.extend({ kind: z.literal(kind) }), related: objectGroups });
}

export const namespaceCustomizeRequest = z.object({ parent: observedObject.extend({ kind: z.literal("Namespace") }) });

export type CompositeRequest = z.output<typeof compositeRequest>;

export type ClassRequest = z.output<typeof classRequest>;

export interface DecoratorRequest {
  object: z.output<typeof observedObject>;
  related: z.output<typeof objectGroups>;
}

// Hook version v2 fails a sync on any key beyond those below.

export interface CompositeReply<ParentStatus = Status> {
  status: ParentStatus;
  /** An observed child that is missing here gets deleted. */
  children: Child[];
  resyncAfterSeconds?: number;
  finalized?: boolean;
}

export interface DecoratorReply {
  attachments: Child[];
  /** Merged into the object's. Null removes a key. */
  labels?: Record<string, string | null>;
  annotations?: Record<string, string | null>;
  /** Replaces the object's, which stays as it is if this is left out. */
  status?: object;
  resyncAfterSeconds?: number;
  finalized?: boolean;
}

/** A rule with neither names nor selector would match every object of its kind. */
export type RelatedRule = { apiVersion: string; resource: string; namespace?: string } & (
  | { names: string[] }
  | {
      labelSelector: { matchLabels?: Record<string, string>; matchExpressions?: { key: string; operator: "Exists" }[] };
    }
);

export interface CustomizeReply {
  relatedResources: RelatedRule[];
}

/** Rounded up, so that the resync comes after the moment that it is for. */
export function resyncAt(time: number, now: number): { resyncAfterSeconds?: number } {
  return Number.isFinite(time) ? { resyncAfterSeconds: Math.max(1, Math.ceil((time - now) / 1000)) } : {};
}
