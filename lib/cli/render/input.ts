import { groupBy } from "../../core/json.ts";
import type { Settings } from "../../settings/settings.ts";
import { namespaceOf } from "./envelope.ts";
import { type Manifest, metadataOf } from "./manifests.ts";

export interface RenderInput {
  named: ReturnType<typeof indexManifests>;
  /** For objects that name none. */
  namespace: string;
  settings: Settings;
  knowsBuildNamespaces: boolean;
}

/** Finds the manifests of any kind that have a namespace and a name. */
export function indexManifests(
  manifests: Manifest[],
  fallback: string,
): (namespace: string, name: string) => Manifest[] {
  const groups = groupBy(manifests, (one) => JSON.stringify([namespaceOf(one, fallback), metadataOf(one).name]));
  return (namespace, name) => groups.get(JSON.stringify([namespace, name])) ?? [];
}

/** The settings, with every build namespace allowed if the service's list is unknown. */
export function assumedSettings({
  settings,
  knowsBuildNamespaces,
}: Pick<RenderInput, "settings" | "knowsBuildNamespaces">): Settings {
  return knowsBuildNamespaces ? settings : { ...settings, buildNamespaces: [{ name: "*", from: ["*"] }] };
}
