export const OPERATION = "gardener.cloud/operation";
export const TIMESTAMP = "gardener.cloud/timestamp";

/**
 * gardenlet's rule for an Extension that it asked to reconcile or restore at `requestedAt`. Gives the reason why it
 * would keep waiting, or undefined. It shares nothing with lib/gardener, which it judges.
 */
export function whyNotReady({ metadata, status = {} }, requestedAt) {
  const { annotations, generation } = metadata;
  const { lastError, lastOperation, observedGeneration } = status;
  if (annotations[TIMESTAMP] !== requestedAt) return `the timestamp is ${annotations[TIMESTAMP]}, not gardenlet's`;
  if (lastError) return `it has the error ${lastError.description}`;
  if (observedGeneration !== generation) return `status is of generation ${observedGeneration}, not ${generation}`;
  if (OPERATION in annotations) return `the operation ${annotations[OPERATION]} is still asked for`;
  if (lastOperation?.state !== "Succeeded") return `the last operation is ${JSON.stringify(lastOperation)}`;
  const wholeSeconds = Math.floor(Date.parse(requestedAt) / 1000) * 1000;
  if (Date.parse(lastOperation.lastUpdateTime) < wholeSeconds) return "the last operation is older than the request";
  return undefined;
}

/** Its rule for a migration looks at nothing else. */
export function hasMigrated({ status }) {
  return status?.lastOperation?.type === "Migrate" && status.lastOperation.state === "Succeeded";
}
