import { isDeepStrictEqual } from "node:util";
import { GROUP_ID } from "../fakes/gitlab/gitlab.ts";
import { eventually } from "../helpers/loopback.ts";
import { configIn } from "../helpers/manifests.ts";
import { CLASS_NAME, CLASS_TOKEN, GROUP_PATH, NAMESPACE, runnerClass } from "./objects.ts";

const NEW_CONCURRENT = 9;

/** A platform team's class is there before its tenants come, so it is made before the clock starts. */
export async function installClass({ cluster: { api }, gitlab, settle }) {
  gitlab.accessTokens.set(CLASS_TOKEN, { scopes: ["api"], expires_at: null });
  gitlab.paths.move("group", GROUP_ID, GROUP_PATH);
  for (const object of runnerClass(gitlab.url)) await api.create(object);
  await eventually("the class to be ready", async () => (await api.get("RunnerClass", "", CLASS_NAME)).status?.ready);
  await settle();
}

/** Edits `concurrent` in the class of a ready fleet, and counts what that and the whole run have cost. */
export async function editClass({ cluster: { api }, gitlab, fleet, settle }, objects, { timeout }) {
  // Nothing collects the warm-up's children.
  const childrenOf = async (kind) => {
    const names = new Set(objects.map(({ metadata }) => metadata.name));
    const all = await api.list(kind, NAMESPACE);
    const children = all.filter(({ metadata }) => names.has(metadata.ownerReferences?.[0].name));
    if (children.length !== objects.length) throw new Error(`${children.length} of ${objects.length} have a ${kind}`);
    return children;
  };
  const templates = async () => (await childrenOf("Deployment")).map(({ spec }) => spec.template);
  const hasArrived = async () =>
    (await childrenOf("Secret")).every((secret) => configIn(secret).concurrent === NEW_CONCURRENT);

  await fleet.makeReady(objects);
  await settle();
  const before = { templates: await templates(), calls: gitlab.calls.length, at: performance.now() };
  await api.patch("RunnerClass", "", CLASS_NAME, { spec: { defaults: { concurrent: NEW_CONCURRENT } } });
  // An edit that reached nobody would meet both targets.
  await eventually("the edit to reach every Runner", hasArrived, { timeout, interval: 250 });
  const editSeconds = (performance.now() - before.at) / 1000;
  await settle();

  const withClassToken = (name) =>
    gitlab.calls.filter(({ operation, accessToken }) => operation === name && accessToken === CLASS_TOKEN).length;
  return {
    editSeconds,
    editRestarts: (await templates()).filter((one, at) => !isDeepStrictEqual(one, before.templates[at])).length,
    editCalls: gitlab.calls.length - before.calls,
    lookups: withClassToken("lookUp"),
    accessTokenCalls: withClassToken("accessToken"),
  };
}
