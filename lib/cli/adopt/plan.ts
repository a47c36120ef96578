import { childName } from "../../api/names.ts";
import { describeFinding, type Problem } from "../../core/finding.ts";
import { uniqueBy } from "../../core/json.ts";
import { isBeingDeleted } from "../../protocol/objects.ts";
import { classNameOf } from "../../resolve/class.ts";
import { resolve } from "../../resolve/request.ts";
import type { RequestView } from "../../resolve/view.ts";
import type { Settings } from "../../settings/settings.ts";
import { dryRun } from "../dry-run/dry-run.ts";
import { type ClusterObject, Objects, storedItem } from "../objects/objects.ts";
import { storedRequest, whyUnread } from "../request/request.ts";
import { claimNames } from "./claim-names.ts";
import { evidenceOfGoOperator, oldManager, stillRunning } from "./go-operator.ts";
import { awaitMetacontroller, handOver } from "./hand-over.ts";
import { describeEffects, describeStaleMarkers } from "./records.ts";
import { type AdoptionInput, type Plan, Refusal, type Step, titleOf } from "./steps.ts";
import { classSourcesOf, type Snapshot } from "./survey.ts";

export interface PlanOptions {
  settings: Settings;
  /** See `listClusterWide`. */
  elsewhere: ClusterObject[];
  now: number;
}

/** What is left to do for the object with this uid, from the cluster's state alone. Throws a `Refusal`. */
export function planAdoption(uid: string | undefined, snapshot: Snapshot, options: PlanOptions): Plan {
  const { targets, objects, bindings, classes } = snapshot;
  const { settings, elsewhere, now } = options;
  const target = targets.find(({ object }) => object.metadata.uid === uid);
  if (target === undefined) throw new Refusal("it was deleted meanwhile");
  const why = whyUnread(target.parent, classSourcesOf(target.parent, classes, settings), classes);
  if (why !== undefined) {
    const className = classNameOf(target.parent.spec);
    throw new Refusal(`it names the RunnerClass ${className}, and ${why}; ask the class's owner to run adopt`);
  }
  const viewWith = (nearby: ClusterObject[]): RequestView => {
    const stored = new Objects([...nearby.map((object) => storedItem(object)), ...classes.items]);
    return resolve(storedRequest(target.parent, stored, settings), settings);
  };
  const view = viewWith(objects);
  const { parent } = view.resolved;
  const named = (kind: string): ClusterObject | undefined =>
    objects.find((object) => object.kind === kind && object.metadata.name === childName(parent));
  const [secret, account] = [named("Secret"), named("ServiceAccount")];
  const input: AdoptionInput = { ...view, object: target.object, secret, account, objects, bindings, elsewhere, now };

  const claims = claimNames(input);
  const handing = handOver(input);
  const sign = handing.length > 0 ? evidenceOfGoOperator(elsewhere, now) : undefined;
  if (sign !== undefined) throw new Refusal(stillRunning(sign));
  if (claims.length === 0) return { steps: afterMetacontroller(handing, input), notes: [] };
  if (isBeingDeleted(target.object)) {
    throw new Refusal("it is being deleted; delete its runners in GitLab yourself, then remove its finalizers");
  }

  const written = claims.flatMap(({ action }) => (action.kind === "replace" ? [action.object] : []));
  const gone = oldManager(objects, "Deployment", parent).map(titleOf);
  const after = dryRun(
    viewWith(uniqueBy([...written, ...objects], titleOf).filter((one) => !gone.includes(titleOf(one)))),
  );
  const problems = after.problems.map(withOwnAdvice);
  // The service may well allow a namespace that we were not told of, and the old pod stays until it does.
  const isUncertain = ({ reason }: Problem): boolean => reason === "NamespaceNotAllowed";
  const certain = problems.filter((problem) => !isUncertain(problem));
  if (certain.length > 0) throw new Refusal(`the service could not run it: ${certain.map(describeFinding).join("; ")}`);
  const caveats = problems.map(
    (problem) => `unless the service has other settings than adopt: ${describeFinding(problem)}`,
  );
  const writesRecord = secret !== undefined && written.some(({ kind }) => kind === "Secret");
  const effects = writesRecord ? [...describeEffects(after), ...describeStaleMarkers(secret, after)] : [];
  return { steps: afterMetacontroller([...claims, ...handing], input), notes: [...effects, ...caveats] };
}

/** Puts the wait for Metacontroller before the first lasting change. The probe undoes its own change. */
function afterMetacontroller(steps: Step[], input: AdoptionInput): Step[] {
  const firstLasting = steps.findIndex(({ action }) => action.kind !== "probe");
  return firstLasting < 0 ? steps : steps.toSpliced(firstLasting, 0, ...awaitMetacontroller(input));
}

/** For a name that is taken the hook advises running adopt, which would be no help here. */
function withOwnAdvice(problem: Problem): Problem {
  if (problem.taken === undefined) return problem;
  const message = `these exist already and are not this object's children: ${problem.taken.join(", ")}; delete or rename them`;
  return { ...problem, message };
}
