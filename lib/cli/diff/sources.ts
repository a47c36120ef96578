// The keys of Secrets and ConfigMaps that a spec names, before or after the edit.
import { classLabel } from "../../api/class.ts";
import { invalid, type Problem } from "../../core/finding.ts";
import { groupBy, sha256 } from "../../core/json.ts";
import type { ObservedObject } from "../../protocol/objects.ts";
import { PLACEHOLDER_CREDENTIAL } from "../render/placeholders.ts";
import { belongsToClass, lookUp, type Reference, referencesIn, valuesOf } from "../render/related.ts";
import { type Address, type Edit, keyOf, type Snapshot } from "./snapshot.ts";

export type Moment = "before" | "after";

/** Who names the keys: an object, or a class. */
export interface Owner {
  spec: unknown;
  namespace: string;
  className?: string;
}

export interface Related {
  related: ObservedObject[];
  problems: Problem[];
  assumptions: string[];
}

/** No text means that the key does not exist. */
interface Value {
  text?: string | undefined;
  fault?: string | undefined;
  assumption?: string | undefined;
}

export function relatedSources(owner: Owner, edit: Edit, moment: Moment): Related {
  const { namespace, className } = owner;
  const values = referencesIn(owner.spec, ["spec"]).map((reference) => ({
    ...reference,
    ...valueAt(reference, owner, edit, moment),
  }));
  const objects = groupBy(values, ({ kind, name }) => `${kind} ${name}`).values();
  const related = [...objects].flatMap((keys): ObservedObject[] => {
    const [{ kind, name }] = keys;
    const address = { kind, namespace, name };
    const texts = keys.flatMap(({ key, text }): [string, string][] => (text === undefined ? [] : [[key, text]]));
    const exists = edit.before.find(address) ?? edit.input.find(address);
    if (texts.length === 0 && (!exists || className !== undefined)) return [];
    const encode = (text: string): string => (kind === "Secret" ? Buffer.from(text).toString("base64") : text);
    const labels = className === undefined ? {} : { [classLabel(className)]: "" };
    const data = Object.fromEntries(texts.map(([key, text]) => [key, encode(text)]));
    return [{ apiVersion: "v1", kind, metadata: { name, namespace, labels }, data }];
  });
  return {
    related,
    problems: values.flatMap(({ path, fault }) => (fault ? { ...invalid(path, fault), inClass: className } : [])),
    // No effect depends on which access token it is.
    assumptions: values.flatMap(({ path, assumption }) => (path.at(-1) === "access_token" ? [] : (assumption ?? []))),
  };
}

/** A value that one side does not show is taken from the other, so that not knowing it is no change. */
function valueAt(reference: Reference, owner: Owner, { before, input }: Edit, moment: Moment): Value {
  const address = { kind: reference.kind, namespace: owner.namespace, name: reference.name };
  const [old, given] = [before, input].map((snapshot) => shownBy(snapshot, address, reference, owner));
  const shown = moment === "before" ? old : given;
  if (shown) return shown;
  const isApplied = input.find(address) !== undefined;
  if (old && before.isCluster && !isApplied) return old;

  const what = `the key ${JSON.stringify(reference.key)} of ${keyOf(address)}`;
  // A manifest that is filled in later makes the key exist.
  const other = moment === "before" ? given : old?.text === undefined ? undefined : old;
  const why = before.isCluster && !old ? "you may not read it" : "the manifests do not show its value";
  const assumption = `${what} does not change, since ${why}`;
  if (other) return { text: other.text, assumption };
  // Another key is taken to have another value.
  const text =
    reference.placeholder === PLACEHOLDER_CREDENTIAL
      ? `${PLACEHOLDER_CREDENTIAL}-${sha256(what).slice(0, 16)}`
      : reference.placeholder;
  // With neither side holding the object, there is nothing that could have changed.
  return { text, assumption: isApplied && !old ? assumption : undefined };
}

/** Undefined if the snapshot cannot tell. */
function shownBy(snapshot: Snapshot, address: Address, reference: Reference, { className }: Owner): Value | undefined {
  const manifest = snapshot.find(address)?.manifest;
  if (manifest === undefined) return snapshot.knows(address) ? {} : undefined;
  if (className !== undefined && !belongsToClass(manifest, className)) return {};
  const value = lookUp(reference, valuesOf(reference.kind, [manifest]));
  if (value.fault || value.text !== reference.placeholder) return value;
  return snapshot.isCluster ? {} : undefined;
}
