// Which runners would take a job with given tags, by GitLab's rules.
import { z } from "zod";
import { readRunnerSet } from "../../api/runner-set.ts";
import { withDefaults } from "../../resolve/defaults.ts";
import { tagsIn } from "../../resolve/wanted.ts";
import type { Address } from "../objects/objects.ts";
import { valueAt } from "../variables.ts";
import { isReady } from "./check-pods.ts";
import { checkRunner } from "./check-runner.ts";
import { type Finding, fault } from "./findings.ts";
import type { SeenRunner } from "./gitlab-reader.ts";
import type { EntryState } from "./read-runners.ts";

interface JobVerdict {
  takes: "yes" | "no" | "unknown";
  /** Why not, or on what terms. */
  reasons: string[];
}

export interface JobReport {
  tags: string[];
  runners: (Address & JobVerdict & { entry: string })[];
  findings: Finding[];
}

type Settings = Pick<SeenRunner, "paused" | "run_untagged" | "tag_list" | "access_level">;

const flag = z.boolean().optional();
const withTags = z.object({ tag_list: z.array(z.string()), run_untagged: flag, paused: flag });

/** No tags is an untagged job. */
export function checkJob(tags: string[], entries: EntryState[], now: number): JobReport {
  const runners = entries.map((one) => ({ ...one.state.address, entry: one.entry.name, ...verdictOn(one, tags, now) }));
  if (runners.length === 0 || runners.some(({ takes }) => takes !== "no")) return { tags, runners, findings: [] };
  const fix = "fix what the lines above name for one runner, or change the job's tags";
  return { tags, runners, findings: [fault("NoRunnerForJob", "none of these runners would take the job", fix)] };
}

function verdictOn(one: EntryState, tags: string[], now: number): JobVerdict {
  const { entry, sighting } = one;
  if (sighting.is === "gone") return { takes: "no", reasons: ["it no longer exists in GitLab"] };
  if (sighting.is === "unregistered") return { takes: "no", reasons: ["it is not created yet"] };
  const settings: Settings | undefined =
    sighting.is === "seen" ? sighting.runner : (entry.wanted?.options ?? writtenSettings(one));
  const source = sighting.is === "seen" || settings === undefined ? [] : ["by the spec, since GitLab was not read"];
  const obstacles = [...(settings ? refusals(tags, settings) : []), ...managerObstacles(one, now)];
  if (obstacles.length > 0) return { takes: "no", reasons: [...obstacles, ...source] };
  if (settings === undefined) return { takes: "unknown", reasons: ["its tags could not be read"] };
  const terms = settings.access_level === "ref_protected" ? ["only on a protected branch or tag"] : [];
  return { takes: "yes", reasons: [...terms, ...source] };
}

/** For someone who may not read the object's class. The object's own tags replace any that the class has. */
function writtenSettings({ state: { object }, entry }: EntryState): Settings | undefined {
  const { entries } = readRunnerSet({ ...object, spec: withDefaults(object, undefined).spec });
  const raw = entries.find(({ name }) => name === entry.name)?.raw;
  return withTags.safeParse(valueAt(raw, ["authentication", "create_options"])).data;
}

function refusals(tags: string[], { paused, run_untagged = true, tag_list = [] }: Settings): string[] {
  const own = tagsIn(tag_list);
  const lacking = tagsIn(tags).filter((tag) => !own.includes(tag));
  const has = own.length === 0 ? "it has no tags" : `it has ${own.join(", ")}`;
  return [
    ...(paused ? ["it is paused"] : []),
    ...(lacking.length > 0 ? [`its tags lack ${lacking.join(", ")} (${has})`] : []),
    ...(tags.length === 0 && !run_untagged ? [`it takes no untagged jobs (${has})`] : []),
  ];
}

function managerObstacles(one: EntryState, now: number): string[] {
  const { pods, view } = one.state;
  if (view.previous.common.conditions?.some(({ reason }) => reason === "Suspended"))
    return ["its class has this namespace in suspended_namespaces"];
  if (pods.why === undefined && !pods.items.some(isReady)) return ["no manager pod is ready"];
  return checkRunner(one, now).some(({ reason }) => reason === "NoManagerContact") ? ["no manager is in contact"] : [];
}
