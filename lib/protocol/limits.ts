import { goJson } from "../core/json.ts";
import type { Child } from "./objects.ts";

export const MAX_REQUEST_BYTES = 16 * 1024 * 1024;
export const MAX_NESTING = 64;

/** Kubernetes' cap on an object's annotations, where Metacontroller keeps a whole copy of each child. */
export const MAX_CHILD_BYTES = 256 * 1024;
export const LAST_APPLIED = "metacontroller.k8s.io/last-applied-configuration";

export function isNestedDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (levels === 0) return true;
  // This visits every value of every request, and `Object.values` would copy each object first.
  for (const key in value) if (isNestedDeeperThan(levels - 1, Reflect.get(value, key))) return true;
  return false;
}

/** How much of `MAX_CHILD_BYTES` a child takes up. */
export function annotationBytes(child: Child): number {
  return LAST_APPLIED.length + Buffer.byteLength(goJson(child) + JSON.stringify(child.metadata.annotations ?? {}));
}
