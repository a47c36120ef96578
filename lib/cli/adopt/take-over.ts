import { CA_KEY, CONFIG_KEY, childMetadata, childName, RECORD_KEY } from "../../api/names.ts";
import { buildSecret } from "../../children/secret.ts";
import { isTable } from "../../core/json.ts";
import { controllerUid, isBeingDeleted, observedObject, readKey } from "../../protocol/objects.ts";
import { joinCertificates } from "../../resolve/credentials.ts";
import type { RequestView } from "../../resolve/request.ts";
import { claimed, isChild, otherController, ownedBy, reclaimedChildren } from "./claim.ts";
import { oldManager, TOKEN_KEY_PREFIX, tokenKeysOf } from "./go-operator.ts";
import type { ClusterObject } from "./kubectl.ts";
import { fatesOf, goRecord, restoredRecord } from "./records.ts";
import { type Plan, Refusal, type Step, titleOf } from "./steps.ts";

/** One object and all that its plan may depend on. */
export interface Scene extends RequestView {
  parent: ClusterObject;
  /** The objects with the children's name, whoever owns them. */
  secret: ClusterObject | undefined;
  account: ClusterObject | undefined;
  objects: ClusterObject[];
  bindings: ClusterObject[];
  elsewhere: ClusterObject[];
  now: number;
}

/**
 * The steps that end the name conflict. The Secret is first: its record makes the ids safe, and the hook goes on
 * doing nothing while any other name is taken.
 */
export function takeOver(scene: Scene): Plan {
  const { draft, secret, account, objects } = scene;
  const { owner } = draft;
  const { steps, notes } = takeSecret(scene);
  const children = reclaimedChildren(objects, owner);
  // The old pod's credentials are tied to this very account. One that the hook does not want, it would delete.
  const isAccountWanted = tokenKeysOf(secret).length > 0 && !draft.manager?.spec.runner_service_account?.name;
  if (isAccountWanted && account && !isChild(account, owner) && !children.some(({ kind }) => kind === account.kind)) {
    const bare = { apiVersion: "v1", kind: account.kind, metadata: childMetadata(owner, childName(owner)) };
    if (!otherController(account, owner)) children.push(claimed(account, owner, bare));
  }
  const claims = children.map(
    (object): Step => ({ sentence: `make the ${titleOf(object)} a child`, action: { kind: "replace", object } }),
  );
  return { steps: [...steps, ...claims, ...freeDeploymentName(scene)], notes };
}

/**
 * The ReplicaSet gets a new controller and is not just orphaned: any Deployment with the same selector, such as that
 * of a MultiRunner of the same name, would adopt it and stop its pod with 30 s of grace.
 */
function freeDeploymentName({ draft: { owner }, objects }: Scene): Step[] {
  const [object] = oldManager(objects, "Deployment", owner);
  if (object === undefined || isBeingDeleted(object)) return [];
  const spec = isTable(object.spec) ? object.spec : {};
  const pause: Step = {
    sentence: `pause the old ${titleOf(object)}, so that it starts nothing new`,
    action: { kind: "replace", object: { ...object, spec: { ...spec, paused: true } } },
  };
  const moves = oldManager(objects, "ReplicaSet", owner)
    .filter((replicaSet) => controllerUid(replicaSet) !== owner.uid && !isBeingDeleted(replicaSet))
    .map(
      (replicaSet): Step => ({
        sentence: `make the ${owner.kind} the owner of the old ${titleOf(replicaSet)}`,
        action: { kind: "replace", object: ownedBy(replicaSet, owner) },
      }),
    );
  const removal: Step = {
    sentence: `delete the old ${titleOf(object)}, whose selector cannot change, and leave its pod running`,
    action: { kind: "delete", object, keepDependents: true },
  };
  return [...(spec.paused ? [] : [pause]), ...moves, removal];
}

function takeSecret(scene: Scene): Plan {
  const { secret, draft, observed, previous } = scene;
  const { owner } = draft;
  if (secret === undefined) return withoutSecret(scene);
  const hasRecord = readKey(secret, RECORD_KEY) !== undefined;
  if (hasRecord && isChild(secret, owner) && !observed.recordProblem) return { steps: [], notes: [] };
  checkSecret(secret, scene);

  const record = hasRecord ? restoredRecord(secret, owner, scene.elsewhere) : goRecord({ ...scene, secret });
  // config.toml stays as it is; the hook renders it anew under the service's own settings.
  const applied = buildSecret(owner, readKey(secret, CONFIG_KEY) ?? "", record);
  const data = { ...keysOfOldPod(secret, scene), ...observedObject.parse(applied).data };
  const write: Step = {
    sentence: `record the runners in the ${titleOf(secret)} and make it a child`,
    action: { kind: "replace", object: claimed({ ...secret, data }, owner, applied) },
  };
  const probe: Step = {
    sentence: `check that the Go operator no longer reacts to a change of the ${titleOf(secret)}`,
    action: { kind: "probe", secret: ownedBy(secret, owner) },
  };
  return { steps: hasRecord ? [write] : [probe, write], notes: fatesOf(record, draft, previous) };
}

function checkSecret(secret: ClusterObject, { draft }: Scene): void {
  const controller = otherController(secret, draft.owner);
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

function withoutSecret({ draft, previous, objects }: Scene): Plan {
  const { owner } = draft;
  const ids = [...previous.runners.values()].map(({ id }) => id);
  const hasRemains = oldManager(objects, "Deployment", owner).length + reclaimedChildren(objects, owner).length > 0;
  if (ids.length === 0 && !hasRemains) return { steps: [], notes: [] };
  const lost = ids.length > 0 ? `the token of runner ${ids.join(", ")}` : "the tokens";
  throw new Refusal(
    `the Secret ${owner.namespace}/${childName(owner)}, which holds ${lost}, is missing; restore it, or delete the other objects of that name to register anew`,
  );
}

/** The old pod reads its CA from the Secret, also after it has reloaded a config.toml that names a newer one. */
function keysOfOldPod(secret: ClusterObject, { draft }: Scene): Record<string, string> {
  const keys = tokenKeysOf(secret);
  const ca = keys.length > 0 ? joinCertificates(readKey(secret, CA_KEY), draft.instance?.ca) : undefined;
  return {
    ...Object.fromEntries(Object.entries(secret.data ?? {}).filter(([key]) => keys.includes(key))),
    ...(ca !== undefined && { [CA_KEY]: Buffer.from(ca).toString("base64") }),
  };
}
