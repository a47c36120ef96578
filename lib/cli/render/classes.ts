import { API_VERSION, CLASS_KIND } from "../../api/spec.ts";
import type { ObservedObject } from "../../protocol/objects.ts";
import { checkClass } from "../../resolve/check-class.ts";
import { classInput } from "../../resolve/class.ts";
import { readClassEnvelope } from "./envelope.ts";
import { assumedSettings, type RenderInput } from "./input.ts";
import { type Manifest, nearestFirst } from "./manifests.ts";
import { resolveClassReferences } from "./related.ts";
import { type Verdict, verdictOn } from "./verdict.ts";

/** A RunnerClass of the input. */
export interface GivenClass extends Verdict {
  name: string | undefined;
  file: string;
  /** What Metacontroller would send along with an object that names it: the class, its Secrets and ConfigMaps. */
  related: ObservedObject[];
}

export function classAsRelated(name: string, spec: unknown): ObservedObject {
  return { apiVersion: API_VERSION, kind: CLASS_KIND, metadata: { name }, spec };
}

/** Takes one RunnerClass as far as its own hook goes before it calls GitLab. */
export function evaluateClass(manifest: Manifest, input: RenderInput): GivenClass {
  const { file, value } = manifest;
  const { name, problems } = readClassEnvelope(manifest);
  if (name === undefined) return { manifest, name, file, related: [], errors: problems, warnings: [] };

  const settings = assumedSettings(input);
  const { classNamespace } = settings;
  const findByName = (wanted: string): Manifest[] => nearestFirst(input.named(classNamespace, wanted), manifest);
  const references = resolveClassReferences({ name, spec: value.spec }, classNamespace, findByName);
  const checked = checkClass(classInput(name, value.spec, references.related, settings), settings);
  return {
    ...verdictOn(manifest, { ...checked, problems: [...references.problems, ...checked.problems] }, problems),
    name,
    file,
    related: [classAsRelated(name, value.spec), ...references.related],
  };
}
