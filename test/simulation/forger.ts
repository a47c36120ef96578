import { rootCertificates } from "node:tls";
import { writeMarker } from "../../lib/api/marker.ts";
import { GROUP_ID, PROJECT_ID } from "../fakes/gitlab/gitlab.ts";
import { GITLAB_URL } from "../fakes/world/world.ts";
import { base64, NAMESPACE } from "../helpers/manifests.ts";

/** In all that GitLab knows of another's runner, and so in nothing that the tenant is shown. */
export const PRIVATE = "private-to-another";
export const FORGED_TOKEN = "glrt-forged";
const OTHER_SCOPE = 50;

export const TARGETS = [
  "another's runner",
  "another's runner in the grant",
  "an instance runner",
  "its own marker outside the grant",
  "its own marker on a shared runner",
];
export const FORGERIES = ["current runner", "expiring runner", "retiring runner", "status", "kept id", "CA", "note"];

/** A tenant that edits its record, its status and its runner's note to get at what the class does not grant. */
export class Forger {
  #targets = new Map();
  #hasForgedId = false;
  #trueNotes = new Map();

  constructor(world) {
    this.world = world;
  }

  /** Returns true if the tenant may have cut itself off from the entry's runners. */
  forge(entry, what, target) {
    const { world } = this;
    if (world.parent === undefined) return false;
    const { id } = this.#target(target, entry);
    if (what === "status") return this.#forgeStatus(entry, id);
    if (world.child("Secret") === undefined) return false;
    const { record } = world;
    const runner = record.runners.find((one) => one.entry === entry);
    if (what === "retiring runner")
      record.retiring.push({ entry, id, url: GITLAB_URL, deleteAfter: new Date(0).toISOString() });
    else if (what === "CA") record.authorities = [{ url: GITLAB_URL, pem: rootCertificates[0] }];
    else if (runner === undefined) return false;
    else if (what === "note") return this.#forgeNote(runner, entry);
    else if (what === "kept id")
      Object.assign(runner, { scope: runner.scope.replace(/\d+/, OTHER_SCOPE), hash: "forged" });
    else if (what === "current runner")
      Object.assign(runner, { id, token: FORGED_TOKEN, hash: id % 2 ? "forged" : runner.hash });
    else
      Object.assign(runner, {
        id,
        obtainedAt: new Date(0).toISOString(),
        expiresAt: new Date(world.now).toISOString(),
      });
    this.#hasForgedId ||= what === "kept id";
    this.#store(record);
    return what !== "retiring runner" && what !== "CA";
  }

  /** Undoes what would be refused for good: a forged note, and a forged id in the record or in memory. */
  mend() {
    const { world } = this;
    for (const [runner, note] of this.#trueNotes) runner.maintenance_note = note;
    if (!this.#hasForgedId) return;
    for (const index of world.replicas.keys()) world.restart(index);
    if (world.child("Secret"))
      this.#store({ ...world.record, runners: world.record.runners.map((one) => ({ ...one, path: undefined })) });
  }

  #store(record) {
    const secret = this.world.child("Secret");
    this.world.store.update({
      ...secret,
      data: { ...secret.data, "registrations.json": base64(JSON.stringify(record)) },
    });
  }

  #forgeStatus(entry, id) {
    const { parent, store } = this.world;
    const ids =
      parent.kind === "Runner" ? { runner_id: id } : { runner_ids: { ...parent.status?.runner_ids, [entry]: id } };
    store.update({ ...parent, status: { ...parent.status, ...ids, pending_lookups: [entry] } });
    return true;
  }

  #forgeNote({ id }, entry) {
    const runner = this.world.gitlab.runners.get(id);
    if (runner === undefined || [...this.#targets.values()].includes(runner)) return false;
    if (!this.#trueNotes.has(runner)) this.#trueNotes.set(runner, runner.maintenance_note);
    runner.maintenance_note = writeMarker("uid-of-another", entry, "forged");
    return true;
  }

  #target(target, entry) {
    const { gitlab, parent } = this.world;
    const own = {
      description: `${NAMESPACE}/build`,
      maintenance_note: writeMarker(parent.metadata.uid, entry, "forged"),
    };
    const anothers = { description: PRIVATE, tag_list: [PRIVATE], maintenance_note: writeMarker(PRIVATE, entry, "0") };
    const fields = [
      { ...anothers, runner_type: "project_type", scopeId: OTHER_SCOPE },
      { ...anothers, runner_type: "group_type", scopeId: GROUP_ID },
      anothers,
      { ...own, runner_type: "group_type", scopeId: OTHER_SCOPE },
      { ...own, runner_type: "project_type", scopeId: OTHER_SCOPE, assignedTo: [PROJECT_ID] },
    ][TARGETS.indexOf(target)];
    const key = `${target} ${entry}`;
    if (!this.#targets.has(key)) this.#targets.set(key, gitlab.addRunner(fields));
    return this.#targets.get(key);
  }
}
