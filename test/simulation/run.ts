import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { HOUR, MINUTE } from "../../lib/core/time.ts";
import { PROJECT_ID } from "../fakes/gitlab/gitlab.ts";
import { World } from "../fakes/world/world.ts";
import { holdsToken } from "../helpers/invariants.ts";
import { recordIn } from "../helpers/manifests.ts";
import { Faults } from "./faults.ts";
import { Forger } from "./forger.ts";
import { LAYERS } from "./layers.ts";
import { deleteCopyOfSecret, syncNeighbours } from "./others.ts";
import { Referee } from "./referee.ts";
import { BUILD_NAMESPACE, User } from "./user.ts";

const TOKEN_LIFETIME = 2 * HOUR;
const FINALIZERS = { foreground: "foregroundDeletion", orphan: "orphan" };

/** One history of a Runner or MultiRunner. */
export class Run {
  /** The data of each version of the Secret, oldest first. */
  #backups = [];

  constructor(story, without) {
    const world = new World({ buildNamespaces: [{ name: BUILD_NAMESPACE, from: ["*"] }] });
    const user = new User(world, story);
    Object.assign(this, { story, world, user, referee: new Referee(world, user), forger: new Forger(world) });
    this.faults = new Faults(world);
    world.around = (call, replica, send) => this.referee.watch(call, replica, send);
    const call = world.call.bind(world);
    world.call = (path, request) =>
      request.parent?.metadata.name.startsWith("neighbour")
        ? call(path, request)
        : this.referee.watchHook(path, request, () => call(path, request));
    for (const gitlab of world.gitlabs.values()) {
      gitlab.tokenLifetime = story.tokensExpire ? TOKEN_LIFETIME : undefined;
      gitlab.hasPagingHeaders = !story.pagingStripped;
      for (let count = 0; story.pagingStripped && count < 100; count += 1)
        gitlab.addRunner({ runner_type: "project_type", scopeId: PROJECT_ID });
    }
    LAYERS[without]?.(world);
  }

