import { CONFIG_KEY } from "../../api/names.ts";
import { maskConfig } from "../../config/mask.ts";
import { type RunnerConfig, readStoredConfig } from "../../config/runner-config.ts";
import { isTable, mapValues, type Table } from "../../core/json.ts";
import { writeToml } from "../../core/toml.ts";
import type { Child } from "../../protocol/objects.ts";
import { maskText, maskVariable } from "../secrecy.ts";
import type { Rendering } from "./evaluate.ts";

/** The record needs no masking: nothing is registered offline, so its tokens are placeholders. */
export function maskRendering(rendering: Rendering): Rendering {
  if (rendering.config === undefined) return rendering;
  const config = maskToml(rendering.config);
  const children = rendering.children.map((child): Child => {
    if (child.kind === "Deployment") return { ...child, spec: maskPodVariables(child.spec) };
    if (child.kind !== "Secret" || !isTable(child.data)) return child;
    return { ...child, data: { ...child.data, [CONFIG_KEY]: Buffer.from(config).toString("base64") } };
  });
  return { ...rendering, config, children };
}

function maskToml(text: string): string {
  const config = readStoredConfig(text);
  if (config === undefined) throw new Error("the rendered config.toml does not read back");
  return writeToml(maskedDocument(config));
}

/** As the ConfigMap's copy, except that ordinary variables stay readable. */
export function maskedDocument(config: RunnerConfig): Table {
  const runners = config.runners.map((table) => {
    const { environment } = table;
    const variables = Array.isArray(environment) && { environment: environment.map(String).map(maskText) };
    return { ...maskConfig(table, "runners"), ...variables };
  });
  return { ...maskConfig(config.globals), ...(runners.length > 0 && { runners }) };
}

function maskPodVariables(node: unknown): unknown {
  if (Array.isArray(node)) return node.map(maskPodVariables);
  if (!isTable(node)) return node;
  const { name, value } = node;
  if (typeof name === "string" && typeof value === "string") return { ...node, value: maskVariable(name, value) };
  return mapValues(node, maskPodVariables);
}
