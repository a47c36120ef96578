import { isTable, mapValues, type Table } from "../core/json.ts";
import { findKey } from "./known-keys.ts";

export const MASK = "[MASKED]";

const CREDENTIALS =
  /(^|\.)(token|bearer_token|sentry_dsn|AccessKey|SecretKey|SessionToken|AccessID|PrivateKey|AccountKey|http_headers\.value)$/;

/** A copy of a config for people who may not read Secrets. A key that we do not know could hold anything. */
export function maskConfig(table: Table, parent = ""): Table {
  return mapValues(table, (value, name) => {
    const known = findKey(parent, name);
    if (known === undefined || CREDENTIALS.test(known.path)) return MASK;
    const mask = (item: unknown): unknown => {
      if (isTable(item)) return known.type.startsWith("table") ? maskConfig(item, known.path) : item;
      if (typeof item !== "string") return item;
      return known.name === "environment" ? maskVariable(item) : maskUrlCredentials(item);
    };
    return Array.isArray(value) ? value.map(mask) : mask(value);
  });
}

function maskVariable(variable: string): string {
  return variable.slice(0, variable.indexOf("=") + 1) + MASK;
}

function maskUrlCredentials(text: string): string {
  if (!text.includes("://")) return text;
  // Word by word, since one pattern would search for the @ anew from each :// on.
  return text.replace(/\S+/g, (word) => {
    const [scheme, end] = [word.search(/:\/\/(?=[^/]*[:@])/), word.lastIndexOf("@")];
    const start = scheme + "://".length;
    return scheme >= 0 && end > start ? word.slice(0, start) + MASK + word.slice(end) : word;
  });
}
