import { describeFinding, type Finding } from "../../core/finding.ts";
import { resolveSettings } from "../../settings/resolve.ts";
import { loadConfigFile, type SettingsFlags } from "../options.ts";
import { print } from "../output.ts";
import { isMeantForUs } from "./envelope.ts";
import { evaluate, indexManifests } from "./evaluate.ts";
import { type Manifest, metadataOf, readInput } from "./manifests.ts";
import { maskRendering } from "./masking.ts";
import { childrenText, payloadText, tomlText } from "./output.ts";

export interface RenderFlags extends SettingsFlags {
  toml?: boolean;
  payload?: boolean;
  showTokens?: boolean;
  namespace: string;
}

export interface RenderResult {
  output: string;
  findings: string[];
  failed: boolean;
}

export async function render(files: string[], flags: RenderFlags): Promise<void> {
  const { output, findings, failed } = await renderFiles(files, flags);
  print(output);
  for (const finding of findings) console.error(finding);
  if (failed) process.exitCode = 1;
}

export async function renderFiles(files: string[], flags: RenderFlags): Promise<RenderResult> {
  const settings = resolveSettings(flags, await loadConfigFile(flags));
  const knowsBuildNamespaces = flags.config !== undefined || flags.allowedBuildNamespaces !== undefined;
  const { manifests, faults } = await readInput(files);
  const input = {
    named: indexManifests(manifests, flags.namespace),
    namespace: flags.namespace,
    settings,
    knowsBuildNamespaces,
  };
  const results = manifests.filter(isMeantForUs).map((manifest) => ({ manifest, ...evaluate(manifest, input) }));

  const findings = [
    ...faults.map(({ message }) => message.replace(": ", ": error: ")),
    ...results.flatMap(({ manifest, errors, warnings }) => [
      ...errors.map((error) => findingLine(manifest, "error", error)),
      ...warnings.map((warning) => findingLine(manifest, "warning", warning)),
    ]),
  ];
  const isEmpty = results.length === 0 && faults.length === 0;
  // A linter meets files that hold only other kinds; whoever asks for a config or a request expects one.
  const lacksSubject = isEmpty && Boolean(flags.toml || flags.payload);
  if (isEmpty) findings.push(`${lacksSubject ? "error" : "warning"}: the input holds no Runner or MultiRunner`);

  const renderings = results.flatMap(({ rendering }) => rendering ?? []);
  if (flags.payload && renderings.length > 1) {
    findings.push(`warning: ${renderings.length} requests, one a line; send each on its own`);
  }
  const format = flags.payload ? payloadText : flags.toml ? tomlText : childrenText;
  return {
    output: format(flags.showTokens ? renderings : renderings.map(maskRendering)),
    findings,
    failed: lacksSubject || faults.length > 0 || results.some(({ errors }) => errors.length > 0),
  };
}

function findingLine(manifest: Manifest, severity: "error" | "warning", finding: Finding<string>): string {
  // Escaped, so that a bad name cannot break the line.
  const subject = JSON.stringify(`${manifest.value.kind ?? "?"}/${metadataOf(manifest).name ?? "?"}`).slice(1, -1);
  return `${manifest.locate(finding.path ?? [])}: ${severity}: ${subject}: ${describeFinding(finding)}`;
}
