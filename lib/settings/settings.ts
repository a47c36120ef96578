import type { LabelSelector } from "../api/pod/scheduling.ts";
import { MINUTE } from "../core/time.ts";

/** `*` in either place stands for any namespace. */
export interface BuildNamespace {
  name: string;
  /** The namespaces whose Runners may run jobs there. */
  from: string[];
}

/** What the administrator decides about the hooks' answers. Durations are in milliseconds. */
export interface Settings {
  syncPeriod: number;
  retireAfter: number;
  /** GitLab calls in flight per host. */
  concurrentSyncs: number;
  /** How long a Ready condition that was True stays Unknown before it turns False. */
  readyThreshold: number;
  defaultRunnerImage: string;
  buildNamespaces: BuildNamespace[];
  /** Any URL when left out. */
  allowedGitLabUrls?: string[];
  /** The namespaces that may reach a manager's port. No NetworkPolicy is made when left out. */
  metricsNamespaces?: LabelSelector[];
  notReadyTolerationSeconds?: number;
  unreachableTolerationSeconds?: number;
}

export const DEFAULT_SETTINGS: Settings = {
  syncPeriod: 10 * MINUTE,
  retireAfter: 2 * MINUTE,
  concurrentSyncs: 32,
  readyThreshold: 0,
  defaultRunnerImage: "gitlab/gitlab-runner:alpine-v19.3.0",
  buildNamespaces: [],
};

export function mayBuildIn(settings: Settings, namespace: string, home: string): boolean {
  const covers = (pattern: string, name: string): boolean => pattern === "*" || pattern === name;
  return (
    namespace === home ||
    settings.buildNamespaces.some(({ name, from }) => covers(name, namespace) && from.some((one) => covers(one, home)))
  );
}

/** Both sides are normalised by `gitLabUrl`, so neither ends in a slash. */
export function mayCall({ allowedGitLabUrls }: Settings, url: string): boolean {
  return allowedGitLabUrls?.some((allowed) => `${url}/`.startsWith(`${allowed}/`)) ?? true;
}
