import type { SizeLimits } from "../../core/json.ts";

// Listed in docs/commands.md.

export const MOST_MEBIBYTES = 2;
/** Counts the file together with the YAML and TOML inside it. */
export const MOST_INPUT: SizeLimits = { values: 20_000, levels: 64, size: 4_000_000 };
/** Documents of values, and Helm parameters. Each is merged over all before it. */
export const MOST_LAYERS = 200;
/** Settings of one runner that must be fixed or removed. Each costs a check of the whole object. */
export const MOST_PROBLEMS = 100;
export const MOST_TEMPLATE_ACTIONS = 500;
/** For all templates of the file together. */
export const MOST_HELM_SECONDS = 20;
/** In characters, before and after it is filled in. */
export const LONGEST_TEMPLATE = 200_000;
