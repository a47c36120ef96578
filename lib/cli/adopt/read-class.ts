import { classLabel } from "../../api/class.ts";
import { GROUP } from "../../api/spec.ts";
import { pick } from "../../core/json.ts";
import { referencesOf } from "../../resolve/references.ts";
import type { Settings } from "../../settings/settings.ts";
import { type ClusterObject, clusterObject, isForbidden, type Kubectl, list } from "../kubectl.ts";
import { Refusal } from "./steps.ts";

/** A RunnerClass and what its plans need of its Secrets and ConfigMaps; nothing if there is no such class. */
export async function readClassObjects(
  kubectl: Kubectl,
  name: string,
  { classNamespace }: Settings,
): Promise<ClusterObject[]> {
  const read = (what: string, args: string[]): Promise<ClusterObject[]> =>
    list(kubectl, clusterObject, args).catch((error: unknown) => {
      if (!isForbidden(error)) throw error;
      throw new Refusal(
        `it names the RunnerClass ${name}, and you may not list ${what}; ask the class's owner to run adopt`,
      );
    });
  const resource = `runnerclasses.${GROUP}`;
  const [runnerClass] = await read(resource, [resource, `--field-selector=metadata.name=${name}`]);
  if (runnerClass === undefined) return [];

  // No plan depends on the access token, so a team that must not read it can still adopt its objects.
  const { Secret, ConfigMap } = referencesOf(pick(runnerClass.spec, (key) => key !== "access_token"));
  const kinds = [...(Secret.length > 0 ? ["secrets"] : []), ...(ConfigMap.length > 0 ? ["configmaps"] : [])];
  if (kinds.length === 0) return [runnerClass];
  const labelled = [kinds.join(), `--namespace=${classNamespace}`, `--selector=${classLabel(name)}`];
  return [runnerClass, ...(await read(`its ${kinds.join(" and ")} in the namespace ${classNamespace}`, labelled))];
}
