import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";
import { eventually, listenOnLoopback } from "../helpers/loopback.ts";
import { makeCertificate } from "../helpers/scratch.ts";

const CHILD_RESOURCES = [
  "secrets",
  "configmaps",
  "serviceaccounts",
  "deployments",
  "rolebindings",
  "poddisruptionbudgets",
  "networkpolicies",
];

/** Installs a mutating admission webhook for the children in one namespace. Each of `mutations` changes an object in place. */
export async function installWebhook(cluster, namespace, mutations) {
  const { cert, key } = await makeCertificate();
  let isCalled = false;
  const server = createServer({ cert, key }, async (incoming, outgoing) => {
    const { request, ...review } = await json(incoming);
    isCalled = true;
    const object = structuredClone(request.object);
    for (const mutate of mutations) mutate(object);
    const operations = Object.entries(object)
      .filter(([name, value]) => !isDeepStrictEqual(value, request.object[name]))
      .map(([name, value]) => ({ op: "add", path: `/${name}`, value }));
    const patch = Buffer.from(JSON.stringify(operations)).toString("base64");
    outgoing.setHeader("content-type", "application/json");
    outgoing.end(
      JSON.stringify({ ...review, response: { uid: request.uid, allowed: true, patchType: "JSONPatch", patch } }),
    );
  });
  const { port, close } = await listenOnLoopback(server);
  cluster.own({ stop: close });

  const labels = { "app.kubernetes.io/managed-by": "gitlab-runner-hooks" };
  const webhook = {
    name: `${namespace}.example.com`,
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    clientConfig: { url: `https://127.0.0.1:${port}`, caBundle: Buffer.from(cert).toString("base64") },
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } },
    objectSelector: { matchLabels: labels },
    rules: [{ operations: ["CREATE", "UPDATE"], apiGroups: ["*"], apiVersions: ["*"], resources: CHILD_RESOURCES }],
  };
  await cluster.api.send("POST", "apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations", {
    json: { metadata: { name: namespace }, webhooks: [webhook] },
  });
  const probe = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "probe", namespace, labels } };
  await eventually(
    "the webhook to be called",
    async () => (await cluster.api.create(probe, { dryRun: "All" })) && isCalled,
  );
}
