import { z } from "zod";
import { GROUP } from "../api/spec.ts";
import type { Child, ObservedObject } from "../protocol/objects.ts";

/**
 * A pod keeps the grace period that it was made with, and may still be draining after an edit has shortened it.
 * The ConfigMap holds the longest one so far, since it stays when deletion has dropped the Deployment.
 */
const LONGEST_DRAIN_ANNOTATION = `${GROUP}/longest-drain-seconds`;

const seconds = z
  .string()
  .regex(/^\d{1,10}$/)
  .transform(Number);

export function readLongestDrain(configMap: ObservedObject | undefined): number | undefined {
  const text = configMap?.metadata.annotations?.[LONGEST_DRAIN_ANNOTATION];
  return text === undefined ? undefined : seconds.safeParse(text).data;
}

export function withLongestDrain(configMap: Child, longest: number): Child {
  const annotations = { ...configMap.metadata.annotations, [LONGEST_DRAIN_ANNOTATION]: String(longest) };
  return { ...configMap, metadata: { ...configMap.metadata, annotations } };
}
