// Runs the pods of an installed release on loopback, as their specs say. No installed object is changed for it.
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { parse } from "yaml";
import { eventually, listenOnLoopback } from "../loopback.ts";
import { startService } from "../processes.ts";
import { startMetacontroller } from "./install.ts";
import { decode } from "./scenario-objects.ts";

const NAME = "gitlab-runner-hooks";

/** Starts the service with the arguments, variables and mounts of its Deployment. */
export async function runService(cluster, namespace) {
  const { containers, volumes } = (await cluster.api.get("Deployment", namespace, NAME)).spec.template.spec;
  const [{ args, env = [], volumeMounts }] = containers;
  const root = join(dirname(cluster.kubeconfig), "pod");
  const moved = (text) => text.replaceAll("/etc/", `${root}/etc/`);
  for (const { name, mountPath } of volumeMounts) {
    const files = await eventually(`the volume ${name}`, () => filesOf(cluster.api, namespace, volumes, name));
    mkdirSync(moved(mountPath), { recursive: true });
    for (const [path, text] of files) {
      writeFileSync(join(moved(mountPath), path), name === "config" ? moved(onOnePort(text)) : text);
    }
  }
  const variables = Object.fromEntries(env.map(({ name, value }) => [name, moved(value)]));
  const flags = [...args.slice(1).map(moved), "--host=127.0.0.1", "--port=0"];
  return cluster.own(await startService({ args: flags, env: variables }));
}

function onOnePort(config) {
  const { server, ...rest } = parse(config);
  return JSON.stringify({ ...rest, server: { webhooks: server.webhooks } });
}

/** The files of a Secret or ConfigMap volume, as pairs of path and text. */
export async function filesOf(api, namespace, volumes, volume) {
  const { secret, configMap } = volumes.find(({ name }) => name === volume);
  const { data } = await api.get(secret ? "Secret" : "ConfigMap", namespace, secret?.secretName ?? configMap.name);
  const items = (secret ?? configMap).items ?? Object.keys(data).map((key) => ({ key, path: key }));
  return items.map(({ key, path }) => [path, secret ? decode(data[key]) : data[key]]);
}

/**
 * Stands in for cluster DNS and the Service, as a proxy for Metacontroller. It leads to `serviceNow()`, and only from
 * the Service's own address.
 */
export async function startServiceProxy(cluster, namespace, serviceNow) {
  const portOf = (host) => (host === `${NAME}.${namespace}.svc:8080` ? new URL(serviceNow().url).port : undefined);
  const proxy = createServer((incoming, response) => {
    const { host, pathname: path } = new URL(incoming.url);
    const [port, { method, headers }] = [portOf(host), incoming];
    if (port === undefined) return response.destroy();
    const outgoing = request({ host: "127.0.0.1", port, path, method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    return incoming.pipe(outgoing.on("error", () => response.destroy()));
  });
  const tunnels = [];
  proxy.on("connect", ({ url }, socket) => {
    const port = portOf(url);
    if (port === undefined) return socket.destroy();
    tunnels.push(socket);
    const inner = connect(port, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
    inner.on("error", () => socket.destroy()).pipe(socket.on("error", () => inner.destroy()));
    return socket.pipe(inner);
  });
  const { port, close } = await listenOnLoopback(proxy);
  cluster.own({ stop: () => Promise.all([close(), ...tunnels.map((socket) => socket.destroy())]) });
  const url = `http://127.0.0.1:${port}`;
  return { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: "", no_proxy: "" };
}

/** Starts the release's Metacontroller with the flags and the account of its pod. */
export async function runMetacontroller(cluster, namespace, env) {
  const { spec } = (await cluster.api.get("StatefulSet", namespace, `${NAME}-metacontroller`)).spec.template;
  const kubeconfig = await cluster.kubeconfigAs(namespace, spec.serviceAccountName);
  return startMetacontroller(cluster, { commandArgs: spec.containers[0].args, kubeconfig, env });
}
