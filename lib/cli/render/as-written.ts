// What only a manifest shows, because Flux, kubectl or the API server has dealt with it before the hook sees the object.
import type { Finding } from "../../core/finding.ts";
import { formatPath, isTable, type Path, type Table } from "../../core/json.ts";
import { hasVariable, withPlaceholders } from "../variables.ts";
import type { Manifest } from "./manifests.ts";
import type { Verdict } from "./verdict.ts";

const SUBSTITUTED = "holds a variable for Flux to fill in, so it is not checked and the output has a placeholder";
const REPEATED = "is given twice; kubectl takes the last value, and kustomize refuses the file";
const NULL_ID =
  "is null, which the API server drops, so the default id stays; for none, set runner_arbitrary_uid: true";

/** The verdict on a manifest as it would be applied, with warnings on how it is written. */
export function judgeAsWritten<Result extends Verdict>(
  manifest: Manifest,
  judge: (manifest: Manifest) => Result,
): Result {
  const ownPaths = ({ errors }: Verdict): Path[] =>
    errors.flatMap(({ path, inClass }) => (path && !inClass ? [path] : []));
  const { value, replaced } = hasVariable(JSON.stringify(manifest.value))
    ? withPlaceholders(manifest.value, (object) => ownPaths(judge({ ...manifest, value: object })))
    : { value: manifest.value, replaced: [] };
  const result = judge({ ...manifest, value });
  const unknown = new Set(replaced.map(formatPath));
  const isOfKnownValue = ({ path = [], inClass }: Finding<string>): boolean =>
    inClass !== undefined || !unknown.has(formatPath(path));
  const warnings = [
    ...replaced.map((path) => ({ reason: "Variable", path, message: SUBSTITUTED })),
    ...manifest.repeatedKeys.map((path) => ({ reason: "RepeatedKey", path, message: REPEATED })),
    ...nullIds(value).map((path) => ({ reason: "NoEffect", path, message: NULL_ID })),
    ...result.warnings.filter(isOfKnownValue),
  ];
  return { ...result, manifest, errors: result.errors.filter(isOfKnownValue), warnings };
}

/** In Helm values a null removes a default, so people write it here too. */
function nullIds({ spec }: Table): Path[] {
  if (!isTable(spec)) return [];
  const [base, fields] = isTable(spec.defaults) ? [["spec", "defaults"], spec.defaults] : [["spec"], spec];
  if (fields.runner_arbitrary_uid) return [];
  return ["runner_pod_security_context", "runner_security_context"].flatMap((field) => {
    const context = fields[field];
    const nulls = isTable(context) ? ["runAsUser", "runAsGroup"].filter((key) => context[key] === null) : [];
    return nulls.map((key) => [...base, field, key]);
  });
}
