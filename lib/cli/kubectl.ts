import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { z } from "zod";
import { InputError } from "../core/documents.ts";
import { parseJson } from "../core/json.ts";
import { observedObject } from "../protocol/objects.ts";

const ownerReference = z.looseObject({
  uid: z.string(),
  kind: z.string(),
  name: z.string(),
  controller: z.boolean().nullish(),
});

/** Nothing is dropped, so that an object can be written back whole. */
export const clusterObject = observedObject.extend({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: observedObject.shape.metadata.extend({ ownerReferences: z.array(ownerReference).nullish() }).loose(),
});

export type ClusterObject = z.output<typeof clusterObject>;

/** Resolves to standard output. Whatever may hold a token goes in `input`, since anyone can read arguments. */
export type Kubectl = (args: string[], input?: string) => Promise<string>;

export function createKubectl({ context, kubeconfig }: { context?: string; kubeconfig?: string }): Kubectl {
  const target = Object.entries({ context, kubeconfig }).flatMap(([flag, value]) =>
    value === undefined ? [] : [`--${flag}=${value}`],
  );
  return async (args, input = "") => {
    const child = spawn("kubectl", [...target, ...args]);
    // If kubectl stops reading, its exit code tells why.
    child.stdin.on("error", () => {}).end(input);
    const [output, complaint] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]).catch(
      (error: Error) => {
        throw new InputError(`cannot run kubectl, which this command needs on PATH (${error.message})`);
      },
    );
    if (child.exitCode !== 0) throw new InputError(`kubectl ${args[0]} failed: ${complaint.trim()}`);
    return output;
  };
}

export function isForbidden(error: unknown): boolean {
  return error instanceof InputError && error.message.includes("(Forbidden)");
}

export async function list<Item>(kubectl: Kubectl, item: z.ZodType<Item>, args: string[]): Promise<Item[]> {
  const output = await kubectl(["get", ...args, "--output=json"]);
  const parsed = z.object({ items: z.array(item) }).safeParse(parseJson(output));
  if (!parsed.success) throw new InputError(`kubectl get ${args[0]} did not print a list of such objects`);
  return parsed.data.items;
}

/** The arguments that name one object, with its group so that no other kind of that name is meant. */
export function addressOf({ apiVersion, kind, metadata }: ClusterObject): string[] {
  const [version, group = ""] = apiVersion.split("/").reverse();
  return [`${kind}.${version}.${group}`, metadata.name, `--namespace=${metadata.namespace}`];
}
