import { InputError } from "../../core/documents.ts";
import { MINUTE } from "../../core/time.ts";
import { classNameOf } from "../../resolve/class.ts";
import { resolveSettings } from "../../settings/resolve.ts";
import { type ClusterObject, createKubectl, type Kubectl } from "../kubectl.ts";
import { loadConfigFile, type SettingsFlags } from "../options.ts";
import { applyPlans, hasSteps, type PlanResult } from "./apply.ts";
import { type PlanOptions, planAdoption } from "./plan.ts";
import { readClassObjects } from "./read-class.ts";
import { selector } from "./select.ts";
import { Refusal, titleOf } from "./steps.ts";
import { listClusterWide, listTargets, readSnapshot, type Target } from "./survey.ts";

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

  const elsewhere = await listClusterWide(kubectl, (why) => console.error(`warning: ${why}`));
  const planFor = (titles: string[]): Promise<Map<string, PlanResult>> =>
    planAll(
      targets.filter(({ object }) => titles.includes(titleOf(object))),
      kubectl,
      { settings, elsewhere, now: Date.now() },
    );
  let results = await planFor(targets.map(({ object }) => titleOf(object)));
  for (const [title, result] of results) show(title, result, "nothing to do");
  let isRefused = unknown.length > 0 || [...results.values()].some((result) => result instanceof Refusal);

  if (flags.apply) {
    const deadline = Date.now() + (flags.wait ?? 2 * MINUTE);
    const open = new Map([...results].filter(([, result]) => hasSteps(result)));
    // A closed pipe can end the command between two steps.
    process.exitCode = EXIT_UNFINISHED;
    results = await applyPlans(open, { kubectl, planFor, say: console.log, deadline });
    process.exitCode = undefined;
    for (const [title, result] of results) show(hasSteps(result) ? `${title}, left to do` : title, result, "adopted");
    isRefused ||= [...results.values()].some((result) => result instanceof Refusal);
  }
  if ([...results.values()].some(hasSteps)) {
    console.log(flags.apply ? "Run the same command again to finish." : "Nothing was changed. Add --apply to do this.");
    if (flags.apply) process.exitCode = EXIT_UNFINISHED;
  }
  if (isRefused) process.exitCode = EXIT_REFUSED;
}

async function planAll(
  targets: Target[],
  kubectl: Kubectl,
  options: Omit<PlanOptions, "classObjects">,
): Promise<Map<string, PlanResult>> {
  const classes = new Map<string, Promise<ClusterObject[]>>();
  const classObjectsOf = async ({ parent }: Target): Promise<ClusterObject[]> => {
    const name = classNameOf(parent.spec);
    if (name === undefined) return [];
    const reading = classes.get(name) ?? readClassObjects(kubectl, name, options.settings);
    classes.set(name, reading);
    return reading;
  };
  const results = new Map<string, PlanResult>();
  for (const namespace of new Set(targets.map(({ parent }) => parent.metadata.namespace))) {
    const snapshot = readSnapshot(kubectl, namespace);
    for (const { object } of targets.filter(({ parent }) => parent.metadata.namespace === namespace)) {
      const planned = snapshot.then(async (state) => {
        const current = state.targets.find(({ parent }) => parent.metadata.uid === object.metadata.uid);
        if (current === undefined) throw new Refusal("it was deleted meanwhile");
        return planAdoption(current, state, { ...options, classObjects: await classObjectsOf(current) });
      });
      results.set(titleOf(object), await planned.catch(asRefusal));
    }
  }
  return results;
}

function asRefusal(error: unknown): Refusal {
  if (error instanceof Refusal || error instanceof InputError) return new Refusal(error.message);
  throw error;
}

function show(heading: string, result: PlanResult, whenDone: string): void {
  if (result instanceof Refusal) {
    console.error(`${heading}: cannot be adopted: ${result.message}`);
    return;
  }
  const next = result.steps.findIndex(({ action }) => action.kind !== "probe");
  const steps = result.steps.map(({ sentence, action }, index) => {
    // Only the next step shows why it waits. Later ones just wait for the steps before them.
    const cause = index === next && action.kind === "wait" && action.cause ? ` (${action.cause})` : "";
    return `  ${index + 1}. ${sentence}${cause}`;
  });
  const notes = result.notes.map((note) => `  - ${note}`);
  console.log(steps.length === 0 ? `${heading}: ${whenDone}` : [`${heading}:`, ...notes, ...steps].join("\n"));
}
