import { canonicalQuantity, parseQuantity } from "../api/quantity.ts";
import { isTable, mapValues, type Table } from "../core/json.ts";

/** Their keys and values are the user's, so nothing inside is dropped. */
const TEXT_MAPS = new Set(["labels", "annotations", "matchLabels", "nodeSelector", "volumeAttributes"]);
const RESOURCE_LISTS = new Set(["requests", "limits"]);
const QUANTITIES = new Set(["sizeLimit", "divisor"]);

/** Metacontroller replaces most lists whole, so a default missing inside one would be rewritten on every sync. */
const DEFAULTS: Record<string, Table> = {
  fieldRef: { apiVersion: "v1" },
  resourceFieldRef: { divisor: "0" },
  serviceAccountToken: { expirationSeconds: 3600 },
  fileKeyRef: { optional: false },
};

/** Spells part of an object as the API server will hand it back, so that an unchanged one causes no write. */
export function asStored(table: Table, parentKey = ""): Table {
  const pairs = Object.entries(table)
    .filter(([key, value]) => !isDropped(value, key, parentKey))
    .map(([key, value]) => [key, storedValue(value, key)]);
  return { ...DEFAULTS[parentKey], ...Object.fromEntries(pairs) };
}

function isDropped(value: unknown, key: string, parentKey: string): boolean {
  if (value === undefined || value === "") return true;
  if (Array.isArray(value)) return value.length === 0;
  if (isTable(value)) return (TEXT_MAPS.has(key) || RESOURCE_LISTS.has(key)) && Object.keys(value).length === 0;
  return key === "readOnly" && value === false && parentKey !== "csi";
}

function storedValue(value: unknown, key: string): unknown {
  if (Array.isArray(value)) return value.map((item) => storedValue(item, key));
  if (QUANTITIES.has(key)) return storedQuantity(value, "nano");
  if (!isTable(value) || TEXT_MAPS.has(key)) return value;
  return RESOURCE_LISTS.has(key) ? mapValues(value, (amount) => storedQuantity(amount, "milli")) : asStored(value, key);
}

function storedQuantity(value: unknown, precision: "milli" | "nano"): unknown {
  const quantity = parseQuantity(String(value));
  return quantity === undefined ? value : canonicalQuantity(quantity, precision);
}
