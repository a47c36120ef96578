import { stringify } from "yaml";
import { API_VERSION } from "../../api/spec.ts";
import type { Rendering } from "./evaluate.ts";

export function childrenText(renderings: Rendering[]): string {
  // YAML 1.1, as kubectl reads it, so that text such as `on` keeps its quotes.
  const options = { version: "1.1", lineWidth: 0, aliasDuplicateObjects: false } as const;
  return renderings
    .flatMap(({ children }) => children)
    .map((child) => stringify(child, options))
    .join("---\n");
}

export function tomlText(renderings: Rendering[]): string {
  return renderings
    .map(({ config = "", request: { parent } }) => {
      const heading = `# ${parent.kind} ${parent.metadata.namespace}/${parent.metadata.name}\n`;
      return renderings.length > 1 ? heading + config : config;
    })
    .join("\n");
}

/** One request per line. The uid is left out, or sending it would take over the live object's runners. */
export function payloadText(renderings: Rendering[]): string {
  return renderings
    .map(({ request: { parent, related } }) => {
      const { name, namespace } = parent.metadata;
      const ofKind = (kind: string): object =>
        Object.fromEntries(related.filter((one) => one.kind === kind).map((one) => [one.metadata.name, one]));
      const request = {
        parent: { apiVersion: API_VERSION, kind: parent.kind, metadata: { name, namespace }, spec: parent.spec },
        children: {},
        related: { "Secret.v1": ofKind("Secret"), "ConfigMap.v1": ofKind("ConfigMap") },
      };
      return `${JSON.stringify(request)}\n`;
    })
    .join("");
}
