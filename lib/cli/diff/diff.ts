import { CLASS_KIND } from "../../api/spec.ts";
import { InputError } from "../../core/documents.ts";
import { resolveSettings } from "../../settings/resolve.ts";
import { createKubectl, type Kubectl } from "../kubectl.ts";
import { type ClusterFlags, loadConfigFile } from "../options.ts";
import { exitOnFailedWrites, print } from "../output.ts";
import { assumedSettings } from "../render/input.ts";
import { type Manifest, metadataOf, readInput } from "../render/manifests.ts";
import { compare } from "./compare.ts";
import type { Effect } from "./effects.ts";
import { contextNamespace, readCluster } from "./read-cluster.ts";
import type { Report } from "./report.ts";
import { isRelevant, snapshotOf } from "./snapshot.ts";
import { reportText } from "./text.ts";

const FOUND_EFFECT = 1;
const ERROR = 2;

export interface DiffFlags extends ClusterFlags {
  from?: string;
  failOn?: Effect[];
  output: "text" | "json";
}

export async function diff(files: string[], flags: DiffFlags): Promise<void> {
  exitOnFailedWrites(ERROR);
  // Also a fault of our own, which Node would end with the status that means an effect.
  const report = await diffFiles(files, flags, createKubectl(flags)).catch((error: unknown) =>
    failure([`error: ${error instanceof Error && !(error instanceof InputError) ? error.stack : messageOf(error)}`]),
  );
  if (report.errors.length > 0) process.exitCode = ERROR;
  else if (report.effects.some((effect) => flags.failOn?.includes(effect))) process.exitCode = FOUND_EFFECT;
  print(flags.output === "json" ? `${JSON.stringify(report, undefined, 2)}\n` : reportText(report));
  for (const warning of report.warnings) console.error(`warning: ${warning}`);
  for (const error of report.errors) console.error(error);
}

export async function diffFiles(files: string[], flags: Omit<DiffFlags, "output">, kubectl: Kubectl): Promise<Report> {
  const { from } = flags;
  if (from === "-" && files.includes("-"))
    throw new InputError("standard input can be only one side of the comparison");
  const settings = assumedSettings({
    settings: resolveSettings(flags, await loadConfigFile(flags)),
    knowsBuildNamespaces: flags.config !== undefined || flags.allowedBuildNamespaces !== undefined,
  });
  const [given, earlier] = [await readInput(files), await readInput(from === undefined ? [] : [from])];
  // What could not be read would show as removed or added.
  const faults = [...given.faults, ...earlier.faults];
  if (faults.length > 0) return failure(faults.map(({ message }) => message.replace(": ", ": error: ")));

  const asksKubectl = from === undefined && needsNamespace(given.manifests);
  const namespace = flags.namespace ?? (asksKubectl ? await contextNamespace(kubectl) : "default");
  const input = snapshotOf(given.manifests, namespace);
  const { before, warnings } =
    from === undefined
      ? await readCluster(kubectl, input, { namespace, classNamespace: settings.classNamespace })
      : { before: snapshotOf(earlier.manifests, namespace), warnings: [] };
  const report = compare({ before, input }, settings);
  return { ...report, warnings: [...warnings, ...report.warnings] };
}

/** Classes alone need one too, for a caller who may not list all namespaces. */
function needsNamespace(manifests: Manifest[]): boolean {
  const namespaced = manifests.filter((manifest) => isRelevant(manifest) && manifest.value.kind !== CLASS_KIND);
  return namespaced.length === 0 || namespaced.some((manifest) => !metadataOf(manifest).namespace);
}

function failure(errors: string[]): Report {
  return { effects: [], objects: [], warnings: [], errors };
}

function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
