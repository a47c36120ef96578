import type { Finding } from "../../core/finding.ts";
import { isTable } from "../../core/json.ts";
import { classNameOf } from "../../resolve/class.ts";
import type { Manifest } from "./manifests.ts";

/** Only a manifest shows that the URL was left out: the API server fills in gitlab.com before the hook sees it. */
export function unnamedInstance(spec: unknown, runnerClass: Manifest | undefined): Finding<string>[] {
  const namesUrl = (one: unknown): boolean => isTable(one) && Boolean(one.gitlab_instance_url);
  const classMayName = runnerClass ? namesUrl(runnerClass.value.spec) : classNameOf(spec) !== undefined;
  if (!isTable(spec) || namesUrl(spec) || classMayName) return [];
  const message =
    "is left out, so the token would go to gitlab.com; give your GitLab's URL, or https://gitlab.com if that is meant";
  return [{ reason: "UrlLeftOut", path: ["spec", "gitlab_instance_url"], message }];
}