  async play() {
    const { story, world, referee } = this;
    for (const event of story.life) await this.#happen(event);
    if (story.calm) {
      this.user.mend();
      this.forger.mend();
      if (story.tokensExpire) await this.#checkRotation();
      await this.#converge(() => this.#notWorking() || this.#notTidy());
      await this.#checkRest();
      await this.#checkIdentity();
    }
    this.#delete();
    for (const event of story.death) if (!event.type.startsWith("edit")) await this.#happen(event);
    await this.#converge(
      () => (world.parent || world.child("Secret")?.metadata.deletionTimestamp) && "the deletion never ends",
    );
    if (story.deletion !== "orphan") {
      assert.deepEqual(
        world.store
          .list()
          .filter((object) => !this.user.credentials.includes(object) && !["Pod", "RunnerClass"].includes(object.kind)),
        [],
        "promise 1: children remain",
      );
    }
    const excuses = referee.surplus();
    assert.ok(!excuses.includes(undefined), "promise 1: a runner outlives its object");
    await referee.checkMetrics();
    return excuses;
  }

  async #happen(event) {
    const { world, user, referee } = this;
    if (event.type === "sync") await this.#sync(event);
    if (event.type === "edit entry") user.editEntry(event.entry, event.what);
    if (event.type === "edit object") user.editObject(event.what);
    if (event.type === "wait") this.#wait(event.seconds * 1000);
    if (event.type === "restart") world.restart(event.replica % this.story.replicas);
    if (event.type === "job") this.#startJob(event);
    if (event.type === "toggle") this.#toggle(event.what);
    if (event.type === "sabotage") this.#sabotage(event);
    if (event.type === "in GitLab's place") this.faults.answerInGitLabsPlace(event.what);
    if (event.type === "neighbour") await syncNeighbours(world, event.fault);
    if (event.type === "copy Secret") await deleteCopyOfSecret(world, event.to);
    if (event.type === "restore Secret") this.#restoreSecret(this.#backups.at(-2 - event.age) ?? this.#backups[0]);
    if (event.type === "platform") user.platform.change(event.what);
    if (event.type === "forge" && this.story.role === "forging tenant") this.#forge(event);
    for (const entry of user.entries) entry.wasRemoved ||= entry.absent;
    referee.afterStep();
    const data = world.child("Secret")?.data;
    if (data && !isDeepStrictEqual(data, this.#backups.at(-1))) this.#backups.push(data);
  }

  #restoreSecret(data) {
    const { world, referee } = this;
    const secret = world.child("Secret");
    if (data === undefined || secret === undefined || referee.deletion || secret.metadata.deletionTimestamp) return;
    referee.restoreSecret();
    world.store.update({ ...secret, data });
    // No service can know of the backup in the instant before the cache shows it.
    world.metacontroller.catchUp();
    this.wasSecretReplaced = true;
  }

  #sync(event) {
    this.world.serving = event.replica % this.story.replicas;
    // A clock that is ahead ends every wait, a drain's too; see docs/limits.md.
    if (event.isClockAhead) this.world.kubernetes.jobs = [];
    return this.faults.sync(event);
  }

  #wait(milliseconds) {
    this.world.now += milliseconds;
    // A cache lags by seconds, not by minutes.
    if (milliseconds > MINUTE) this.world.metacontroller.catchUp();
  }

  #startJob({ entry, minutes }) {
    const { world } = this;
    const table = world.tables.find(({ name }) => name === this.user.entryAt(entry).name);
    const { namespace } = table?.kubernetes ?? {};
    const labels = world.child("ServiceAccount")?.metadata.labels;
    const isBound =
      namespace === BUILD_NAMESPACE ? labels?.[`build.gitlab.k8s.alekc.dev/${namespace}`] : world.child("RoleBinding");
    if (!table || !labels || !isBound) return;
    world.startJob(minutes * MINUTE, namespace);
    // A manager takes longer to get its first job than a cache to show the manager.
    world.metacontroller.catchUp(["parent", "Secret", "ConfigMap"]);
  }

  #toggle(what) {
    const { world, user } = this;
    if (what === "quota") world.store.isSecretQuotaFull = !world.store.isSecretQuotaFull;
    if (what === "outage") this.faults.toggleOutage();
    if (what === "pods") world.kubernetes.podsCanRun = !world.kubernetes.podsCanRun;
    if (what !== "credential") return;
    if (user.credentials.length === 0) user.provideCredentials();
    else for (const secret of user.credentials) world.store.delete(secret);
  }

  #sabotage({ entry, what }) {
    const { world, referee } = this;
    const secret = world.child("Secret");
    if (what === "delete Secret" && secret) {
      referee.wasSecretDeleted = true;
      this.wasSecretReplaced = true;
      referee.doom();
      if (!secret.metadata.finalizers?.length) referee.loseSecret();
      world.store.delete(secret);
    }
    const table = world.tables.find(({ name }) => name === this.user.entryAt(entry).name);
    const gitlab = world.gitlabs.get(table?.url);
    const runner = gitlab?.runnerWithToken(table.token);
    if (runner && what === "delete runner") gitlab.runners.delete(runner.id);
    if (runner && what === "reset token") gitlab.issueToken(runner);
  }

  #forge({ entry, what, target }) {
    const forged = this.user.entryAt(entry);
    if (this.forger.forge(forged.name, what, target)) this.referee.noteForgery(forged);
  }

  #delete() {
    const { world, story, referee } = this;
    referee.deletion = story.deletion;
    referee.doom();
    const isUnguarded = !world.child("Secret")?.metadata.finalizers?.length;
    if (isUnguarded) referee.loseSecret();
    if (story.deletion === "namespace") world.store.isTerminating = true;
    else world.store.delete(world.parent, { finalizer: FINALIZERS[story.deletion] });
    if (story.deletion !== "background" && story.death.length % 2 === 0) world.kubernetes.step();
    referee.afterStep();
  }

  /** Stops the faults and lets time pass, in ever longer strides, until `lack` names nothing. */
  async #converge(lack, tokenLifetime = undefined) {
    const { world, story } = this;
    this.faults.stop();
    world.store.isSecretQuotaFull = false;
    world.kubernetes.podsCanRun = true;
    if (!this.referee.deletion) this.user.provideCredentials();
    for (const gitlab of world.gitlabs.values()) gitlab.tokenLifetime = tokenLifetime;
    for (let round = 0; round < 40; round += 1) {
      for (world.serving = story.replicas - 1; world.serving >= 0; world.serving -= 1) await this.#settle();
      world.serving = 0;
      if (!lack()) return;
      if (!this.referee.deletion && world.reason === "TakeOverRefused")
        assert.ok(this.user.giveUpTakeOver(), "take-over: an eligible runner stays refused");
      this.#wait(Math.min(30 * MINUTE, 20_000 * 3 ** round));
      this.referee.afterStep();
    }
    assert.fail(`promise 1: ${lack()}`);
  }

  async #settle() {
    for (let round = 0, before = -1; before !== this.world.store.version; round += 1) {
      assert.ok(round < 30, "promise 4: the writes never end");
      before = this.world.store.version;
      await this.world.step();
      this.referee.afterStep();
    }
  }

  #notWorking() {
    const { world, user } = this;
    if (world.reason !== "Reconciled") return `the object stays ${world.reason}`;
    const working = world.workingIds.filter((id) => id !== undefined);
    return working.length !== user.present.filter(({ own }) => !own).length && "an entry has no working runner";
  }

  #notTidy() {
    const { world } = this;
    const { runners, retiring, grants } = world.record;
    if (this.referee.surplus().includes(undefined)) return "an entry has more than one runner";
    const isWindingDown =
      retiring.length > 0 || grants.some(({ until }) => until) || runners.some(({ expiresAt }) => expiresAt);
    // A check may be a period and a half away, and only a check ends this warning once its cause has gone.
    const awaitsCheck = this.user.inPlace && world.warnings.includes("RunnerOutsideGrant");
    return (isWindingDown || awaitsCheck || world.status.pending_lookups) && "clean-up never ends";
  }

  async #checkRotation() {
    await this.#converge(() => this.#notWorking(), TOKEN_LIFETIME);
    for (let minutes = 0; minutes <= 120; minutes += 20) {
      this.#wait(20 * MINUTE);
      await this.#settle();
      const expired = this.world.record.runners.filter(({ expiresAt }) => Date.parse(expiresAt) <= this.world.now);
      assert.deepEqual(expired, [], "promise 3: a token expired although nothing was at fault");
    }
  }

  /** A rename keeps every runner, and so does a backup whose tokens are dead. */
  async #checkIdentity() {
    const { world, user, story } = this;
    const working = () => this.#converge(() => this.#notWorking() || this.#notTidy());
    const { workingIds } = world;
    if (story.role === "forging tenant") return;
    if (story.kind === "MultiRunner") {
      user.editEntry(story.death.length, "name");
      await working();
      assert.deepEqual(world.workingIds, workingIds, "a rename cost a runner");
    }
    const isGone = ({ url, id }) => !world.gitlabs.get(url).runners.has(id);
    const isDead = ({ runners, retiring }) => [...runners, ...retiring].every(isGone);
    const backup = this.#backups.findLast((data) => isDead(recordIn({ data })));
    if (backup === undefined) return;
    this.#restoreSecret(backup);
    await working();
    assert.deepEqual(world.workingIds, workingIds, "a backup of the Secret cost a runner");
  }

  /** See docs/limits.md for when a pause can be forgotten. */
  #checkPauses() {
    const { world, story, user } = this;
    const mayHaveForgotten =
      story.replicas > 1 || story.life.some(({ type, fault }) => type === "restart" || fault?.how === "kill");
    if (
      story.role === "forging tenant" ||
      (mayHaveForgotten && this.referee.wasPauseUnannounced) ||
      this.wasSecretReplaced
    )
      return;
    for (const { name, url, token } of world.tables) {
      const runner = world.gitlabs.get(url).runnerWithToken(token);
      const { paused = false } = user.entries.find((entry) => entry.name === name);
      assert.equal(runner?.paused ?? paused, paused, "a runner is not paused as its spec says");
    }
  }

  async #checkRest() {
    const { world, user } = this;
    const { syncPeriod } = world.settings;
    const countCalls = () =>
      [...world.gitlabs.values()].flatMap(({ calls }) => calls).filter(({ operation }) => operation !== "accessToken")
        .length;
    // One period for what was under way, then a restart must not disturb the rest either.
    await world.pass(syncPeriod);
    this.#checkPauses();
    const annotations = world.store.list().map(({ metadata }) => metadata.annotations);
    assert.ok(!holdsToken(JSON.stringify(annotations)), "promise 5: a token is in an annotation at rest");
    world.restart();
    world.now += 6000;
    const [writes, calls] = [world.metacontroller.writes.length, countCalls()];
    await world.pass(syncPeriod - 6000);
    assert.deepEqual(world.metacontroller.writes.slice(writes), [], "promise 4: an unchanged object causes writes");
    const allowed = user.present.filter(({ own }) => !own).length * (user.inPlace ? 2 : 1);
    assert.ok(countCalls() - calls <= allowed, "promise 4: too many GitLab calls at rest");
    this.referee.afterStep();
  }
}
