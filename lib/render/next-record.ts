import { type RegistrationRecord, type Retiring, refKey } from "../api/record.ts";
import type { RunnerTable } from "../config/runner-config.ts";
import { uniqueBy } from "../core/json.ts";
import { retired } from "../registration/outcome.ts";
import { withoutSystemRoots } from "../resolve/credentials.ts";
import type { Parts } from "./render.ts";

/** A larger CA is left out of the record, where it would take the Secret past its size cap. */
const LARGEST_RECORDED_CA = 16 * 1024;

/** A runner is recorded as current exactly while its token is in its entry's table, so the two cannot disagree. */
export function nextRecord({ draft, observed, registrations }: Parts, tables: RunnerTable[]): RegistrationRecord {
  const { record } = observed;
  const ownTokens = new Set(draft.entries.flatMap(({ table, ownToken }) => (table && ownToken) ?? []));
  const isUsers = ({ token }: Retiring): boolean => token !== undefined && ownTokens.has(token);
  const tokens = new Map(tables.map(({ name, token }) => [name, token]));
  const current = registrations.flatMap(({ runner }) => runner ?? []);
  const runners = current.filter((runner) => tokens.get(runner.entry) === runner.token && !isUsers(runner));
  const others = [
    ...registrations.flatMap((one) => one.retiring),
    ...current.filter((one) => !runners.includes(one)).map(retired),
  ];
  const retiring = others.filter((runner) => !isUsers(runner));
  const released = uniqueBy(
    [...record.released, ...others.filter(isUsers).map(({ id, url }) => ({ id, url }))],
    refKey,
  );

  const authorities = [...new Set([...runners, ...retiring].map(({ url }) => url))].flatMap((url) => {
    const isFromSpec = url === draft.instance?.url && !draft.instance.lacksCa;
    const pem = isFromSpec ? recordable(draft.instance?.ca) : record.authorities.find((one) => one.url === url)?.pem;
    return pem === undefined ? [] : [{ url, pem }];
  });
  return { ...record, runners, retiring, released, authorities };
}

/** A large bundle is mostly the public roots, which are trusted anyway. */
function recordable(ca: string | undefined): string | undefined {
  const pem = ca !== undefined && ca.length > LARGEST_RECORDED_CA ? withoutSystemRoots(ca) : ca;
  return pem !== undefined && pem.length <= LARGEST_RECORDED_CA ? pem : undefined;
}
