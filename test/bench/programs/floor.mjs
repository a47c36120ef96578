// The least that any hook could do: one create per entry, canned children, one delete per entry. It keeps none
// of the promises, and shows what Metacontroller and the API server cost by themselves.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request as httpRequest } from "node:http";
import { json, text } from "node:stream/consumers";
import { parseArgs } from "node:util";

const options = { "token-file": { type: "string" }, canned: { type: "string" } };
const { values } = parseArgs({ options, allowPositionals: true });
const authorization = `Bearer ${readFileSync(values["token-file"], "utf8")}`;
const canned = JSON.parse(readFileSync(values.canned, "utf8"));
const registrations = new Map();

async function callGitLab({ spec }, method, path, body) {
  const sent = JSON.stringify(body);
  const request = httpRequest(`${spec.gitlab_instance_url}/api/v4/${path}`, {
    method,
    headers: { "private-token": canned.accessToken, "content-length": Buffer.byteLength(sent) },
  });
  const [response] = await once(request.end(sent), "response");
  const answer = await text(response);
  if (response.statusCode >= 300) throw new Error(`GitLab answered ${method} ${path} with ${response.statusCode}`);
  return answer;
}

function register(parent) {
  const create = async ({ name, authentication }) => ({
    ...JSON.parse(await callGitLab(parent, "POST", "user/runners", authentication.create_options)),
    name,
  });
  const { uid } = parent.metadata;
  if (!registrations.has(uid)) registrations.set(uid, Promise.all((parent.spec.entries ?? [parent.spec]).map(create)));
  return registrations.get(uid);
}

const fill = (template, { metadata }) =>
  template.replaceAll(canned.name, metadata.name).replaceAll(canned.uid, metadata.uid);

const HOOKS = {
  async "/sync"({ parent }) {
    const runners = await register(parent);
    const status =
      parent.kind === "Runner"
        ? { runner_id: runners[0].id }
        : { runner_ids: Object.fromEntries(runners.map(({ name, id }) => [name, id])) };
    return `{"status":${JSON.stringify(status)},"children":${fill(canned[parent.kind].children, parent)}}`;
  },
  async "/finalize"({ parent }) {
    const runners = (await registrations.get(parent.metadata.uid)) ?? [];
    registrations.set(parent.metadata.uid, []);
    await Promise.all(runners.map(({ token }) => callGitLab(parent, "DELETE", "runners", { token })));
    return '{"status":{},"children":[],"finalized":true}';
  },
  "/customize": ({ parent }) =>
    fill(canned[parent.kind][parent.metadata.deletionTimestamp ? "finalRules" : "rules"], parent),
  "/guard/sync": () => '{"attachments":[]}',
  "/guard/finalize": () => '{"attachments":[],"finalized":true}',
  "/namespace/sync": () => '{"attachments":[]}',
  "/namespace/customize": ({ parent }) => fill(canned.namespaceRules, parent),
};

const server = createServer(async (request, response) => {
  if (request.headers.authorization !== authorization) return response.writeHead(401).end();
  try {
    const reply = await HOOKS[request.url](await json(request));
    response.writeHead(200, { "content-type": "application/json" }).end(reply);
  } catch (error) {
    console.error(error);
    response.writeHead(500).end();
  }
});
server.keepAliveTimeout = 120_000;
server.listen(Number(process.env.PORT), "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
