// A providerConfig in a Shoot or an Extension. The garden accepts any, so this is the only check before the seed's.
import { z } from "zod";
import { DNS_LABEL } from "../../api/parent.ts";
import type { Finding } from "../../core/finding.ts";
import { isTable, type Path } from "../../core/json.ts";
import { objectsForShoot } from "../../gardener/bundle.ts";
import { isOurs } from "../../gardener/extension.ts";
import { bundleName, EXTENSIONS_API, MANAGER_NAMESPACE, REFERENCE_PREFIX } from "../../gardener/names.ts";
import { readProviderConfig } from "../../gardener/provider-config.ts";
import { listedOnly, resolveForShoot } from "../../gardener/resolve.ts";
import { type ListedResources, shootResources } from "../../gardener/shoot.ts";
import { check } from "../../render/check.ts";
import { SEED_URLS } from "../../settings/resolve.ts";
import { mayCall, type Settings } from "../../settings/settings.ts";
import { judgeAsWritten } from "./as-written.ts";
import { namespaceOf } from "./envelope.ts";
import type { Evaluation } from "./evaluate.ts";
import type { RenderInput } from "./input.ts";
import { type Manifest, metadataOf, nearestFirst, partOf } from "./manifests.ts";
import { resolveReferences } from "./related.ts";
import { unnamedInstance } from "./unnamed-instance.ts";
import { verdictOn } from "./verdict.ts";

/** As long as a real one, since it is in every child's labels and so counts towards the bundle's size. */
const PLACEHOLDER_UID = "00000000-0000-0000-0000-000000000000";

const seedNamespace = z.string().regex(DNS_LABEL).catch("shoot--project--name");

/** Where a providerConfig stands. */
interface Place {
  path: Path;
  config: unknown;
  /** The shoot's namespace in the seed. */
  technicalId: string;
  /** Put before the name of a Secret or ConfigMap, to find it beside the manifest. */
  prefix: string;
  /** Undefined for an Extension, which does not show what its Shoot lists. */
  listed: ListedResources | undefined;
}

/** One result for each extension of our type that the manifest asks for; none for any other manifest. */
export function evaluateExtensions(manifest: Manifest, input: RenderInput): Evaluation[] {
  const namespace = String(namespaceOf(manifest, input.namespace));
  return placesIn(manifest, namespace).map((place) => {
    const findByName = (name: string): Manifest[] =>
      nearestFirst(input.named(namespace, place.prefix + name), manifest);
    const part = partOf(manifest, place.path, isTable(place.config) ? place.config : {});
    const result = judgeAsWritten(part, (one) => evaluateConfig(one, { ...place, findByName }, input.settings));
    const located = (finding: Finding<string>): Finding<string> => ({
      ...finding,
      path: [...place.path, ...(finding.path ?? [])],
    });
    return { ...result, manifest, errors: result.errors.map(located), warnings: result.warnings.map(located) };
  });
}

function placesIn(manifest: Manifest, namespace: string): Place[] {
  const { apiVersion, kind, spec } = manifest.value;
  if (!isTable(spec)) return [];
  if (apiVersion === EXTENSIONS_API && kind === "Extension" && isOurs({ spec })) {
    const place = { technicalId: seedNamespace.parse(namespace), prefix: REFERENCE_PREFIX, listed: undefined };
    return [{ ...place, path: ["spec", "providerConfig"], config: spec.providerConfig }];
  }
  if (apiVersion !== "core.gardener.cloud/v1beta1" || kind !== "Shoot" || !Array.isArray(spec.extensions)) return [];
  const place = {
    technicalId: seedNamespace.parse(
      `shoot--${namespace.replace(/^garden-/, "")}--${metadataOf(manifest).name ?? "name"}`,
    ),
    prefix: "",
    listed: shootResources.catch([]).parse(spec.resources),
  };
  return spec.extensions.flatMap((item: unknown, index) =>
    isTable(item) && isOurs({ spec: item }) && item.disabled !== true
      ? [{ ...place, path: ["spec", "extensions", index, "providerConfig"], config: item.providerConfig }]
      : [],
  );
}

function evaluateConfig(
  manifest: Manifest,
  { technicalId, listed, findByName }: Place & { findByName: (name: string) => Manifest[] },
  settings: Settings,
): Evaluation {
  const config = readProviderConfig(manifest.value, undefined);
  const { kind, spec } = config;
  const references = resolveReferences(spec, MANAGER_NAMESPACE, findByName);
  const request = {
    parent: {
      kind,
      metadata: { name: technicalId, namespace: MANAGER_NAMESPACE, uid: PLACEHOLDER_UID, generation: 1 },
      spec,
    },
    children: [],
    related: listed ? listedOnly(references.related, listed) : references.related,
  };
  const view = resolveForShoot(request, { config, bundle: bundleName(PLACEHOLDER_UID) }, settings);
  const { resolved, dryRun } = check(view, 0);
  const problems = [...references.problems, ...resolved.problems];
  const verdict = verdictOn(manifest, { problems, warnings: resolved.warnings }, []);
  if (verdict.errors.length > 0) return verdict;
  return {
    ...verdict,
    warnings: [
      ...verdict.warnings,
      ...unnamedInstance(spec, undefined),
      ...otherInstance(resolved.instance?.url, settings),
    ],
    rendering: { request, children: objectsForShoot(dryRun.children, settings.binderImage), config: dryRun.config },
  };
}

function otherInstance(url: string | undefined, settings: Settings): Finding<string>[] {
  if (url === undefined || settings.allowedGitLabUrls || mayCall({ ...settings, allowedGitLabUrls: SEED_URLS }, url))
    return [];
  const message = "is not gitlab.com, so the seed's operator must allow it; pass --allowed-gitlab-urls to check";
  return [{ reason: "GitLabUrlNotAllowed", path: ["spec", "gitlab_instance_url"], message }];
}
