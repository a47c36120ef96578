import { shorten } from "../../api/names.ts";
import { API_VERSION, type Kind } from "../../api/spec.ts";
import { isTable, mapValues, type Path, type Table, withoutUndefined } from "../../core/json.ts";
import { writeToml } from "../../core/toml.ts";
import { ConfigMapKey, Credential, SecretKey, type Setting, tableOf } from "./setting.ts";

export interface Identity {
  name: string;
  namespace: string | undefined;
}

export function secretName({ name }: Identity, purpose: "credentials" | "token"): string {
  return shorten(`${name}-${purpose}`);
}

/** The Secret, if the input holds a credential, and the object. */
export function buildManifests(kind: Kind, identity: Identity, spec: Setting[]): { secret?: Table; object: Table } {
  const name = secretName(identity, "credentials");
  const stored = spec.flatMap(({ path, value }) => (value instanceof Credential ? [[keyOf(path), value.text]] : []));
  const fields = tableOf(
    spec.map(({ path, value }) => {
      const kept = value instanceof Credential ? new SecretKey(name, keyOf(path)) : value;
      return kept instanceof SecretKey ? reference(path, kept) : { path, value };
    }),
  );
  const metadata = withoutUndefined({ ...identity });
  const object = { apiVersion: API_VERSION, kind, metadata, spec: withExtraText(fields) };
  if (stored.length === 0) return { object };
  const stringData = Object.fromEntries(stored);
  return { secret: { apiVersion: "v1", kind: "Secret", metadata: { ...metadata, name }, stringData }, object };
}

/** `token`, `token-2`, `s3-secret-key` or `env-3`. */
function keyOf(path: Path): string {
  const index = path.find((step) => typeof step === "number");
  const words = path[0] === "runner_env" ? ["env"] : path.slice(path.includes("cache") ? -2 : -1);
  return [...words, ...(index === undefined ? [] : [index + 1])].join("-").replaceAll("_", "-");
}

function reference(path: Path, held: SecretKey): { path: Path; value: Table } {
  const value = { name: held.name, key: held.key };
  if (held instanceof ConfigMapKey) return { path: [...path, "configMapKeyRef"], value };
  if (path[0] === "runner_env") return { path: [...path.slice(0, -1), "valueFrom", "secretKeyRef"], value };
  return { path: [...path, path[0] === "caCertificate" ? "secretKeyRef" : "secret_key_ref"], value };
}

function withExtraText(fields: Table): Table {
  return mapValues(fields, (value, key) => {
    if (key === "entries" && Array.isArray(value)) return value.filter(isTable).map(withExtraText);
    return key.endsWith("extra_config") && isTable(value) ? writeToml(value) : value;
  });
}
