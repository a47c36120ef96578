import { type PreviousStatus, skipsGeneration } from "../api/previous-status.ts";
import { parseJson } from "../core/json.ts";
import type { Account } from "../gitlab/connection.ts";
import type { Situation } from "../registration/situation.ts";
import { entryNames } from "../render/dry-run.ts";
import type { Settings } from "../settings/settings.ts";
import type { Observed } from "./observed.ts";
import type { Draft, EntryDraft } from "./spec.ts";

export interface RequestView {
  draft: Draft;
  observed: Observed;
  previous: PreviousStatus;
  settings: Settings;
}

/** Cuts a request into what it says about each entry. `remembered` are the entries that the memo knows. */
export function situationsOf(
  { draft, observed, previous, settings }: RequestView,
  remembered: Iterable<string>,
): Situation[] {
  const { owner, instance } = draft;
  const { record, secret } = observed;
  const caFor = (url: string): string | undefined =>
    url === instance?.url && !instance.lacksCa
      ? instance.ca
      : (record.authorities.find((one) => one.url === url)?.pem ?? observed.ca);
  const accountOf = ({ account }: Partial<EntryDraft> = {}): Account | undefined =>
    account && { ...account, ca: caFor(account.url) };
  const tokens = new Set([...tokensIn(observed.config), ...draft.entries.map(({ ownToken }) => ownToken)]);
  const shared = {
    owner,
    settings,
    managerAvailable: observed.running.available > 0,
    managerAvailableSince: observed.running.availableSince,
    isConfigured: (token: string) => tokens.has(token),
    caFor,
    released: record.released,
  };
  return [...new Set([...entryNames(draft, observed), ...remembered])].map((entry) => {
    const drafted = draft.entries.find(({ name }) => name === entry);
    const stored = record.runners.find((runner) => runner.entry === entry);
    const mirrored = previous.runners.get(entry);
    return {
      ...shared,
      entry,
      wanted: drafted?.wanted,
      account: accountOf(drafted),
      held: drafted === undefined ? draft.manager === undefined : drafted.table === undefined,
      stored,
      retiring: record.retiring.filter((runner) => runner.entry === entry),
      basis: `${secret?.metadata.uid} ${secret?.metadata.resourceVersion} ${stored?.token}`,
      statusId: mirrored?.id,
      statusHash: mirrored?.hash,
      lookupPending: skipsGeneration(owner, previous) || previous.pendingLookups.includes(entry),
      accountAt: (url) => accountOf([drafted, ...draft.entries].find((one) => one?.account?.url === url)),
    };
  });
}

/** Without parsing the whole file, which most requests have no need to do. */
function tokensIn(config: string): unknown[] {
  return [...config.matchAll(/^[ \t]*token = (?:(".*")|'(.*)')$/gm)].map(
    ([, quoted = "", literal]) => literal ?? parseJson(quoted),
  );
}
