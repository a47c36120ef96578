import assert from "node:assert/strict";
import { DAY, MINUTE } from "../../lib/time.ts";
import { holdsToken } from "../support/invariants.ts";
import { accessTokenFor, BUILD_NAMESPACE } from "./user.ts";

/** Watches the cluster and both GitLabs from outside, and fails as soon as a promise is broken. */
export class Referee {
  /** Every runner that the service made, by the stand-in's own object for it. */
  #made = new Map();
  /** When each token was last in a config.toml that a manager could mount. */
  #configuredAt = new Map();
  #secret;
  #tables = [];
  #template;
  /** The kind of deletion, once there is one. */
  deletion;

  constructor(world, user) {
    Object.assign(this, { world, user });
  }

  /** Passes one call on to GitLab, judging it and noting what it did. */
  watch(call, replica, send) {
    const url = new URL(call.url).origin;
    const gitlab = this.world.gitlabs.get(url);
    const sent = call.headers["private-token"] ?? call.body?.token;
    assert.ok(
      sent === undefined || sent === accessTokenFor(url) || gitlab.issuedTokens.includes(sent),
      "promise 5: a token went to a URL that it does not belong to",
    );
    const before = new Map([...gitlab.runners.values()].map((runner) => [runner, runner.token]));
    const answer = send();
    for (const runner of gitlab.runners.values()) {
      const made = { replica, url, at: this.world.now, wasAnswered: answer?.status === 201 };
      if (!before.has(runner)) this.#made.set(runner, { ...made, ...this.#orderFor(runner) });
      else if (before.get(runner) !== runner.token) this.#made.get(runner).wasReset = true;
      before.delete(runner);
    }
    for (const runner of before.keys()) this.#judgeDeletion(runner);
    return answer;
  }

  #orderFor({ maintenance_note, description, runner_type }) {
    const name = decodeURIComponent(/entry=(\S+)/.exec(maintenance_note)[1]);
    return { entry: this.user.entries.find((one) => one.name === name), description, runner_type };
  }

  #judgeDeletion({ token }) {
    const secret = this.world.child("Secret");
    if (this.deletion || !secret || secret.metadata.deletionTimestamp) return;
    const unusedFor = this.world.now - (this.#configuredAt.get(token) ?? 0);
    assert.ok(
      unusedFor >= this.world.settings.retireAfter,
      "promise 3: a runner that a manager may be using was deleted",
    );
  }

  /** Promises 2 and 3, after every step. Promise 5 is checked on every reply and log line. */
  afterStep() {
    this.#checkTables();
    this.#checkManager();
    const { world, user } = this;
    for (const [runner, made] of this.#made) {
      const place = `${made.url} ${made.runner_type === "group_type"} ${made.description === "shared by several"}`;
      made.isOutOfSight ||=
        user.placeOf(made.entry) !== place || (this.deletion !== undefined && user.credentials.length === 0);
      if (this.#tables.some(({ token }) => token === runner.token)) made.lastStored = runner.token;
    }
    for (const { token } of this.#tables) this.#configuredAt.set(token, world.now);
  }

  #checkTables() {
    const secret = this.world.child("Secret");
    if (secret === this.#secret) return;
    const tables = secret?.metadata.deletionTimestamp ? [] : this.world.tables;
    if (secret === undefined || secret.metadata.deletionTimestamp) this.#configuredAt.clear();
    for (const { name } of this.deletion || this.wasSecretDeleted ? [] : this.#tables) {
      const entry = this.user.entries.find((one) => one.name === name);
      assert.ok(
        entry.wasRemoved || tables.some((table) => table.name === name),
        "promise 3: an entry lost its configuration",
      );
    }
    this.wasSecretDeleted = false;
    [this.#secret, this.#tables] = [secret, tables];
  }

  #checkManager() {
    const { world } = this;
    const deployment = world.child("Deployment");
    assert.ok(deployment || this.deletion || this.#template === undefined, "promise 3: the manager was removed");
    if (deployment) {
      const template = JSON.stringify(deployment.spec.template).replace(/runner:\d/, "");
      this.#template ??= template;
      assert.equal(
        template,
        this.#template,
        "promise 2: something other than an edit of the pod restarted the manager",
      );
    }
    if (this.deletion === "foreground" || this.deletion === "namespace") return;
    for (const { namespace } of world.kubernetes.runningJobs()) {
      const account = world.child("ServiceAccount");
      const isBound =
        namespace === BUILD_NAMESPACE
          ? account?.metadata.labels[`build.gitlab.k8s.alekc.dev/${namespace}`]
          : world.child("RoleBinding");
      assert.ok(account && isBound, "promise 2: a running job lost its rights");
    }
  }

  /** The runners in GitLab that config.toml does not use and that no named exception covers. */
  surplus() {
    const inUse = new Set(this.world.tables.map(({ token }) => token));
    return [...this.world.gitlabs.values()]
      .flatMap((gitlab) => [...gitlab.runners.values()])
      .filter((runner) => this.#made.has(runner) && !inUse.has(runner.token) && !this.#isExcused(runner));
  }

  /** Each exception is one of docs/promises.md, and counts only with its own trace. */
  #isExcused(runner) {
    const made = this.#made.get(runner);
    const lines = this.world.logs.map((line) => JSON.parse(line));
    const own = lines.filter(({ entry, url }) => entry === made.entry.name && url === made.url);
    const leftBehind = own.filter(({ msg }) => msg.includes("left behind"));
    const givenUp = leftBehind.filter(({ runnerId }) => runnerId === runner.id);
    if (this.deletion === "orphan" && lines.some(({ msg }) => msg.startsWith("orphan deletion"))) return true;
    const patienceEnd = Math.min(made.at + DAY, (made.doomedAt ?? Number.POSITIVE_INFINITY) + 15 * MINUTE);
    const unsearched = lines.filter(
      ({ entry, cause }) => entry === made.entry.name && cause?.startsWith("could not search"),
    );
    if ([...givenUp, ...unsearched].some(({ cause, time }) => cause.startsWith("could not") && time >= patienceEnd))
      return true;

    const cannotUseId = this.user.scope === "create_runner" || made.isOutOfSight;
    const isTokenLost = made.wasSabotaged || made.hasExpired || (made.wasReset && runner.token !== made.lastStored);
    const isPresumed = own.some(({ runnerId, msg }) => runnerId === runner.id && msg.includes("no longer knows"));
    if (cannotUseId && isTokenLost && (givenUp.length > 0 || isPresumed)) return true;
    if (made.lastStored && !made.lostItsSecret) return false;
    // To the replica that goes on, what another one holds in memory is lost just as in a restart.
    const isMemoLost = made.replica.isDead || this.world.replicas.length > 1;
    const isAnnounced = own.some(({ msg, time }) => msg === "creating a runner" && time === made.at);
    const isBlind =
      this.user.scope === "create_runner" && !made.wasAnswered && leftBehind.some(({ time }) => time === made.at);
    return isAnnounced && (isBlind || (isMemoLost && cannotUseId));
  }

  /** The object or its Secret has been deleted, and the runners made so far are to go with it. */
  doom() {
    for (const made of this.#made.values()) made.doomedAt ??= this.world.now;
  }

  /** Notes a circumstance, on each runner that it applies to, that an exception depends on. */
  mark(circumstance, applies = (_runner) => true) {
    for (const [runner, made] of this.#made) made[circumstance] ||= applies(runner);
  }

  async checkMetrics() {
    for (const replica of this.world.replicas.filter(Boolean)) {
      assert.ok(!holdsToken(await replica.context.metrics.registry.metrics()), "promise 5: a token is in a metric");
    }
  }
}
