import { childName, PARENT_LABEL } from "../../api/names.ts";
import { type ParentObject, readParent } from "../../api/parent.ts";
import { GROUP } from "../../api/spec.ts";
import type { Finding, Problem } from "../../core/finding.ts";
import { isTable } from "../../core/json.ts";
import type { CompositeRequest } from "../../protocol/messages.ts";
import type { Child, ObservedObject } from "../../protocol/objects.ts";
import { check } from "../../render/check.ts";
import { classNameOf } from "../../resolve/class.ts";
import { resolve } from "../../resolve/request.ts";
import type { Settings } from "../../settings/settings.ts";
import type { GivenClass } from "./classes.ts";
import { readEnvelope } from "./envelope.ts";
import { assumedSettings, type RenderInput } from "./input.ts";
import { type Manifest, metadataOf, nearestFirst } from "./manifests.ts";
import { type FindByName, joinRelated, resolveReferences } from "./related.ts";
import { standInClass } from "./stand-in-class.ts";
import { unnamedInstance } from "./unnamed-instance.ts";
import { type Verdict, verdictOn } from "./verdict.ts";
import { judgeWithoutClass } from "./without-class.ts";

export interface Rendering {
  request: CompositeRequest;
  children: Child[];
  config: string | undefined;
}

export interface Evaluation extends Verdict {
  /** Only without errors. */
  rendering?: Rendering;
}

/** Takes one Runner or MultiRunner as far as the sync hook goes before it calls GitLab. */
export function evaluate(
  manifest: Manifest,
  input: RenderInput,
  classesNamed: (name: string) => GivenClass[],
): Evaluation {
  const { parent, problems } = readEnvelope(manifest, input.namespace);
  if (parent === undefined) return { manifest, errors: problems, warnings: [] };

  const { namespace } = parent.metadata;
  const findByName = (name: string): Manifest[] => nearestFirst(input.named(namespace, name), manifest);
  const references = resolveReferences(parent.spec, namespace, findByName);
  const className = classNameOf(parent.spec);
  const [given] = className === undefined ? [] : nearestFirst(classesNamed(className), manifest);
  const request = { parent, children: [], related: joinRelated(references.related, given?.related ?? []) };

  const settings = assumedSettings(input);
  const absentClass = given ? undefined : className;
  const standIn = absentClass === undefined ? [] : standInClass(absentClass, parent.spec, settings);
  const inCluster = { ...request, related: [...request.related, ...standIn, ...nameConflicts(parent, findByName)] };
  const { resolved, blockers, dryRun } = check(resolve(inCluster, settings), 0);
  const found =
    absentClass === undefined
      ? { problems: resolved.problems.map(forReaderOfClass), warnings: resolved.warnings, open: [], isWhole: true }
      : judgeWithoutClass({ name: absentClass, request, settings }, resolved.problems);

  const all = [...references.problems, ...found.problems, ...blockers];
  const { errors, warnings } = verdictOn(manifest, { problems: all, warnings: found.warnings }, problems);
  const unchecked = input.knowsBuildNamespaces ? [] : otherBuildNamespaces(inCluster, input.settings);
  // An object with an error sends its token nowhere.
  const unnamed = errors.length > 0 ? [] : unnamedInstance(parent.spec, given?.manifest);
  const { children, config } = found.isWhole ? dryRun : { children: [], config: undefined };
  return {
    manifest,
    errors,
    warnings: [...found.open, ...warnings, ...unchecked, ...unnamed],
    classVerdict: given,
    ...(errors.length === 0 && { rendering: { request, children, config } }),
  };
}

/** The hook points to the class's status, which a manifest does not have. */
function forReaderOfClass(problem: Problem): Problem {
  return problem.reason === "ClassInvalid" ? { ...problem, message: "names a RunnerClass that has errors" } : problem;
}

function otherBuildNamespaces(request: CompositeRequest, settings: Settings): Finding<string>[] {
  const message =
    "is not this object's namespace, so the service must allow it; pass --config or --allowed-build-namespaces to check";
  return resolve(request, settings)
    .resolved.problems.filter(({ reason }) => reason === "NamespaceNotAllowed")
    .map((problem) => ({ ...problem, message }));
}

/** The user's objects whose name conflicts with a child's. Exported children of either operator do not count. */
function nameConflicts(parent: ParentObject, findByName: FindByName): ObservedObject[] {
  const name = childName(readParent(parent));
  return findByName(name).flatMap((manifest) => {
    const { labels, ownerReferences } = metadataOf(manifest);
    const isChild =
      (isTable(labels) && PARENT_LABEL in labels) ||
      [ownerReferences].flat().some((one) => isControlledBy(one, parent));
    return isChild ? [] : [{ kind: String(manifest.value.kind), metadata: { name } }];
  });
}

function isControlledBy(reference: unknown, { kind, metadata: { name, uid } }: ParentObject): boolean {
  if (!isTable(reference) || reference.controller !== true) return false;
  const isNamed =
    String(reference.apiVersion).startsWith(`${GROUP}/`) && reference.kind === kind && reference.name === name;
  return isNamed && (uid === undefined || reference.uid === uid);
}
