import { LRUCache } from "lru-cache";
import { readOwner } from "../api/owner.ts";
import { childName } from "../children/names.ts";
import { sha256 } from "../json.ts";
import type { CompositeRequest } from "../protocol/messages.ts";
import type { Settings } from "../settings/settings.ts";
import type { Draft } from "./draft.ts";
import { checkObstacles, type Prepared, prepare, readRequest } from "./prepare.ts";

/** Enough for the objects that are changing at one time. One at rest is synced too seldom to gain. */
const MOST_BYTES = 4 * 1024 * 1024;
/** About what a draft and its children take up beyond their text. */
const BYTES_PER_OBJECT = 16 * 1024;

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

  prepare(request: CompositeRequest, now: number): Prepared {
    const { uid } = readOwner(request.parent);
    const text = draftInput(request);
    const input = sha256(text);
    const found = this.#remembered.get(uid);
    const earlier = found?.input === input ? found : undefined;
    const view = readRequest(request, this.#settings, earlier?.draft);
    const stored = sha256(JSON.stringify([view.observed.secret?.data, view.observed.ca]));
    if (earlier?.projected?.stored === stored) return checkObstacles(view, earlier.projected.projection, now);

    const prepared = prepare(view, now);
    const { projection } = prepared;
    const size = BYTES_PER_OBJECT + 4 * (text.length + view.observed.config.length);
    this.#remembered.set(
      uid,
      { input, draft: view.draft, ...(projection.assembly.isSteady && { projected: { stored, projection } }) },
      { size },
    );
    return prepared;
  }
}

/** All that a draft is made from. */
function draftInput({ parent, related }: CompositeRequest): string {
  const owner = readOwner(parent);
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
