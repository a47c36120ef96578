import { z } from "zod";
import type { Table } from "../json.ts";
import { parseToml } from "./toml.ts";

const runnerTable = z.looseObject({ name: z.string(), url: z.string(), token: z.string() });
const storedConfig = z.looseObject({ runners: z.array(runnerTable).default([]) });
const jobPlacement = z.object({
  kubernetes: z.object({ namespace: z.string(), pod_disruption_budget: z.boolean().optional() }),
});

export interface RunnerTable extends Table {
  name: string;
  url: string;
  token: string;
}

export interface RunnerConfig {
  globals: Table;
  runners: RunnerTable[];
}

/** The config.toml that an earlier reply stored, if it still reads as one. */
export function readStoredConfig(text: string): RunnerConfig | undefined {
  const parsed = parseToml(text);
  if (!("table" in parsed) || !isStoredConfig(parsed.table)) return undefined;
  const { runners = [], ...globals } = parsed.table;
  return { globals, runners };
}

// A guard and not a parse, which would reorder the keys and so cause a write.
function isStoredConfig(table: Table): table is Table & { runners?: RunnerTable[] } {
  return storedConfig.safeParse(table).success;
}

export function configDocument({ globals, runners }: RunnerConfig): Table {
  return runners.length === 0 ? globals : { ...globals, runners };
}

export function jobPlacementOf(table: Table): z.output<typeof jobPlacement>["kubernetes"] | undefined {
  return jobPlacement.safeParse(table).data?.kubernetes;
}
