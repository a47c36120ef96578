import { randomUUID } from "node:crypto";
import { pino } from "pino";
import { createContext } from "../../hooks/context.ts";
import { HOOKS } from "../../hooks/routes.ts";
import { createTransport } from "../../lib/gitlab/transport.ts";
import { DEFAULT_SETTINGS } from "../../lib/settings/settings.ts";
import { API_TOKEN } from "../fakes/gitlab/gitlab.ts";
import { startGitLab } from "../fakes/gitlab/server.ts";
import { ACCESS_SECRET, multiRunner, runners } from "./objects.ts";

const NAME = "canned-name";

/**
 * The floor's replies as JSON text, in which it swaps the name and the uid. They come from our own hooks, so
 * that both subjects give Metacontroller the same kinds and sizes.
 */
export async function cannedReplies({ entries, asksForRelated }) {
  const gitlab = await startGitLab();
  const uid = randomUUID();
  const ask = (path, body) => {
    const log = pino({ level: "silent" });
    const context = createContext({ settings: DEFAULT_SETTINGS, clock: Date.now, log, transport: createTransport() });
    return HOOKS[path](body, context);
  };
  const rules = async (path, parent) =>
    JSON.stringify(asksForRelated ? await ask(path, { parent }) : { relatedResources: [] });
  const repliesFor = async (object) => {
    const parent = { ...object, metadata: { ...object.metadata, name: NAME, uid, generation: 1 } };
    const { children, status } = await ask("/sync", { parent, related: { "Secret.v1": { access: ACCESS_SECRET } } });
    if (status.error) throw new Error(`no children to can: ${status.error}`);
    const deleted = { ...parent, metadata: { ...parent.metadata, deletionTimestamp: new Date().toISOString() } };
    return {
      children: JSON.stringify(children),
      rules: await rules("/customize", parent),
      finalRules: await rules("/customize", deleted),
    };
  };
  try {
    const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: NAME, uid } };
    return {
      name: NAME,
      uid,
      accessToken: API_TOKEN,
      Runner: await repliesFor(runners(gitlab.url, 1)[0]),
      MultiRunner: await repliesFor(multiRunner(gitlab.url, entries)),
      namespaceRules: await rules("/namespace/customize", namespace),
    };
  } finally {
    await gitlab.close();
  }
}
