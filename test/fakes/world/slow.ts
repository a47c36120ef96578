import { vi } from "vitest";
import { parentWith } from "../../helpers/manifests.ts";
import { GITLAB_URL, World } from "./world.ts";

/** A world on vitest's fake timers, in which each call to GitLab takes `delayOf(call)` or times out after 20 s. */
export function slowWorld(delayOf, settings = {}) {
  const world = new World(settings);
  Object.defineProperty(world, "now", { get: () => Date.now() });
  world.around = async (call, _replica, send) => {
    const delay = delayOf(call);
    await new Promise((resolve) => setTimeout(resolve, Math.min(delay, 20_000)));
    return delay > 20_000 ? { code: "ETIMEDOUT" } : send();
  };
  return world;
}

export function ask(world, path, name, spec) {
  return world.call(path, { parent: parentWith({ gitlab_instance_url: GITLAB_URL, ...spec }, { name }) });
}

/** The reply, and how much virtual time it took. */
export async function timed(...request) {
  const startedAt = Date.now();
  let answer: unknown;
  ask(...request).then((reply) => {
    answer = { reply, took: Date.now() - startedAt };
  });
  for (let tick = 0; answer === undefined && tick < 1000; tick += 1) await vi.advanceTimersByTimeAsync(50);
  return answer;
}
