import { CA_KEY, CONFIG_KEY, childName, RECORD_KEY } from "../../api/names.ts";
import { buildSecret } from "../../children/secret.ts";
import { isTable } from "../../core/json.ts";
import { controllerUid, isBeingDeleted, observedObject, readKey } from "../../protocol/objects.ts";
import { joinCertificates } from "../../resolve/credentials.ts";
import { type ClusterObject, isChild } from "../objects/objects.ts";
import { asChild, claimed, isClaimable, isEarlierChild, otherController, ownedBy } from "./claim.ts";
import { oldManager, TOKEN_KEY_PREFIX, tokenKeysOf } from "./go-operator.ts";
import { goRecord, restoredRecord } from "./records.ts";
import { type AdoptionInput, deleteOld, Refusal, replace, type Step, titleOf } from "./steps.ts";

/**
 * The steps that end the name conflict. The hook does nothing while the Secret is not its own, and once it acts it must
 * find the runners in the record, or it would create new ones. So one write gives it both.
 */
export function claimNames(input: AdoptionInput): Step[] {
  const { resolved, secret, account, objects } = input;
  const { parent } = resolved;
  // The old pod's token needs this ServiceAccount. Adopt it only if the hook returns it, or it would be deleted.
  const isAccountWanted = tokenKeysOf(secret).length > 0 && !resolved.manager?.spec.runner_service_account?.name;
  const claims = objects
    .filter((object) => isEarlierChild(object, parent) || (isAccountWanted && object === account))
    .filter((object) => isClaimable(object, parent))
    .map((object) => replace(asChild(object, parent), `make the ${titleOf(object)} a child`));
  return [...claimSecret(input), ...claims, ...freeDeploymentName(input)];
}

/**
 * The ReplicaSet gets a new controller and is not just orphaned: any Deployment with the same selector, such as that
 * of a MultiRunner of the same name, would adopt it and stop its pod with 30 s of grace.
 */
function freeDeploymentName({ resolved: { parent }, objects }: AdoptionInput): Step[] {
  const [object] = oldManager(objects, "Deployment", parent);
  if (object === undefined || isBeingDeleted(object)) return [];
  const spec = isTable(object.spec) ? object.spec : {};
  const paused = { ...object, spec: { ...spec, paused: true } };
  const pause = replace(paused, `pause the old ${titleOf(object)}, so that it starts nothing new`);
  const moves = oldManager(objects, "ReplicaSet", parent)
    .filter((set) => controllerUid(set) !== parent.uid && !isBeingDeleted(set))
    .map((set) => replace(ownedBy(set, parent), `make the ${parent.kind} the owner of the old ${titleOf(set)}`));
  const remark = ", whose selector cannot change, and leave its pod running";
  const removal = deleteOld(object, remark, { keepDependents: true });
  return [...(spec.paused ? [] : [pause]), ...moves, removal];
}

function claimSecret(input: AdoptionInput): Step[] {
  const { secret, resolved, observed } = input;
  const { parent } = resolved;
  if (secret === undefined) return withoutSecret(input);
  const hasRecord = readKey(secret, RECORD_KEY) !== undefined;
  if (hasRecord && isChild(secret, parent) && !observed.recordProblem) return [];
  checkSecret(secret, input);

  const record = hasRecord ? restoredRecord(secret, input) : goRecord(secret, input);
  // config.toml stays as it is; the hook renders it anew under the service's own settings.
  const applied = buildSecret(parent, readKey(secret, CONFIG_KEY) ?? "", record);
  const data = { ...keysOfOldPod(secret, input), ...observedObject.parse(applied).data };
  const child = claimed({ ...secret, data }, parent, applied);
  const write = replace(child, `record the runners in the ${titleOf(secret)} and make it a child`);
  const probe: Step = {
    sentence: `check that the Go operator no longer reacts to a change of the ${titleOf(secret)}`,
    action: { kind: "probe", object: ownedBy(secret, parent) },
  };
  return hasRecord ? [write] : [probe, write];
}

function checkSecret(secret: ClusterObject, { resolved }: AdoptionInput): void {
  const controller = otherController(secret, resolved.parent);
  if (controller !== undefined) throw new Refusal(`the ${titleOf(secret)} belongs to the ${controller}`);
  if (isBeingDeleted(secret)) {
    throw new Refusal(
      `the ${titleOf(secret)} is being deleted; remove its ownerReferences at once, so that its runners stay in GitLab, and restore it again without them`,
    );
  }
  if (readKey(secret, RECORD_KEY) === undefined && tokenKeysOf(secret).length === 0) {
    throw new Refusal(
      `the ${titleOf(secret)} is neither the Go operator's nor a restored one: it has no ${TOKEN_KEY_PREFIX}* key and no ${RECORD_KEY}`,
    );
  }
}

function withoutSecret({ resolved, previous, objects }: AdoptionInput): Step[] {
  const { parent } = resolved;
  const ids = [...previous.runners.values()].map(({ id }) => id);
  const leftBehind = objects.filter((object) => isEarlierChild(object, parent) && isClaimable(object, parent));
  const hasRemains = oldManager(objects, "Deployment", parent).length + leftBehind.length > 0;
  if (ids.length === 0 && !hasRemains) return [];
  const lost = ids.length > 0 ? `the token of runner ${ids.join(", ")}` : "the tokens";
  throw new Refusal(
    `the Secret ${parent.namespace}/${childName(parent)}, which holds ${lost}, is missing; restore it, or delete the other objects of that name to register anew`,
  );
}

/** The old pod reads its CA from the Secret, also after it has reloaded a config.toml that names a newer one. */
function keysOfOldPod(secret: ClusterObject, { resolved }: AdoptionInput): Record<string, string> {
  const keys = tokenKeysOf(secret);
  const ca = keys.length > 0 ? joinCertificates(readKey(secret, CA_KEY), resolved.instance?.ca) : undefined;
  return {
    ...Object.fromEntries(Object.entries(secret.data ?? {}).filter(([key]) => keys.includes(key))),
    ...(ca !== undefined && { [CA_KEY]: Buffer.from(ca).toString("base64") }),
  };
}
