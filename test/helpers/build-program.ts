import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const path = (relative) => fileURLToPath(new URL(`../../${relative}`, import.meta.url));

/** Vitest's global setup. Tests start the program some hundred times, and from source each start takes twice as long. */
export async function setup() {
  const outdir = path("node_modules/.cache/program");
  await build({
    entryPoints: [path("hooks/main.ts")],
    outdir,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    packages: "external",
  });
  process.env.BUILT_PROGRAM = `${outdir}/main.mjs`;
}
