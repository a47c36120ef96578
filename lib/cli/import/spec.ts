import { managerLabels } from "../../api/names.ts";
import { DNS_LABEL } from "../../api/parent.ts";
import { type Kind, MAX_ENTRIES } from "../../api/spec.ts";
import { POD_SPEC_FLAG } from "../../config/rules/patches.ts";
import { InputError } from "../../core/documents.ts";
import { gitLabUrl } from "../../core/url.ts";
import { TOKEN_FORM } from "../../gitlab/client.ts";
import { hasVariable, urlForVariables } from "../variables.ts";
import type { Installation } from "./chart/chart.ts";
import { OWN_INSTANCE } from "./chart/selectors.ts";
import { NAMED_BY_METADATA } from "./chart/unused.ts";
import { entryFields, globalField } from "./config-fields.ts";
import { BEATEN, type ImportLog } from "./import-log.ts";
import { type Identity, secretName } from "./manifests.ts";
import { collisionsIn } from "./path-set.ts";
import { isPlaceholder, isPlaceholderToken, whyNoObject } from "./placeholders.ts";
import { at, derived, itemsBelow, moved, SecretKey, type Setting, textAt, under, without } from "./setting.ts";
import { whyUnresolved } from "./template/unknown.ts";

const TAKE_OVER_HINT =
  "to have the service manage a runner under the same id, move its token to authentication.take_over, beside create_options, an access token and update_strategy: InPlace; see docs/migration.md#take-over-a-runner-made-by-hand";

/** Leaving the URL out would send the token to gitlab.com. This name never resolves. */
const UNKNOWN_URL = "https://gitlab.invalid/";
const REGISTRATION_PREFIX = "GR1348941";
const NO_TOKEN = "is a placeholder or a variable, not a token";

/** The `[[runners]]` tables that go into the object, and the URL that they share. */
export interface Runners {
  url: Setting;
  tables: Setting[][];
}

/** The fields of the object, before the hook's checks have seen them. */
export function buildSpec(
  { config, fields }: Installation,
  { url, tables }: Runners,
  identity: Identity,
  log: ImportLog,
): { kind: Kind; spec: Setting[] } {
  const kind = tables.length > 1 ? "MultiRunner" : "Runner";
  const names: string[] = [];
  const entries = tables.flatMap((table, index) => {
    const own = table.filter(({ path }) => path.length > 0 && !["url", "executor", "name"].includes(String(path[0])));
    noteIgnoredPatches(own, log);
    const token = tokenOf(own, kind === "Runner" ? "token" : `token-${index + 1}`, identity, log);
    const given = [token, ...without(own, under(own, "token"))].flatMap((setting) => entryFields(setting, log));
    // Two keys can become the same field, such as `Insecure` and the scheme of `ServerAddress`. The last one counts.
    const entry = log.drop(given, collisionsIn(given.toReversed()), BEATEN);
    if (kind === "MultiRunner") return moved([entryName(table, names, log), ...entry], [], ["entries", index]);
    if (textAt(table, "name") === identity.name) log.markUsed(under(table, "name"));
    else log.leaveOut(under(table, "name"), NAMED_BY_METADATA);
    return entry;
  });
  // Every imported entry brings its own token.
  log.note("hint", undefined, TAKE_OVER_HINT);
  const globals = config.filter(({ path }) => path[0] !== "runners").flatMap((one) => globalField(one, log));
  const instance = managerLabels({ kind, name: identity.name })[OWN_INSTANCE.label];
  const spec = [url, ...globals, ...entries, ...fields];
  return { kind, spec: spec.map((one) => (one.value === OWN_INSTANCE ? { ...one, value: instance } : one)) };
}

/** The namespace that every runner's jobs run in, if there is one. */
export function jobNamespace({ tables }: Runners): string | undefined {
  const named = tables.flatMap((table) => under(table, "kubernetes", "namespace"));
  const [first, ...others] = new Set(named.map(({ value }) => String(value)));
  return first !== undefined && others.length === 0 && DNS_LABEL.test(first) ? first : undefined;
}

