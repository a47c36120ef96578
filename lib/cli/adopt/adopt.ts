import { InputError } from "../../core/documents.ts";
import { MINUTE } from "../../core/time.ts";
import { resolveSettings } from "../../settings/resolve.ts";
import { loadConfigFile, type SettingsFlags } from "../options.ts";
import { applyPlans, type Verdict } from "./apply.ts";
import { createKubectl, type Kubectl } from "./kubectl.ts";
import { type PlanOptions, planAdoption } from "./plan.ts";
import { selector } from "./select.ts";
import { Refusal, titleOf } from "./steps.ts";
import { listTargets, lookAround, survey, type Target } from "./survey.ts";

export interface AdoptFlags extends SettingsFlags {
  apply?: boolean;
  namespace?: string;
  allNamespaces?: boolean;
  context?: string;
  kubeconfig?: string;
  /** In milliseconds. */
  wait?: number;
}

const EXIT_REFUSED = 1;
const EXIT_UNFINISHED = 2;

export async function adopt(objects: string[], flags: AdoptFlags): Promise<void> {
  const selectors = objects.map((reference) => ({ reference, picks: selector(reference) }));
  const settings = resolveSettings(flags, await loadConfigFile(flags));
  const kubectl = createKubectl(flags);
  const inNamespace = flags.namespace === undefined ? [] : [`--namespace=${flags.namespace}`];
  const found = await listTargets(kubectl, flags.allNamespaces ? ["--all-namespaces"] : inNamespace);
  const targets = found.filter((target) => objects.length === 0 || selectors.some(({ picks }) => picks(target)));
  const unknown = selectors.filter(({ picks }) => !found.some(picks));
  for (const { reference } of unknown) console.error(`${reference}: no such Runner or MultiRunner`);
  if (found.length === 0 && objects.length === 0) console.log("No Runner or MultiRunner found: nothing to do.");

  const elsewhere = await lookAround(kubectl, (why) => console.error(`warning: ${why}`));
  const planFor = (titles: string[]): Promise<Map<string, Verdict>> =>
    planAll(
      targets.filter(({ object }) => titles.includes(titleOf(object))),
      kubectl,
      { settings, elsewhere, now: Date.now() },
    );
  let verdicts = await planFor(targets.map(({ object }) => titleOf(object)));
  for (const [title, verdict] of verdicts) show(title, verdict, "nothing to do");
  let isRefused = unknown.length > 0 || [...verdicts.values()].some((verdict) => verdict instanceof Refusal);

  if (flags.apply) {
    const deadline = Date.now() + (flags.wait ?? 2 * MINUTE);
    const open = new Map([...verdicts].filter(([, verdict]) => hasSteps(verdict)));
    // A closed pipe can end the command between two steps.
    process.exitCode = EXIT_UNFINISHED;
    verdicts = await applyPlans(open, { kubectl, planFor, say: console.log, deadline });
    process.exitCode = undefined;
    for (const [title, verdict] of verdicts)
      show(hasSteps(verdict) ? `${title}, left to do` : title, verdict, "adopted");
    isRefused ||= [...verdicts.values()].some((verdict) => verdict instanceof Refusal);
  }
  if ([...verdicts.values()].some(hasSteps)) {
    console.log(flags.apply ? "Run the same command again to finish." : "Nothing was changed. Add --apply to do this.");
    if (flags.apply) process.exitCode = EXIT_UNFINISHED;
  }
  if (isRefused) process.exitCode = EXIT_REFUSED;
}

async function planAll(targets: Target[], kubectl: Kubectl, options: PlanOptions): Promise<Map<string, Verdict>> {
  const verdicts = new Map<string, Verdict>();
  for (const namespace of new Set(targets.map(({ parent }) => parent.metadata.namespace))) {
    const surveyed = survey(kubectl, namespace);
    for (const { object } of targets.filter(({ parent }) => parent.metadata.namespace === namespace)) {
      const planned = surveyed.then((state) => {
        const current = state.targets.find(({ parent }) => parent.metadata.uid === object.metadata.uid);
        if (current === undefined) throw new Refusal("it was deleted meanwhile");
        return planAdoption(current, state, options);
      });
      verdicts.set(titleOf(object), await planned.catch(asRefusal));
    }
  }
  return verdicts;
}

function asRefusal(error: unknown): Refusal {
  if (error instanceof Refusal || error instanceof InputError) return new Refusal(error.message);
  throw error;
}

function hasSteps(verdict: Verdict): boolean {
  return !(verdict instanceof Refusal) && verdict.steps.length > 0;
}

function show(heading: string, verdict: Verdict, whenDone: string): void {
  if (verdict instanceof Refusal) {
    console.error(`${heading}: cannot be adopted: ${verdict.message}`);
    return;
  }
  const next = verdict.steps.findIndex(({ action }) => action.kind !== "probe");
  const steps = verdict.steps.map(({ sentence, action }, index) => {
    // Further down the list, what holds a wait up is only the steps before it.
    const cause = index === next && action.kind === "wait" && action.cause ? ` (${action.cause})` : "";
    return `  ${index + 1}. ${sentence}${cause}`;
  });
  const notes = verdict.notes.map((note) => `  - ${note}`);
  console.log(steps.length === 0 ? `${heading}: ${whenDone}` : [`${heading}:`, ...notes, ...steps].join("\n"));
}
