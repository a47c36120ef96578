import { CLASS_KIND } from "../../api/spec.ts";
import { groupBy } from "../../core/json.ts";
import { resolveSettings } from "../../settings/resolve.ts";
import { loadConfigFile, type SettingsFlags } from "../options.ts";
import { print } from "../output.ts";
import { judgeAsWritten } from "./as-written.ts";
import { evaluateClass, type GivenClass } from "./classes.ts";
import { isMeantForUs } from "./envelope.ts";
import { evaluate } from "./evaluate.ts";
import { indexManifests } from "./input.ts";
import { type Manifest, readInput } from "./manifests.ts";
import { maskRendering } from "./masking.ts";
import { childrenText, payloadText, tomlText } from "./output.ts";
import { findingLines } from "./report.ts";
import { evaluateExtensions } from "./shoots.ts";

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
  const ours = manifests.filter(isMeantForUs);
  const isClass = ({ value }: Manifest): boolean => value.kind === CLASS_KIND;
  const classes = ours.filter(isClass).map((manifest) => judgeAsWritten(manifest, (one) => evaluateClass(one, input)));
  const classesByName = groupBy(classes, ({ name }) => name);
  const classesNamed = (name: string): GivenClass[] => classesByName.get(name) ?? [];
  const results = [
    ...ours
      .filter((one) => !isClass(one))
      .map((manifest) => judgeAsWritten(manifest, (one) => evaluate(one, input, classesNamed))),
    // No request to /sync stands for an Extension.
    ...(flags.payload ? [] : manifests.flatMap((manifest) => evaluateExtensions(manifest, input))),
  ];
  const verdicts = [...classes, ...results];

  const findings = [...faults.map(({ message }) => message.replace(": ", ": error: ")), ...findingLines(verdicts)];
  const isEmpty = results.length === 0 && faults.length === 0;
  // A linter meets files that hold only other kinds; whoever asks for a config or a request expects one.
  const lacksSubject = isEmpty && Boolean(flags.toml || flags.payload);
  if (lacksSubject || (isEmpty && classes.length === 0))
    findings.push(`${lacksSubject ? "error" : "warning"}: the input holds no Runner or MultiRunner`);

  const renderings = results.flatMap(({ rendering }) => rendering ?? []);
  if (flags.payload && renderings.length > 1) {
    findings.push(`warning: ${renderings.length} requests, one a line; send each on its own`);
  }
  const format = flags.payload ? payloadText : flags.toml ? tomlText : childrenText;
  return {
    output: format(flags.showTokens ? renderings : renderings.map(maskRendering)),
    findings,
    failed: lacksSubject || faults.length > 0 || verdicts.some(({ errors }) => errors.length > 0),
  };
}
