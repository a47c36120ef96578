import { isTable, type Table } from "../core/json.ts";
import { choiceFault, type Report } from "../core/report.ts";
import { DNS_SUBDOMAIN } from "./parent.ts";

// Rules of the API server that hold for the manager's pod and for job pods alike.

const LABEL_VALUE = /^([a-z0-9]([\w.-]{0,61}[a-z0-9])?)?$/i;
const KEY_FORM = "must be a name of at most 63 letters, digits, _, . and -, after an optional domain and /";
const OPERATORS = ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"];

export const TAINT_EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
export const MOUNT_PROPAGATIONS = ["None", "HostToContainer", "Bidirectional"];

export function checkLabels(labels: Record<string, string> | undefined, report: Report): void {
  for (const [key, value] of Object.entries(labels ?? {})) {
    if (!isQualifiedName(key)) report.fails([key], KEY_FORM);
    if (!LABEL_VALUE.test(value)) report.fails([key], "its value must be at most 63 letters, digits, _, . and -");
  }
}

export function checkAnnotations(annotations: Record<string, string> | undefined, report: Report): void {
  for (const key of Object.keys(annotations ?? {}))
    if (!isQualifiedName(key.toLowerCase())) report.fails([key], KEY_FORM);
}

function isQualifiedName(key: string): boolean {
  const slash = key.indexOf("/");
  const name = key.slice(slash + 1);
  return name !== "" && LABEL_VALUE.test(name) && (slash < 0 || DNS_SUBDOMAIN.test(key.slice(0, slash)));
}

/** Checks the requirements and weights anywhere in an affinity or a selector, in either spelling. */
export function checkSelection(value: unknown, report: Report): void {
  if (!isTable(value)) return;
  for (const [key, inner] of Object.entries(value)) {
    if (!Array.isArray(inner)) checkSelection(inner, report.within([key]));
    else {
      for (const [index, item] of inner.filter(isTable).entries()) checkListed(key, item, report.within([key, index]));
    }
  }
}

function checkListed(list: string, item: Table, report: Report): void {
  const { operator, values, weight } = item;
  if (list.startsWith("preferred") && !(typeof weight === "number" && weight >= 1 && weight <= 100)) {
    report.fails(["weight"], "must be from 1 to 100");
  }
  if (!list.startsWith("match")) {
    checkSelection(item, report);
    return;
  }
  const fault = operator ? choiceFault(String(operator), OPERATORS) : "is required";
  report.fails(["operator"], fault);
  const needsValues = operator !== "Exists" && operator !== "DoesNotExist";
  if (fault === undefined && needsValues !== (Array.isArray(values) && values.length > 0)) {
    report.fails(["values"], `must be ${needsValues ? "given" : "left out"} with the operator ${operator}`);
  }
}

export interface Privileges {
  privileged: boolean | undefined;
  mayEscalate: boolean | undefined;
  user: number | undefined;
  nonRoot: boolean | undefined;
}

/** What is wrong with a container's security settings once those of its pod are counted in. */
export function privilegeFault({ privileged, mayEscalate, user, nonRoot }: Privileges): string | undefined {
  if (privileged && mayEscalate === false) return "a privileged container cannot also forbid privilege escalation";
  if (user !== undefined && user < 0) return "a user id must not be negative";
  return user === 0 && nonRoot ? "a container that must not be root cannot run as user 0" : undefined;
}
