import { readFileSync, writeFileSync } from "node:fs";
import { generatedFiles } from "./api/publish/files.ts";
import { chartFiles } from "./chart/files.ts";

for (const [path, content] of generatedFiles()) writeFileSync(path, content);
// Second, since the chart holds copies of the CRDs.
for (const [path, content] of chartFiles((source) => readFileSync(source, "utf8"))) writeFileSync(path, content);
