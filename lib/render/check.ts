import { readPreviousStatus } from "../api/previous-status.ts";
import { readRunnerSet } from "../api/runner-set.ts";
import type { Problem } from "../core/finding.ts";
import type { CompositeRequest } from "../protocol/messages.ts";
import { isBeingDeleted } from "../protocol/objects.ts";
import { observe } from "../resolve/observed.ts";
import type { RequestView } from "../resolve/request.ts";
import { type Draft, draftOf, heldDraft } from "../resolve/spec.ts";
import type { Settings } from "../settings/settings.ts";
import { conflictProblems, projectedRegistrations, sizeProblems } from "./dry-run.ts";
import { type Assembly, assemble, type Registration } from "./render.ts";

export interface Prepared extends RequestView {
  /** The children if GitLab grants everything, with a placeholder for each token that it has yet to issue. */
  projection: { registrations: Registration[]; assembly: Assembly };
  /** While there is one of these, nothing is changed and nobody is called. */
  obstacles: Problem[];
}

export function readRequest(
  request: CompositeRequest,
  settings: Settings,
  draft: Draft = draftOf(readRunnerSet(request.parent), request.related, settings),
): RequestView {
  return {
    draft,
    observed: observe(draft.owner, request),
    previous: readPreviousStatus(draft.owner, request.parent.status),
    settings,
  };
}

/** Everything that can be decided and checked without GitLab. */
export function prepare(view: RequestView, now: number): Prepared {
  const { draft, observed, settings } = view;
  const registrations = projectedRegistrations(draft, observed);
  const assembly = assemble({ draft, observed, registrations, settings, now });
  const tooLarge = draft.manager === undefined ? [] : sizeProblems(assembly);
  return tooLarge.length > 0
    ? prepareHeld(view, tooLarge, now)
    : checkObstacles(view, { registrations, assembly }, now);
}

function prepareHeld(view: RequestView, problems: Problem[], now: number): Prepared {
  return prepare(
    { ...view, draft: heldDraft({ ...view.draft, problems: [...view.draft.problems, ...problems] }) },
    now,
  );
}

export function checkObstacles(view: RequestView, projection: Prepared["projection"], now: number): Prepared {
  const { draft, observed } = view;
  const obstacles = conflictProblems(projection.assembly.children, observed, draft.owner);
  // Runners that are already ours still need their tokens renewed, so then only the edit is held back.
  if (obstacles.length > 0 && draft.manager && observed.record.runners.length > 0)
    return prepareHeld(view, obstacles, now);
  if (observed.recordProblem) obstacles.push(observed.recordProblem);
  if (isBeingDeleted(observed.secret)) {
    obstacles.push({
      reason: "RecordMissing",
      message: "the Secret is being deleted; its runners are replaced once it is gone",
    });
  }
  return { ...view, projection, obstacles };
}
