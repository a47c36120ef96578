import { childName, PARENT_LABEL } from "../../api/names.ts";
import { type ParentObject, readParent } from "../../api/parent.ts";
import { GROUP } from "../../api/spec.ts";
import type { Finding } from "../../core/finding.ts";
import { groupBy, isTable } from "../../core/json.ts";
import type { CompositeRequest } from "../../protocol/messages.ts";
import type { Child, ObservedObject } from "../../protocol/objects.ts";
import { check } from "../../render/check.ts";
import { resolve } from "../../resolve/request.ts";
import type { Settings } from "../../settings/settings.ts";
import { namespaceOf, readEnvelope } from "./envelope.ts";
import { type Manifest, metadataOf } from "./manifests.ts";
import { type FindByName, resolveReferences } from "./related.ts";

export interface RenderInput {
  named: ReturnType<typeof indexManifests>;
  /** For objects that name none. */
  namespace: string;
  settings: Settings;
  knowsBuildNamespaces: boolean;
}

export interface Rendering {
  request: CompositeRequest;
  children: Child[];
  config: string | undefined;
}

export interface Evaluation {
  errors: Finding<string>[];
  warnings: Finding<string>[];
  /** Only without errors. */
  rendering?: Rendering;
}

/** Finds the manifests of any kind that have a namespace and a name. */
export function indexManifests(
  manifests: Manifest[],
  fallback: string,
): (namespace: string, name: string) => Manifest[] {
  const groups = groupBy(manifests, (one) => JSON.stringify([namespaceOf(one, fallback), metadataOf(one).name]));
  return (namespace, name) => groups.get(JSON.stringify([namespace, name])) ?? [];
}

/** Takes one Runner or MultiRunner as far as the sync hook goes before it calls GitLab. */
export function evaluate(manifest: Manifest, input: RenderInput): Evaluation {
  const { parent, problems } = readEnvelope(manifest, input.namespace);
  if (parent === undefined) return { errors: problems, warnings: [] };

  // A repository may define one Secret once per cluster; the one in the same file is the likeliest.
  const findByName = (name: string): Manifest[] =>
    input
      .named(parent.metadata.namespace, name)
      .toSorted((a, b) => Number(b.file === manifest.file) - Number(a.file === manifest.file));
  const references = resolveReferences(parent, findByName);
  const request = { parent, children: [], related: references.related };
  const inCluster = { ...request, related: [...request.related, ...nameConflicts(parent, findByName)] };

  const { settings, knowsBuildNamespaces } = input;
  const assumed = knowsBuildNamespaces ? settings : { ...settings, buildNamespaces: [{ name: "*", from: ["*"] }] };
  const { resolved, blockers, dryRun } = check(resolve(inCluster, assumed), 0);
  const errors = [
    ...problems,
    ...resolved.warnings.filter(({ reason }) => reason === "UnknownField"),
    ...references.problems,
    ...resolved.problems,
    ...blockers,
  ];
  const warnings = [
    ...resolved.warnings.filter(({ reason }) => reason !== "UnknownField"),
    ...(knowsBuildNamespaces ? [] : otherBuildNamespaces(request, settings)),
  ];
  const { children, config } = dryRun;
  return { errors, warnings, ...(errors.length === 0 && { rendering: { request, children, config } }) };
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
