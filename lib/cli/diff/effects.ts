/** What an edit can do. The first two are to the manager, and the others to a runner in GitLab. */
export const EFFECTS = ["reload", "roll", "update", "create", "replace", "delete"] as const;

export type Effect = (typeof EFFECTS)[number];