export function chooseRunners(config: Setting[], log: ImportLog): Runners {
  const all = itemsBelow(config, "runners").map(([, item]) => item);
  const isOurs = (table: Setting[]): boolean => (textAt(table, "executor") ?? "kubernetes") === "kubernetes";
  const ours = all.filter(isOurs);
  if (ours.length === 0) throw new InputError("has no [[runners]] table with the Kubernetes executor");
  log.leaveOut(all.filter((table) => !isOurs(table)).flat(), "its executor is not kubernetes");

  const first = ours.find(urlOf) ?? [];
  const same = ours.filter((table) => urlOf(table) === urlOf(first));
  const elsewhere = ours.filter((table) => !same.includes(table)).flat();
  log.leaveOut(elsewhere, "its url is not that of the others, and an object has one");
  log.leaveOut(same.slice(MAX_ENTRIES).flat(), `an object has at most ${MAX_ENTRIES} entries`);
  const tables = same.slice(0, MAX_ENTRIES);
  for (const table of ours.filter((one) => !tables.includes(one))) {
    const advice = `[[runners]] table ${all.indexOf(table) + 1} is not in the output; import it from a file of its own`;
    log.note("to do", at(table, "url") ?? table[0], advice);
  }
  const urls = tables.flatMap((table) => under(table, "url"));
  log.markUsed(tables.flatMap((table) => [...under(table, "executor"), ...table.filter(({ path }) => !path.length)]));
  if (urlOf(first)) return { url: derived(["gitlab_instance_url"], textAt(first, "url")?.trim(), urls), tables };
  for (const url of urls) {
    const problem = gitLabUrl.safeParse(urlForVariables(String(url.value))).error?.issues[0]?.message;
    const placeholder = isPlaceholder(String(url.value)) ? "is a placeholder, not your GitLab's address" : undefined;
    log.leaveOut([url], whyUnresolved(url) ?? placeholder ?? problem ?? "is no URL");
  }
  log.note("to do", undefined, `replace ${UNKNOWN_URL} in gitlab_instance_url with your GitLab's address`);
  return { url: derived(["gitlab_instance_url"], UNKNOWN_URL), tables };
}

/** The normalised URL, for comparing runners. A URL with a Flux variable cannot be normalised and stays as written. */
function urlOf(table: Setting[]): string | undefined {
  const text = textAt(table, "url")?.trim();
  if (text === undefined || isPlaceholder(text) || under(table, "url").some(whyUnresolved)) return undefined;
  const url = gitLabUrl.safeParse(urlForVariables(text)).data;
  return url && hasVariable(text) ? text : url;
}

function tokenOf(table: Setting[], key: string, identity: Identity, log: ImportLog): Setting {
  const given = at(table, "token");
  const problem = given && whyNoToken(given);
  if (given && !problem) return given;
  log.leaveOut(under(table, "token"), problem ?? NO_TOKEN);
  const name = secretName(identity, "token");
  log.note("to do", undefined, `put a runner's authentication token in the Secret ${name} under the key ${key}`);
  return derived(["token"], new SecretKey(name, key));
}

function whyNoToken(setting: Setting): string | undefined {
  const { value } = setting;
  if (whyUnresolved(setting)) return NO_TOKEN;
  if (value instanceof SecretKey) return whyNoObject(value);
  if (String(value).startsWith(REGISTRATION_PREFIX)) return "is a legacy registration token";
  return typeof value === "string" && TOKEN_FORM.test(value.trim()) && !isPlaceholderToken(value)
    ? undefined
    : NO_TOKEN;
}

function entryName(table: Setting[], taken: string[], log: ImportLog): Setting {
  const given = under(table, "name");
  const text = given.some(whyUnresolved) ? undefined : textAt(table, "name");
  const isUsable = text !== undefined && !taken.includes(text) && !isPlaceholder(text) && !/\p{Cc}/u.test(text);
  let name = isUsable ? text : `runner-${taken.length + 1}`;
  while (taken.includes(name)) name += "-2";
  if (!isUsable) log.leaveOut(given, `an entry needs a plain name of its own, so this one is ${name}`);
  taken.push(name);
  return derived(["name"], name, given);
}

function noteIgnoredPatches(table: Setting[], log: ImportLog): void {
  const [patch] = under(table, "kubernetes", "pod_spec");
  if (patch && !table.some(({ path, value }) => `${path} ${value}`.includes(POD_SPEC_FLAG))) {
    log.note("to do", patch, `without ${POD_SPEC_FLAG} these patches were ignored; now they apply`);
  }
}
