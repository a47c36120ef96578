import { storeOf } from "../../../config/cache-table.ts";
import type { ImportLog } from "../import-log.ts";
import { isPlaceholderToken, whyNoObject } from "../placeholders.ts";
import { at, derived, itemsBelow, moved, SecretKey, type Setting, textAt, under } from "../setting.ts";
import type { ChartValues } from "./values.ts";

const CHECK_TOKEN_KEY = "see that its key runner-token holds a token; a registration token will not do";
const DIRECTORY = "/secrets";
const GCS_FILE = "gcs-application-credentials-file";
const LEGACY_TOKEN =
  "is a legacy registration token, which cannot run jobs; create a runner in GitLab, or use access_token and create_options";

/** The files that the chart's entry point looks for, by cache type and key. */
const CACHE_FILES = new Map<string, Record<string, string>>([
  ["s3", { AccessKey: "accesskey", SecretKey: "secretkey" }],
  ["gcs", { AccessID: "gcs-access-id", PrivateKey: "gcs-private-key" }],
  ["azure", { AccountKey: "azure-account-key" }],
]);

/** The `token` of the runner that the chart registers, if the values tell where it is. */
export function chartToken(values: ChartValues): Setting[] {
  const { log } = values;
  const registration = values.at("runnerRegistrationToken");
  // The chart accepts an authentication token under the old name too.
  const isModern = String(registration?.value).startsWith("glrt-");
  if (registration && !isModern) log.leaveOut([registration], LEGACY_TOKEN);
  const tokens = [values.at("runnerToken"), isModern ? registration : undefined].flatMap((one) => one ?? []);
  const secret = values.at("runners", "secret");
  if (tokens[0] || registration) {
    if (tokens[0] && !/^(glrt-|\W)/.test(String(tokens[0].value)) && !isPlaceholderToken(String(tokens[0].value))) {
      const risk = "does not start with glrt-, so a stopping chart pod would delete the runner; see docs/migration.md";
      if (values.at("unregisterRunners")?.value !== false) log.note("to do", tokens[0], risk);
    }
    log.leaveOut(tokens.slice(1), "runnerToken takes precedence");
    log.leaveOut(secret ? [secret] : [], "the chart makes this Secret, so uninstalling it deletes the Secret");
    return tokens.slice(0, 1).map((token) => ({ ...token, path: ["token"] }));
  }
  if (secret === undefined) return projectedFile(values, "runner-token", ["token"]);
  return [unseenToken(values.rendered(secret), log)];
}

/** The `token` in the Secret that a setting names, where the file does not show what that Secret holds. */
export function unseenToken(name: Setting, log: ImportLog): Setting {
  const reference = new SecretKey(String(name.value), "runner-token");
  if (!whyNoObject(reference)) log.note("to do", name, CHECK_TOKEN_KEY);
  return derived(["token"], reference, [name]);
}

/** The chart mounts all `secrets` in one directory. Only their `items` show which Secret supplies a given file. */
function projectedFile(values: ChartValues, file: string, path: string[]): Setting[] {
  const secrets = values.items("secrets");
  for (const secret of secrets) {
    const [, item = []] = itemsBelow(secret, "items").find(([, one]) => textAt(one, "path") === file) ?? [];
    const [name, key] = [textAt(secret, "name"), textAt(item, "key")];
    if (name && key) return [derived(path, new SecretKey(name, key))];
  }
  const name = secrets.filter((secret) => under(secret, "items").length === 0).flatMap((one) => at(one, "name") ?? []);
  if (name[0]) values.log.note("to do", name[0], `if this Secret has the key ${file}, name it in the spec`);
  return [];
}

/** The keys that the chart adds to a runner's cache from its Secrets. */
export function cacheKeys(values: ChartValues, table: Setting[]): Setting[] {
  const type = storeOf(textAt(table, "cache", "Type"));
  const files = Object.entries(CACHE_FILES.get(type) ?? {});
  const secret = values.at("runners", "cache", "secretName");
  // If this key file exists, the chart's entry point uses it and ignores the other GCS keys.
  const hasKeyFile = under(values.all, "secrets").some(({ path, value }) => path[4] === "path" && value === GCS_FILE);
  if (type === "gcs" && (hasKeyFile || (secret && usesKeyFile(values, table)))) {
    const isNamed = at(table, "cache", "gcs", "CredentialsFile");
    return isNamed ? [] : [derived(["cache", "gcs", "CredentialsFile"], `${DIRECTORY}/${GCS_FILE}`)];
  }
  if (secret === undefined) return files.flatMap(([key, file]) => projectedFile(values, file, ["cache", type, key]));
  if (files.length === 0) return [];
  if (type === "gcs") {
    const advice = `gcs-private-key needs real line breaks, not \\n; if it has ${GCS_FILE} instead, use credentials_file`;
    values.log.note("to do", secret, advice);
  }
  if (type === "azure" && !at(table, "cache", "azure", "AccountName")) {
    values.log.note("to do", secret, "account_name cannot come from a Secret; add AccountName and import again");
  }
  return files.map(([key, file]) => derived(["cache", type, key], new SecretKey(`${secret.value}`, file), [secret]));
}

/** Whether the GCS Secret holds a JSON key file. The values do not say, so go by the name in the chart's manual. */
function usesKeyFile(values: ChartValues, table: Setting[]): boolean {
  if (storeOf(textAt(table, "cache", "Type")) !== "gcs") return false;
  const file = textAt(table, "cache", "gcs", "CredentialsFile");
  const name = values.text("runners", "cache", "secretName") ?? "";
  return file?.startsWith(`${DIRECTORY}/`) ?? name.includes("application-credentials");
}

/** Keeps the files of `secrets` where the chart put them. */
export function secretsVolume(values: ChartValues, tables: Setting[][]): Setting[] {
  const volume = ["runner_volumes", values.items("volumes").length];
  const mount = ["runner_volume_mounts", values.items("volumeMounts").length];
  const secrets = values.items("secrets");
  if (tables.some((table) => usesKeyFile(values, table))) {
    secrets.push(values.moved(["runners", "cache", "secretName"], ["name"]));
  }
  const sources = secrets.flatMap((one, index) => moved(one, [], [...volume, "projected", "sources", index, "secret"]));
  if (sources.length === 0) return [];
  const name = "chart-secrets";
  const naming = [derived([...volume, "name"], name), derived([...mount, "name"], name)];
  return [...naming, ...sources, derived([...mount, "mountPath"], DIRECTORY)];
}
