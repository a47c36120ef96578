import { LRUCache } from "lru-cache";
import { childName } from "../api/names.ts";
import { type Owner, readOwner } from "../api/parent.ts";
import { sha256 } from "../core/json.ts";
import type { CompositeRequest } from "../protocol/messages.ts";
import type { Observed } from "../resolve/observed.ts";
import type { RequestView } from "../resolve/request.ts";
import type { Draft } from "../resolve/spec.ts";
import type { Settings } from "../settings/settings.ts";
import { checkObstacles, type Prepared, prepare, readRequest } from "./check.ts";

/** Room for over a thousand Runners, since Metacontroller syncs each of a batch once before it returns to the first. */
const MOST_BYTES = 22 * 1024 * 1024;
/** About what a draft and its children take up beyond their text. */
const BYTES_PER_OBJECT = 10 * 1024;

interface Remembered {
  input: string;
  draft: Draft;
  /** With the stored state that it was made from. */
  projected?: { stored: string; projection: Prepared["projection"] };
}

/**
 * `readRequest` and `prepare`, with the work on an unchanged spec done once. Most requests differ from the one
 * before only in a Deployment's status.
 */
export class Preparer {
  readonly #settings: Settings;
  readonly #remembered = new LRUCache<string, Remembered>({ maxSize: MOST_BYTES });

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  read(request: CompositeRequest): RequestView {
    return this.#recall(request).view;
  }

  prepare(request: CompositeRequest, now: number): Prepared {
    const { view, remembered } = this.#recall(request);
    const stored = sha256(storedInput(view.observed));
    if (remembered.projected?.stored === stored) return checkObstacles(view, remembered.projected.projection, now);
    const prepared = prepare(view, now);
    const { projection } = prepared;
    if (projection.assembly.isSteady) remembered.projected = { stored, projection };
    return prepared;
  }

  #recall(request: CompositeRequest): { view: RequestView; remembered: Remembered } {
    const owner = readOwner(request.parent);
    const input = sha256(draftInput(owner, request));
    const found = this.#remembered.get(owner.uid);
    if (found?.input === input) return { view: readRequest(request, this.#settings, found.draft), remembered: found };
    const view = readRequest(request, this.#settings);
    const remembered = { input, draft: view.draft };
    this.#remembered.set(owner.uid, remembered, { size: sizeOf(view.draft) });
    return { view, remembered };
  }
}

/** Each text is held about three times: in the draft, the Secret and the ConfigMap or the Deployment. */
function sizeOf({ instance, manager, entries, problems, warnings }: Draft): number {
  const parts = [instance?.ca, manager?.spec, entries.map(({ table, wanted }) => [table, wanted]), problems, warnings];
  return BYTES_PER_OBJECT + 3 * JSON.stringify(parts).length;
}

/** All that a steady assembly takes from the children. */
function storedInput({ secret, ca, rights, longestDrainSeconds }: Observed): string {
  const carriers = [rights.account, ...rights.bindings.map(([, binding]) => binding)];
  const withoutManagedFields = carriers.map(
    (one) => one && { ...one, metadata: { ...one.metadata, managedFields: undefined } },
  );
  return JSON.stringify([secret?.data, ca, longestDrainSeconds, withoutManagedFields]);
}

/** All that a draft is made from. */
function draftInput(owner: Owner, { parent, related }: CompositeRequest): string {
  const spec = JSON.stringify(parent.spec) ?? "";
  const ownName = childName(owner);
  const sources = related
    .filter(
      ({ kind, metadata }) =>
        (kind === "Secret" || kind === "ConfigMap") && (metadata.name !== ownName || spec.includes(ownName)),
    )
    .map(({ kind, metadata, data, stringData, binaryData }) => [
      kind,
      metadata.namespace,
      metadata.name,
      data,
      stringData,
      binaryData,
    ]);
  return JSON.stringify([owner, sources]) + spec;
}
