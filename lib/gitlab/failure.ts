export type FailureKind =
  /** No answer, 5xx or 429. Says nothing about any token. */
  | "unavailable"
  /** The TLS handshake failed, so nothing was sent. */
  | "untrusted"
  /** The URL is outside the administrator's list, so nothing was sent. */
  | "notAllowed"
  | "unauthorized"
  | "forbidden"
  | "notFound"
  /** Any other no, including one that did not come from GitLab's API. */
  | "refused";

interface Circumstances {
  /** GitLab may have acted before the answer was lost. */
  maybeApplied?: boolean;
  /** The host is paused until then. */
  retryAt?: number;
  /** The call was held back, so this is no news about the call itself. */
  heldBack?: boolean;
}

/** A failed GitLab call. It holds neither the request nor the reply, so it is safe to log and to show. */
export class GitLabFailure extends Error {
  readonly kind: FailureKind;
  readonly circumstances: Circumstances;

  constructor(kind: FailureKind, message: string, circumstances: Circumstances = {}) {
    super(message);
    this.kind = kind;
    this.circumstances = circumstances;
  }
}

/** Turns failures of the given kinds into undefined. */
export async function unless<Value>(kinds: FailureKind[], call: Promise<Value>): Promise<Value | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof GitLabFailure && kinds.includes(error.kind)) return undefined;
    throw error;
  }
}

/** GitLab's ways of saying that this credential may not do that. */
export const DENIALS: FailureKind[] = ["unauthorized", "forbidden", "notFound", "refused"];
