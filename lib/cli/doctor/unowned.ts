// Runners that have our marker and belong to no object. They may be another cluster's, so they are only listed.
import pLimit from "p-limit";
import { z } from "zod";
import { readMarker } from "../../api/marker.ts";
import { readParent } from "../../api/parent.ts";
import { readPreviousStatus } from "../../api/previous-status.ts";
import { refKey } from "../../api/record.ts";
import { uniqueBy } from "../../core/json.ts";
import { kubernetesTime } from "../../core/time.ts";
import { gitLabUrl } from "../../core/url.ts";
import { type Credentials, credentialsKey } from "../../gitlab/connection.ts";
import { readScope } from "../../gitlab/scope.ts";
import { withKeptId } from "../../resolve/wanted.ts";
import type { Cluster } from "../objects/cluster.ts";
import { listParents, type Target, targetsIn } from "../objects/parents.ts";
import { type Finding, ok, unchecked } from "./findings.ts";
import type { GitLabReader, SeenRunner } from "./gitlab-reader.ts";
import type { ObjectState } from "./read-objects.ts";
import { usableCredentials } from "./read-runners.ts";

/** A listing lacks the maintenance note, so each runner is read. This is a tenth of gitlab.com's limit per minute. */
const MOST_READS = 200;
const READS_AT_ONCE = 4;

interface MarkedRunner {
  url: string;
  id: number;
  description: string;
  /** Of the object that it was created for. */
  uid: string;
  lastContact: string | null;
}

export interface MarkedRunners {
  runners: MarkedRunner[];
  findings: Finding[];
}

interface ListableScope {
  credentials: Credentials;
  scope: string;
}

/** `nearby` are the objects that have been listed already. */
export async function findUnowned(
  cluster: Cluster,
  gitlab: GitLabReader,
  states: ObjectState[],
  nearby: Target[],
): Promise<MarkedRunners> {
  if (states.length === 0) return { runners: [], findings: [] };
  const { runners: marked, findings } = await findMarked(gitlab, states);
  let runners = withoutOwned(marked, nearby, states);
  if (runners.length > 0) {
    // Read after GitLab, so that an object that was created meanwhile is seen to own its runner.
    const all = await listParents(cluster, "all");
    runners = withoutOwned(runners, targetsIn(all), states);
    if (all.gaps[0]) findings.push(unchecked("Unowned", "whether other namespaces own these", all.gaps[0].why));
  }
  const isClean = runners.length + findings.length === 0;
  return {
    runners,
    findings: isClean ? [ok("Unowned", "none in the groups and projects of these objects")] : findings,
  };
}

/** The marked runners in these objects' scopes that none of their records lists. */
async function findMarked(gitlab: GitLabReader, states: ObjectState[]): Promise<MarkedRunners> {
  const limit = pLimit(READS_AT_ONCE);
  const scopes = uniqueBy(states.flatMap(scopesOf), (one) => `${credentialsKey(one.credentials)} ${one.scope}`);
  const listings = await limit.map(scopes, async (one) => ({
    ...one,
    ...(await gitlab.runnersIn(one.credentials, one.scope)),
  }));
  const records = states.map(({ view }) => view.observed.record);
  const known = new Set(records.flatMap((one) => [...one.runners, ...one.retiring, ...one.released]).map(refKey));
  const all = listings.flatMap(({ items, credentials }) =>
    items.map((runner) => ({ ...runner, credentials, url: credentials.url })),
  );
  // A runner that was left behind has no manager, so those that are not online come first.
  const candidates = uniqueBy(all, refKey)
    .filter((runner) => !known.has(refKey(runner)))
    .toSorted((left, right) => Number(left.status === "online") - Number(right.status === "online"));
  const reads = await limit.map(candidates.slice(0, MOST_READS), async ({ credentials, url, id }) => ({
    url,
    ...(await gitlab.runner(credentials, id)),
  }));

  const failures = reads.flatMap(({ why }) => why ?? []);
  const unread = candidates.length - reads.length;
  const findings = [
    ...(scopes.length === 0 ? [unchecked("Unowned", "all scopes", "there is no access token to list them with")] : []),
    ...listings.flatMap((listing) => (listing.why ? unchecked("Unowned", describeScope(listing), listing.why) : [])),
    ...failures.slice(0, 1).map((why) => unchecked("Unowned", `${failures.length} of the listed runners`, why)),
    ...(unread > 0 ? [unchecked("Unowned", `${unread} more runners`, `one run reads ${MOST_READS} at most`)] : []),
  ];
  return { runners: reads.flatMap(({ url, items }) => items.flatMap((one) => ifMarked(url, one) ?? [])), findings };
}

function ifMarked(url: string, runner: SeenRunner): MarkedRunner | undefined {
  const marker = readMarker(runner.maintenance_note);
  const lastContact = runner.contacted_at ? kubernetesTime(runner.contacted_at) : null;
  return marker && { url, id: runner.id, description: runner.description ?? "", uid: marker.uid, lastContact };
}

function scopesOf({ view: { resolved }, edits }: ObjectState): ListableScope[] {
  return resolved.entries.flatMap((entry) => {
    const [credentials, wanted] = [usableCredentials(entry), entry.wanted];
    if (credentials === undefined || wanted === undefined) return [];
    // A tenant can forge the id in its record, so a class's token lists only the scope that was found granted.
    const kept = entry.grant ? undefined : edits.get(entry.name)?.stored;
    return [{ credentials, scope: withKeptId(wanted, kept).scope }];
  });
}

function describeScope({ scope, credentials }: ListableScope): string {
  const { type = "scope", id, path } = readScope(scope) ?? {};
  return `the runners of ${type === "instance" ? "the instance" : `${type} ${id ?? path}`} at ${credentials.url}`;
}

/** An object that was restored from a backup has a new uid, so the ids in its status count too. */
function withoutOwned(runners: MarkedRunner[], objects: Target[], states: ObjectState[]): MarkedRunner[] {
  const examined = new Map(states.map(({ view: { resolved } }) => [resolved.parent.uid, resolved.instance?.url]));
  const owners = objects.map(({ parent: object }) => {
    const parent = readParent(object);
    const ids = [...readPreviousStatus(parent, object.status).runners.values()].map(({ id }) => id);
    return { uid: parent.uid, ids, url: examined.get(parent.uid) ?? ownUrl.safeParse(object.spec).data };
  });
  return runners.filter(
    ({ uid, id, url }) => !owners.some((one) => one.uid === uid || (one.ids.includes(id) && (one.url ?? url) === url)),
  );
}

/** The URL of a spec without a class. A class's URL may take the place of the spec's. */
const ownUrl = z
  .object({ gitlab_instance_url: gitLabUrl, class_name: z.never().optional() })
  .transform((spec) => spec.gitlab_instance_url);
