import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { generatedFiles } from "./api/publish/files.ts";
import { chartFiles } from "./chart/files.ts";

function write(files: Map<string, string>): void {
  for (const [path, content] of files) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
}

write(generatedFiles());
// Second, since the chart holds copies of the CRDs.
write(chartFiles((source) => readFileSync(source, "utf8")));
