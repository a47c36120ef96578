import { childName } from "../../api/names.ts";
import { describeFinding, type Problem } from "../../core/finding.ts";
import { uniqueBy } from "../../core/json.ts";
import { isBeingDeleted } from "../../protocol/objects.ts";
import { check } from "../../render/check.ts";
import { resolve } from "../../resolve/request.ts";
import type { Settings } from "../../settings/settings.ts";
import type { ClusterObject } from "../kubectl.ts";
import { evidenceOfGoOperator, oldManager } from "./go-operator.ts";
import { awaitMetacontroller, handOver } from "./hand-over.ts";
import { type Plan, Refusal, type Step, titleOf } from "./steps.ts";
import type { Snapshot, Target } from "./survey.ts";
import { type AdoptionInput, takeOver } from "./take-over.ts";

export interface PlanOptions {
  settings: Settings;
  /** See `listClusterWide`. */
  elsewhere: ClusterObject[];
  /** The RunnerClass that the object names, with its Secrets and ConfigMaps. */
  classObjects: ClusterObject[];
  now: number;
}

export function stillRunning(sign: string): Refusal {
  return new Refusal(`the Go operator still appears to run: ${sign}; stop it first`);
}

/** What is left to do for one object, from the cluster's state alone. Throws a `Refusal`. */
export function planAdoption(target: Target, { objects, bindings }: Snapshot, options: PlanOptions): Plan {
  const { settings, elsewhere, classObjects, now } = options;
  const view = resolve({ parent: target.parent, children: [], related: [...objects, ...classObjects] }, settings);
  const { parent } = view.resolved;
  const named = (kind: string): ClusterObject | undefined =>
    objects.find((object) => object.kind === kind && object.metadata.name === childName(parent));
  const [secret, account] = [named("Secret"), named("ServiceAccount")];
  const input: AdoptionInput = { ...view, object: target.object, secret, account, objects, bindings, elsewhere, now };

  const taking = takeOver(input);
  const handing = handOver(input);
  const sign = handing.length > 0 ? evidenceOfGoOperator(elsewhere, now) : undefined;
  if (sign !== undefined) throw stillRunning(sign);
  if (taking.steps.length === 0) return { steps: afterMetacontroller(handing, input), notes: [] };
  if (isBeingDeleted(target.object)) {
    throw new Refusal("it is being deleted; delete its runners in GitLab yourself, then remove its finalizers");
  }

  const problems = problemsAfter(taking.steps, target, input, classObjects);
  // The service may well allow a namespace that we were not told of, and the old pod stays until it does.
  const isUncertain = ({ reason }: Problem): boolean => reason === "NamespaceNotAllowed";
  const certain = problems.filter((problem) => !isUncertain(problem));
  if (certain.length > 0) throw new Refusal(`the service could not run it: ${certain.map(describeFinding).join("; ")}`);
  const caveats = problems.map(
    (problem) => `unless the service has other settings than adopt: ${describeFinding(problem)}`,
  );
  return { steps: afterMetacontroller([...taking.steps, ...handing], input), notes: [...taking.notes, ...caveats] };
}

/** Only the probe, which takes its change back, may come before Metacontroller is known to be there. */
function afterMetacontroller(steps: Step[], input: AdoptionInput): Step[] {
  const firstLasting = steps.findIndex(({ action }) => action.kind !== "probe");
  return firstLasting < 0 ? steps : steps.toSpliced(firstLasting, 0, ...awaitMetacontroller(input));
}

/** What the hook would object to once these steps are taken. */
function problemsAfter(
  steps: Step[],
  { parent }: Target,
  { resolved, objects, settings, now }: AdoptionInput,
  classObjects: ClusterObject[],
): Problem[] {
  const written = steps.flatMap(({ action }) => (action.kind === "replace" ? [action.object] : []));
  const gone = oldManager(objects, "Deployment", resolved.parent).map(titleOf);
  const related = uniqueBy([...written, ...objects, ...classObjects], titleOf).filter(
    (object) => !gone.includes(titleOf(object)),
  );
  const checked = check(resolve({ parent, children: [], related }, settings), now);
  return [...checked.resolved.problems, ...checked.blockers].map((problem) => ({
    ...problem,
    // Replace the hook's advice, which is to run adopt.
    message:
      problem.reason === "NameConflict" ? `${problem.message.split(";")[0]}; delete or rename that` : problem.message,
  }));
}
