import { randomUUID } from "node:crypto";
import { notReady } from "../../../fakes/gardener/gardenlet.ts";
import { eventually } from "../../loopback.ts";
import { resourcePath } from "../api.ts";
import { createNamespace } from "../scenario-objects.ts";
import { restoreState, saveState } from "./shoot-state.ts";

export const EXTENSIONS_API = "extensions.gardener.cloud/v1alpha1";
const TYPE = "gitlab-runner";
const OPERATION = "gardener.cloud/operation";
const TIMESTAMP = "gardener.cloud/timestamp";

/** gardenlet's rule for a migration looks at nothing else. */
const hasMigrated = ({ status }) =>
  status.lastOperation.type === "Migrate" && status.lastOperation.state === "Succeeded";

/**
 * Plays gardenlet for one Shoot, whose namespace in the seed is `namespace`. A test changes `garden`, as the owner
 * would, and the seed learns of it with the next flow.
 */
export function playGardenlet(api, namespace) {
  const garden = {
    providerConfig: undefined,
    /** The project's Secrets that the Shoot lists in `spec.resources`, by name. */
    secrets: {},
    isHibernated: false,
  };
  const uid = randomUUID();
  const copied = new Set();
  let requestedAt = "";

  const extension = () => api.get("Extension", namespace, TYPE);

  /** Creates the object, or replaces the fields at `paths` whatever else has changed. */
  const put = async (object, paths) => {
    const { kind, metadata } = object;
    if (!(await api.get(kind, metadata.namespace, metadata.name))) return api.create(object);
    const json = paths.map((keys) => ({
      op: "add",
      path: keys.map((key) => `/${key.replaceAll("/", "~1")}`).join(""),
      value: keys.reduce((value, key) => value[key], object),
    }));
    const headers = { "content-type": "application/json-patch+json" };
    return api.send("PATCH", resourcePath(kind, metadata.namespace, metadata.name), { json, headers });
  };

  const writeCluster = (operation, metadata = {}) => {
    const resources = Object.keys(garden.secrets).map((name) => ({
      name: `alias-of-${name}`,
      resourceRef: { apiVersion: "v1", kind: "Secret", name },
    }));
    const shoot = {
      apiVersion: "core.gardener.cloud/v1beta1",
      kind: "Shoot",
      metadata: { name: "ci", namespace: "garden-dev", uid, ...metadata },
      spec: { resources, hibernation: { enabled: garden.isHibernated } },
      status: { technicalID: namespace, lastOperation: { type: operation, state: "Processing" } },
    };
    const spec = { cloudProfile: {}, seed: {}, shoot };
    return put({ apiVersion: EXTENSIONS_API, kind: "Cluster", metadata: { name: namespace }, spec }, [["spec"]]);
  };

  const copySecrets = async () => {
    for (const [name, stringData] of Object.entries(garden.secrets)) {
      const metadata = { name: `ref-${name}`, namespace };
      await put({ apiVersion: "v1", kind: "Secret", metadata, stringData }, [["stringData"]]);
      copied.add(name);
    }
    for (const name of copied) if (!(name in garden.secrets)) await api.delete("Secret", namespace, `ref-${name}`);
  };

  const prepare = async (operation) => {
    if (!(await api.get("Namespace", "", namespace))) await createNamespace(api, namespace);
    await writeCluster(operation);
    await copySecrets();
  };

  const stamped = (annotations) => {
    requestedAt = new Date().toISOString();
    return { ...annotations, [TIMESTAMP]: requestedAt };
  };
  const annotate = (annotations) =>
    api.patch("Extension", namespace, TYPE, { metadata: { annotations: stamped(annotations) } });

  const deploy = (operation) => {
    const metadata = { name: TYPE, namespace, annotations: stamped({ [OPERATION]: operation }) };
    const spec = { type: TYPE, providerConfig: garden.providerConfig };
    const paths = [["spec"], ...[OPERATION, TIMESTAMP].map((key) => ["metadata", "annotations", key])];
    return put({ apiVersion: EXTENSIONS_API, kind: "Extension", metadata, spec }, paths);
  };

  /** Resolves to the status of the first version of the Extension that `objection` has nothing against. */
  const waitFor = (what, objection) =>
    eventually(`the Extension ${what}`, async () => {
      const seen = await extension();
      const reason = objection(seen);
      if (reason) throw new Error(`${reason}; its status is ${JSON.stringify(seen.status)}`);
      return seen.status;
    });

  const whyNotReady = (seen) =>
    seen.metadata.annotations[TIMESTAMP] === requestedAt ? notReady(seen) : "the timestamp is not gardenlet's";

  const remove = async () => {
    await annotate({ "confirmation.gardener.cloud/deletion": "true" });
    await api.delete("Extension", namespace, TYPE);
  };

  const gone = () =>
    eventually("the Extension to go", async () => {
      const seen = await extension();
      if (seen) throw new Error(`its status is ${JSON.stringify(seen.status)}`);
      return true;
    });

  return {
    garden,
    extension,
    waitFor,
    remove,
    gone,
    ready: () => waitFor("to be ready", whyNotReady),
    /** Waits for the condition that gardenlet would pass on to the Shoot, given as `status reason`. */
    reports: (wanted) =>
      waitFor(`to report ${wanted}`, ({ status: { conditions } }) => {
        const { status, reason } = conditions.find(({ type }) => type === "SystemComponentsHealthy");
        return `${status} ${reason}` !== wanted && "it does not";
      }),
    /** Waits for an error that answers the last request, and gives it. */
    async failed() {
      const answered = ({ status: { lastError, lastOperation, ...rest }, metadata }) => {
        const status = { ...rest, lastOperation: { ...lastOperation, state: "Succeeded" } };
        return lastError ? whyNotReady({ metadata, status }) : "it has no error";
      };
      return (await waitFor("to fail", answered)).lastError;
    },
    /** Like the next ones, it only starts the flow. */
    async reconcile() {
      await prepare("Reconcile");
      await deploy("reconcile");
    },
    async restore(saved) {
      await prepare("Restore");
      await restoreState(api, await deploy("wait-for-state"), saved);
      await annotate({ [OPERATION]: "restore" });
    },
    /** The Shoot's deletion begins long before gardenlet gets to its Extensions. */
    startDeletion: ({ isForced = false } = {}) =>
      writeCluster("Delete", {
        deletionTimestamp: new Date().toISOString(),
        annotations: isForced ? { "confirmation.gardener.cloud/force-deletion": "true" } : {},
      }),
    /** Runs until the Extension is gone. The state is saved at the earliest moment that gardenlet might do it. */
    async migrate() {
      await writeCluster("Migrate");
      const saved = await saveState(api, await extension());
      await annotate({ [OPERATION]: "migrate" });
      await waitFor("to migrate", (seen) => !hasMigrated(seen) && "it has not");
      await remove();
      await gone();
      return saved;
    },
    /** The end of a migration or a deletion: nothing of the Shoot is left in the seed. */
    async leaveSeed() {
      await api.delete("Cluster", "", namespace);
      await api.delete("Namespace", "", namespace);
      await eventually(`${namespace} to go`, async () => !(await api.get("Namespace", "", namespace)));
    },
  };
}
