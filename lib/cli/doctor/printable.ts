// Events, pods and GitLab say whatever their authors like, so all of it passes through here before it is printed.
import { MASK } from "../../config/mask.ts";
import { readKey } from "../../protocol/objects.ts";
import { maskText } from "../secrecy.ts";
import type { ObjectState } from "./read-objects.ts";

const LONGEST_TEXT = 2000;
/** A shorter value in a Secret is more likely a word that messages have too, such as a user's name. */
const SHORTEST_SECRET = 12;
/** GitLab issues no shorter token, and a placeholder such as `x` must not blank out the report. */
const SHORTEST_TOKEN = 8;

/** A token need not look like one, so those that were read are masked by value. */
export function secretsIn(states: ObjectState[]): string[] {
  const values = states.flatMap(({ view: { resolved, observed }, referenced }) => [
    ...resolved.entries.flatMap(({ ownToken, credentials }) => [ownToken, credentials?.accessToken]),
    ...[...observed.record.runners, ...observed.record.retiring].map(({ token }) => token),
    ...referenced.items
      .filter(({ kind }) => kind === "Secret")
      .flatMap((secret) => Object.keys(secret.data ?? {}).map((key) => readKey(secret, key)?.trim() ?? ""))
      .filter((value) => value.length >= SHORTEST_SECRET),
  ]);
  const secrets = new Set(values.flatMap((value = "") => (value.length >= SHORTEST_TOKEN ? value : [])));
  // Longest first, so that one inside another leaves no rest.
  return [...secrets].toSorted((left, right) => right.length - left.length);
}

/** Masked, on one line, and without anything that a terminal would act on. */
export function printable(text: string, secrets: string[]): string {
  const masked = secrets
    .reduce((rest, secret) => rest.replaceAll(secret, MASK), text)
    .replace(/[\s\p{Cc}\p{Cf}]+/gu, " ")
    // Word by word, since a variable is recognised only at the start of a text.
    .replace(/\S+/g, maskText)
    .trim();
  return (masked.length > LONGEST_TEXT ? `${masked.slice(0, LONGEST_TEXT)}…` : masked).toWellFormed();
}
