import { z } from "zod";
import { timestamp } from "../api/parent.ts";
import type { ObservedObject } from "../protocol/objects.ts";

export const shootResources = z
  .array(z.object({ resourceRef: z.object({ apiVersion: z.string(), kind: z.string(), name: z.string() }) }))
  .nullish()
  .transform((items) => (items ?? []).map(({ resourceRef }) => resourceRef));

const shoot = z.object({
  metadata: z.object({
    uid: z.string().regex(/^[\w.-]{1,63}$/),
    deletionTimestamp: timestamp.nullish(),
    annotations: z.record(z.string(), z.string()).nullish(),
  }),
  spec: z
    .object({ hibernation: z.object({ enabled: z.boolean().nullish() }).nullish(), resources: shootResources })
    .prefault({}),
  status: z.object({ lastOperation: z.object({ type: z.string() }).nullish() }).prefault({}),
});

const cluster = z.object({ spec: z.object({ shoot }) });

/** What Go's `strconv.ParseBool`, and so gardenlet, takes as true. */
const TRUE = /^(1|t|T|true|True|TRUE)$/;

export type ListedResources = z.output<typeof shootResources>;

export interface Shoot {
  /** Unlike the Extension's, it stays the same when the control plane moves to another seed. */
  uid: string;
  resources: ListedResources;
  isHibernated: boolean;
  isBeingDeleted: boolean;
  isForceDeleted: boolean;
  isLeavingSeed: boolean;
}

/** The copy of the Shoot that gardenlet keeps in the seed's Cluster object. */
export function readShoot(observed: ObservedObject | undefined): Shoot | undefined {
  const parsed = cluster.safeParse(observed).data?.spec.shoot;
  if (parsed === undefined) return undefined;
  const { metadata, spec, status } = parsed;
  const isBeingDeleted = typeof metadata.deletionTimestamp === "number";
  const force = metadata.annotations?.["confirmation.gardener.cloud/force-deletion"] ?? "";
  return {
    uid: metadata.uid,
    resources: spec.resources,
    isHibernated: spec.hibernation?.enabled === true,
    isBeingDeleted,
    isForceDeleted: TRUE.test(force),
    isLeavingSeed: status.lastOperation?.type === "Migrate",
  };
}
