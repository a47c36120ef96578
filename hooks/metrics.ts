import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Parent } from "../lib/api/parent.ts";
import type { Status } from "../lib/api/status.ts";

const PREFIX = "gitlab_runner_hooks";
const SECONDS = [0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];
// Not `namespace`, which Prometheus gives to the pod that is scraped.
const OBJECT_LABELS = ["kind", "object_namespace", "name", "reason"] as const;

type ObjectLabels = Record<(typeof OBJECT_LABELS)[number], string>;

export class Metrics {
  readonly registry = new Registry();
  readonly #shown = new Map<string, ObjectLabels>();
  readonly #hookCalls = this.#counter("hook_requests_total", "Hook requests, by route and HTTP status.", [
    "hook",
    "code",
  ]);
  readonly #hookSeconds = this.#histogram("hook_duration_seconds", "Time to answer a hook request.", "hook");
  readonly #gitLabCalls = this.#counter("gitlab_requests_total", "GitLab calls, by HTTP status or none.", [
    "operation",
    "code",
  ]);
  readonly #gitLabSeconds = this.#histogram("gitlab_duration_seconds", "Time that a GitLab call took.", "operation");
  readonly #leftBehind = this.#counter("runners_left_behind_total", "Runners that may be left in GitLab.", []);
  readonly #ready = new Gauge({
    name: `${PREFIX}_object_ready`,
    help: "1 if a Runner or MultiRunner is ready, else 0, with the reason.",
    labelNames: OBJECT_LABELS,
    registers: [this.registry],
  });

  hookAnswered(hook: string, code: number, seconds: number): void {
    this.#hookCalls.inc({ hook, code });
    this.#hookSeconds.observe({ hook }, seconds);
  }

  gitLabCalled(operation: string, code: string, seconds: number): void {
    this.#gitLabCalls.inc({ operation, code });
    this.#gitLabSeconds.observe({ operation }, seconds);
  }

  runnerLeftBehind(): void {
    this.#leftBehind.inc();
  }

  /** Without a status, the object's series ends. */
  objectSeen({ kind, namespace, name }: Parent, status: Status | undefined): void {
    const key = `${kind}/${namespace}/${name}`;
    const earlier = this.#shown.get(key);
    if (earlier) this.#ready.remove(earlier);
    this.#shown.delete(key);
    if (status === undefined) return;
    const labels = { kind, object_namespace: namespace, name, reason: status.conditions?.[0]?.reason ?? "" };
    this.#ready.set(labels, status.ready ? 1 : 0);
    this.#shown.set(key, labels);
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name: `${PREFIX}_${name}`, help, labelNames, registers: [this.registry] });
  }

  #histogram(name: string, help: string, label: string): Histogram {
    return new Histogram({
      name: `${PREFIX}_${name}`,
      help,
      labelNames: [label],
      buckets: SECONDS,
      registers: [this.registry],
    });
  }
}
