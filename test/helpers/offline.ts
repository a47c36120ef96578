import { describeFinding } from "../../lib/core/finding.ts";
import { compositeRequest } from "../../lib/protocol/messages.ts";
import { check } from "../../lib/render/check.ts";
import { resolve } from "../../lib/resolve/request.ts";
import { DEFAULT_SETTINGS } from "../../lib/settings/settings.ts";
import { childOf, configIn, grouped, ownAuth, parentWith } from "./manifests.ts";

/** What the hook makes of a new object before it calls GitLab. A Runner is bring-your-own unless `spec` says otherwise. */
export function rendered(spec, { related = [], settings = {}, metadata = {} } = {}) {
  const parent = parentWith(spec.entries ? spec : { authentication: ownAuth(), ...spec }, metadata);
  const request = compositeRequest.parse({ parent, related: grouped(related) });
  const { resolved, dryRun } = check(resolve(request, { ...DEFAULT_SETTINGS, ...settings }), 0);
  const children = JSON.parse(JSON.stringify(dryRun.children));
  const child = (kind) => childOf({ children }, kind);
  const config = child("Secret") && configIn(child("Secret"));
  const told = (findings) => findings.map((finding) => `${finding.reason} ${describeFinding(finding)}`);
  return {
    children,
    child,
    config,
    table: config?.runners[0],
    masked: child("ConfigMap")?.data["config.toml"],
    pod: child("Deployment")?.spec.template,
    problems: told(resolved.problems),
    warnings: told(resolved.warnings),
  };
}
