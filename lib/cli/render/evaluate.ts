import { type ParentObject, readOwner } from "../../api/owner.ts";
import { GROUP } from "../../api/spec.ts";
import { childName, OWNER_LABEL } from "../../children/names.ts";
import { prepare, readRequest } from "../../desired/prepare.ts";
import { isTable } from "../../json.ts";
import type { CompositeRequest } from "../../protocol/messages.ts";
import type { Child, ObservedObject } from "../../protocol/objects.ts";
import type { Settings } from "../../settings/settings.ts";
import type { Finding } from "../../status/finding.ts";
import { namespaceOf, readEnvelope } from "./envelope.ts";
import { type Manifest, metadataOf } from "./manifests.ts";
import { resolveReferences } from "./related.ts";

export interface Surroundings {
  manifests: Manifest[];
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

/** Takes one Runner or MultiRunner as far as the sync hook goes before it calls GitLab. */
export function evaluate(manifest: Manifest, around: Surroundings): Evaluation {
  const { parent, problems } = readEnvelope(manifest, around.namespace);
  if (parent === undefined) return { errors: problems, warnings: [] };

  const nearby = around.manifests.filter((one) => namespaceOf(one, around.namespace) === parent.metadata.namespace);
  // A repository may define one Secret once per cluster; the one in the same file is the likeliest.
  const neighbours = nearby.toSorted((a, b) => Number(b.file === manifest.file) - Number(a.file === manifest.file));
  const references = resolveReferences(parent, neighbours);
  const request = { parent, children: [], related: references.related };
  const inCluster = { ...request, related: [...request.related, ...namesakes(parent, neighbours)] };

  const { settings, knowsBuildNamespaces } = around;
  const assumed = knowsBuildNamespaces ? settings : { ...settings, buildNamespaces: [{ name: "*", from: ["*"] }] };
  const { draft, obstacles, projection } = prepare(readRequest(inCluster, assumed), 0);
  const errors = [
    ...problems,
    ...draft.warnings.filter(({ reason }) => reason === "UnknownField"),
    ...references.problems,
    ...draft.problems,
    ...obstacles,
  ];
  const warnings = [
    ...draft.warnings.filter(({ reason }) => reason !== "UnknownField"),
    ...(knowsBuildNamespaces ? [] : otherBuildNamespaces(request, settings)),
  ];
  const { children, config } = projection.assembly;
  return { errors, warnings, ...(errors.length === 0 && { rendering: { request, children, config } }) };
}

function otherBuildNamespaces(request: CompositeRequest, settings: Settings): Finding<string>[] {
  const message =
    "is not this object's namespace, so the service must allow it; pass --config or --allowed-build-namespaces to check";
  return readRequest(request, settings)
    .draft.problems.filter(({ reason }) => reason === "NamespaceNotAllowed")
    .map((problem) => ({ ...problem, message }));
}

/** The user's own objects that would stand in a child's way. Either operator's exported children are not. */
function namesakes(parent: ParentObject, neighbours: Manifest[]): ObservedObject[] {
  const name = childName(readOwner(parent));
  return neighbours.flatMap((neighbour) => {
    const { name: written, labels, ownerReferences } = metadataOf(neighbour);
    const isChild =
      (isTable(labels) && OWNER_LABEL in labels) || [ownerReferences].flat().some((one) => isControlledBy(one, parent));
    return written === name && !isChild ? [{ kind: String(neighbour.value.kind), metadata: { name } }] : [];
  });
}

function isControlledBy(reference: unknown, { kind, metadata: { name, uid } }: ParentObject): boolean {
  if (!isTable(reference) || reference.controller !== true) return false;
  const isNamed =
    String(reference.apiVersion).startsWith(`${GROUP}/`) && reference.kind === kind && reference.name === name;
  return isNamed && (uid === undefined || reference.uid === uid);
}
