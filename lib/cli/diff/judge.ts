import { isDeepStrictEqual } from "node:util";
import type { ParentObject } from "../../api/parent.ts";
import { describeFinding, invalid, type Problem } from "../../core/finding.ts";
import { readEnvelope } from "../render/envelope.ts";
import { metadataOf } from "../render/manifests.ts";
import { type Verdict, verdictOn } from "../render/verdict.ts";
import { type Outcome, outcomeAfter, outcomeBefore } from "./outcome.ts";
import { predictAdded, predictEdit, predictRemoved } from "./predict.ts";
import type { ObjectReport, Prediction } from "./report.ts";
import { requestFor, type Scene } from "./request.ts";
import { type Item, storedSpec } from "./snapshot.ts";
import { childrenOf, classesOf } from "./subjects.ts";

/** A report, or errors, or neither for an object that the edit turns out not to reach. */
export interface Judgement {
  report?: ObjectReport;
  verdict?: Verdict;
}

interface Earlier {
  outcome: Outcome;
  uid: string | undefined;
  record: "read" | "assumed";
  assumptions: string[];
}

/** Says what the edit does to one object. */
export function judge(scene: Scene): Judgement {
  const { subject, edit, settings } = scene;
  const { kind, namespace, name, after: item } = subject;
  const reportOf = (change: ObjectReport["change"], prediction: Prediction, assumed: string[]): Judgement => {
    const assumptions = [...new Set([...prediction.assumptions, ...assumed])];
    return { report: { kind, namespace, name, change, ...prediction, assumptions } };
  };
  const earlier = subject.before && readEarlier(subject.before, scene);
  if (item === undefined)
    return earlier ? reportOf("removed", predictRemoved(earlier.outcome), earlier.assumptions) : {};

  const { manifest } = item;
  const { parent, problems: envelope } = readParentOf(item);
  if (parent === undefined) return { verdict: { manifest, errors: envelope, warnings: [] } };
  const built = requestFor({ ...parent, metadata: { ...parent.metadata, uid: earlier?.uid } }, scene, "after");
  const after = outcomeAfter(built.request, settings, earlier?.outcome.view.observed.record.runners ?? []);
  const isWritten = item !== subject.before;
  const problems = [...built.problems, ...after.problems, ...deletionProblems(scene)];
  const found = verdictOn(manifest, { problems, warnings: after.warnings }, envelope).errors;
  // What is wrong with somebody else's object already is not this edit's fault.
  const old = new Set(earlier?.outcome.problems.map(describeFinding));
  const errors = isWritten ? found : problems.filter((problem) => !old.has(describeFinding(problem)));
  if (errors.length > 0) return { verdict: { manifest, errors, warnings: [] } };
  if (earlier === undefined) return reportOf("added", predictAdded(after), built.assumptions);

  const prediction = predictEdit(earlier.outcome, after, earlier.record);
  const isChanged = prediction.manager.effects.length + prediction.entries.length + prediction.otherChanges.length > 0;
  const hasEditedClass = classesOf(item).some((address) => {
    const [was, is] = [edit.before.find(address), edit.input.find(address)];
    return is !== undefined && !isDeepStrictEqual(was && storedSpec(was), storedSpec(is));
  });
  const assumed = [...earlier.assumptions, ...built.assumptions];
  if (!isWritten && !isChanged && !hasEditedClass && assumed.length === 0) return {};
  return reportOf(isChanged ? "changed" : "unchanged", prediction, assumed);
}

function readParentOf(item: Item): { parent?: ParentObject; problems: Problem[] } {
  const { parent, problems } = readEnvelope(item.manifest, item.namespace);
  return { ...(parent && { parent: { ...parent, spec: storedSpec(item) } }), problems };
}

function readEarlier(item: Item, scene: Scene): Earlier | undefined {
  const { before } = scene.edit;
  const { parent } = readParentOf(item);
  if (parent === undefined) return undefined;
  const { request, assumptions } = requestFor(parent, scene, "before");
  const [secret] = childrenOf(item);
  const record = secret && before.knows(secret) ? "read" : "assumed";
  const outcome = outcomeBefore(request, scene.settings, record);
  const unread = "the runners and config.toml are as the live spec asks, since you may not read the Secrets";
  const [problem] = outcome.problems;
  const notes = [
    before.isCluster && unread,
    problem &&
      `the earlier spec was applied as far as it could be, although it has an error: ${describeFinding(problem)}`,
  ].filter((note) => typeof note === "string");
  return {
    outcome,
    uid: parent.metadata.uid,
    record,
    assumptions: [...(record === "read" ? [] : notes), ...assumptions],
  };
}

function deletionProblems({ subject: { before }, edit }: Scene): Problem[] {
  const isDeleted = edit.before.isCluster && before && metadataOf(before.manifest).deletionTimestamp;
  return isDeleted ? [invalid([], "is being deleted, so an edit does nothing; apply it once it is gone")] : [];
}
