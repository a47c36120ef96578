import { identityOf } from "../lib/api/parent.ts";
import type { Status } from "../lib/api/status.ts";
import type { RequestView } from "../lib/resolve/request.ts";
import type { Context } from "./context.ts";

/** Shows a status in the metrics, and in the log when it is news. */
export function logStatus({ resolved, previous }: RequestView, status: Status, { log, metrics }: Context): void {
  metrics.objectSeen(resolved.parent, status);
  const [ready] = status.conditions ?? [];
  if (ready === undefined || ready.message === previous.common.conditions?.[0]?.message) return;
  const level = status.error === undefined ? "info" : "warn";
  log[level]({ ...identityOf(resolved.parent), reason: ready.reason, detail: ready.message }, "status changed");
}
