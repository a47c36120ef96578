// Whose a recorded runner is: a class's, or made by hand. The record remembers that when the spec no longer says it.
import type { GitLabRunner } from "../api/record.ts";
import type { Warning } from "../core/finding.ts";
import { sha256 } from "../core/json.ts";
import type { ResolvedEntry } from "./entry.ts";
import type { RequestView } from "./view.ts";

export function withOwners(view: RequestView): RequestView {
  const { resolved, observed } = view;
  const entries = new Map(resolved.entries.map((entry) => [entry.name, entry]));
  const runners = observed.record.runners.map((runner) => withOwner(runner, entries.get(runner.entry)));
  return withRenewedTokens({ ...view, observed: { ...observed, record: { ...observed.record, runners } } });
}

function withOwner(runner: GitLabRunner, entry: ResolvedEntry | undefined): GitLabRunner {
  const { grant, takeOver } = entry ?? {};
  const className = runner.className ?? (grant?.satisfied.length ? grant.className : undefined);
  if (takeOver === undefined || runner.created) return { ...runner, className };
  // An earlier release did not record a take-over, so a `take_over` that is still in the spec stands for it. Its token
  // will later stand for the runner's, so it counts only if it is the runner's now.
  const takenOverWith = runner.takenOverWith ?? (takeOver.token === runner.token ? takeOver.digest : undefined);
  return { ...runner, className, takenOverWith, kept: runner.kept ?? {} };
}

/**
 * A spec that goes back to the token of a take-over means that runner, although we have renewed its token since. A
 * token that a class has renewed is not given out that way.
 */
function withRenewedTokens(view: RequestView): RequestView {
  const { resolved, observed } = view;
  const { runners, released } = observed.record;
  const takenOver = [...runners.filter(({ className }) => !className), ...released].filter((one) => one.takenOverWith);
  if (takenOver.length + released.length === 0) return view;
  const warnings: Warning[] = [];
  const entries = resolved.entries.map((entry): ResolvedEntry => {
    const { name, ownToken, takeOver } = entry;
    const digest = sha256(ownToken ?? takeOver?.token ?? "");
    for (const { id } of released.filter((one) => ownToken !== undefined && one.switchedTo?.digest === digest)) {
      const message = `entry ${JSON.stringify(name)} now has a token that is not the current one of its runner ${id}; that runner was kept, since it may have been made by hand; to go on using it, reset its token in GitLab; otherwise delete it there`;
      warnings.push({ reason: "RunnerTokenChanged", message });
    }
    const runner = takenOver.find((one) => one.takenOverWith === digest && one.url === resolved.instance?.url);
    if (runner?.token === undefined || sha256(runner.token) === digest) return entry;
    if (takeOver) return { ...entry, takeOver: { ...takeOver, token: runner.token } };
    const message = `the token of runner ${runner.id} has changed since it was taken over, so entry ${JSON.stringify(name)} runs with the newer one, which is no longer renewed; copy that from config.toml in this object's Secret into token, or reset it in GitLab`;
    warnings.push({ reason: "RunnerTokenChanged", message });
    return { ...entry, ownToken: runner.token };
  });
  return { ...view, resolved: { ...resolved, entries, warnings: [...warnings, ...resolved.warnings] } };
}

/** The object no longer names the runner's class, and has yet to show that the runner may be its own. */
export function isHeldByClass(runner: GitLabRunner | undefined, { resolved }: RequestView): boolean {
  return runner?.className !== undefined && runner.className !== resolved.className;
}
