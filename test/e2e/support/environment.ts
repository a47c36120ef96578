import { isOnPath } from "../../helpers/processes.ts";

const VARIABLES = {
  E2E_KUBECONFIG: "the kubeconfig of a throwaway cluster; the current context is never used",
  E2E_IMAGE: "repository:tag of this checkout's image, as the cluster has it",
  E2E_GITLAB_HOST: "the name or IP address at which pods reach this machine",
  E2E_RELEASE: "a checkout of the last release",
  E2E_RELEASE_IMAGE: "repository:tag of that release's image",
  METACONTROLLER_CHART: "the folder of Metacontroller's chart",
};
const PROGRAMS = ["gitlab-runner", "helm", "kubectl", "git"];

export function requireEnvironment(names = Object.keys(VARIABLES)) {
  const lacks = [
    ...names.flatMap((name) => (process.env[name] ? [] : `set ${name} to ${VARIABLES[name]}`)),
    ...PROGRAMS.flatMap((program) => (isOnPath(program) ? [] : `put ${program} on PATH`)),
  ];
  if (lacks.length > 0)
    throw new Error(["The end-to-end tests cannot run (see docs/contributing.md):", ...lacks].join("\n- "));
}
