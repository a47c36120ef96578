import { z } from "zod";
import type { Parent } from "./parent.ts";
import { type CommonStatus, multiRunnerStatus, runnerStatus } from "./status.ts";

/** What status says of one managed entry. */
export interface MirroredRunner {
  id: number;
  hash: string | undefined;
  expiresAt: string | undefined;
}

export interface PreviousStatus {
  common: CommonStatus;
  runners: Map<string, MirroredRunner>;
  /** The last generation that got an answer; 0 before the first. */
  generation: number;
  pendingLookups: string[];
}

/** A call made for a generation that status never answered may have been cut off by a restart. */
export function skipsGeneration(parent: Parent, previous: PreviousStatus): boolean {
  return parent.generation > previous.generation + 1;
}

/** Field by field, so that one odd value in a stored status does not cost the runner ids beside it. */
function lenient<Schema extends z.ZodObject>(schema: Schema): (raw: unknown) => z.output<Schema> {
  const fields = Object.entries(schema.shape).map(([key, field]) => [key, z.catch(field, undefined)]);
  const salvaged = z.object(Object.fromEntries(fields)).catch({}).pipe(schema);
  return (raw) => schema.safeParse(raw ?? {}).data ?? salvaged.parse(raw);
}

const readRunnerStatus = lenient(runnerStatus);
const readMultiRunnerStatus = lenient(multiRunnerStatus);

export function readPreviousStatus({ kind, name }: Parent, raw: unknown): PreviousStatus {
  const previous = (common: CommonStatus, runners: [string, MirroredRunner][]): PreviousStatus => ({
    common,
    // The Go operator writes 0 for a bring-your-own runner.
    runners: new Map(runners.filter(([, { id }]) => id > 0)),
    generation: common.observed_generation ?? 0,
    pendingLookups: common.pending_lookups ?? [],
  });
  if (kind === "Runner") {
    const status = readRunnerStatus(raw);
    const { runner_id: id = 0, registration_hash: hash, token_expires_at: expiresAt } = status;
    return previous(status, [[name, { id, hash, expiresAt }]]);
  }
  const status = readMultiRunnerStatus(raw);
  const hashes = new Map(Object.entries(status.registration_hashes ?? {}));
  const expiries = new Map(Object.entries(status.token_expires_at ?? {}));
  const ids = Object.entries(status.runner_ids ?? {});
  return previous(
    status,
    ids.map(([entry, id]) => [entry, { id, hash: hashes.get(entry), expiresAt: expiries.get(entry) }]),
  );
}
