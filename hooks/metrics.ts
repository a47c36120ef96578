import { Counter, Histogram, Registry } from "prom-client";
import { ObjectMetrics, type Timing } from "./object-metrics.ts";

const PREFIX = "gitlab_runner_hooks";
const SECONDS = [0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];

export class Metrics {
  readonly registry = new Registry();
  readonly objects: ObjectMetrics;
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

  constructor(timing: Timing) {
    this.objects = new ObjectMetrics(this.registry, PREFIX, timing);
  }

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
