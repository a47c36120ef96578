import { readParent } from "../api/parent.ts";
import { readPreviousStatus } from "../api/previous-status.ts";
import { memoize } from "../core/cache.ts";
import type { CompositeRequest } from "../protocol/messages.ts";
import { inNamespace } from "../protocol/objects.ts";
import type { Settings } from "../settings/settings.ts";
import { findClass } from "./class.ts";
import type { ResolvedEntry } from "./entry.ts";
import { observe } from "./observed.ts";
import { withOwners } from "./ownership.ts";
import { withRebuiltRecord } from "./rebuilt-record.ts";
import { referencesOf } from "./references.ts";
import { withRenames } from "./renames.ts";
import { resolveSpec, urlMovedFrom } from "./spec.ts";
import type { RequestView } from "./view.ts";

const resolveOnce = memoize(resolveSpec);

export function resolve(request: CompositeRequest, settings: Settings, sourcePlace?: string): RequestView {
  const { status, ...object } = request.parent;
  const references = referencesOf(object.spec);
  const referenced = inNamespace(request.related, object.metadata.namespace).filter(
    ({ kind, metadata }) => (kind === "Secret" || kind === "ConfigMap") && references[kind].includes(metadata.name),
  );
  const classInput = findClass(object.spec, request.related, settings);
  const parent = readParent(object);
  const previous = readPreviousStatus(parent, status);
  const observed = withRebuiltRecord(observe(parent, request), previous);
  // Nothing of the children is in this input, so one result serves every sync until the next edit.
  const input = { object, referenced, sourcePlace, classInput, settings };
  const asked = resolveOnce(input);
  // While the Secret is lost, the ConfigMap still shows what the manager runs with.
  const movedFrom = urlMovedFrom(object, asked, observed.config || observed.maskedConfig);
  const resolved = movedFrom === undefined ? asked : resolveOnce({ ...input, movedFrom });
  return withRunnersAssigned({ resolved, observed, previous, settings });
}

/** Works out which entry each recorded runner belongs to now, and whose it is. */
export function withRunnersAssigned(view: RequestView): RequestView {
  return withOwners(withRenames(view));
}

/** The entries of the spec, then those that only the record or `others` still name. */
export function entriesOf(
  { resolved, observed: { record } }: RequestView,
  others: Iterable<string> = [],
): ResolvedEntry[] {
  const entries = new Map(resolved.entries.map((entry) => [entry.name, entry]));
  // A spec that is invalid as a whole may not show its entries at all, so it removes none.
  const intent = resolved.manager === undefined ? "blocked" : "removed";
  for (const name of [...[...record.runners, ...record.retiring].map(({ entry }) => entry), ...others])
    if (!entries.has(name)) entries.set(name, { name, intent });
  return [...entries.values()];
}

/** The spec's CA for the spec's URL. For an earlier URL, or while the spec's is missing, the one on record. */
export function caFor(
  url: string,
  { resolved: { instance }, observed }: RequestView,
  unrecorded?: string,
): string | undefined {
  if (url === instance?.url && !instance.lacksCa) return instance.ca;
  return observed.record.authorities.find((one) => one.url === url)?.pem ?? unrecorded;
}
