/** The full paths of GitLab's groups and projects 1 to 99. An old path leads to its former owner until it is reused. */
export class Paths {
  #current = { group: new Map(), project: new Map() };
  #former = { group: new Map(), project: new Map() };

  constructor() {
    for (let id = 1; id <= 99; id += 1) {
      this.#current.group.set(id, `others/group-${id}`);
      this.#current.project.set(id, `others/group-${id}/project-${id}`);
    }
  }

  /** Renames or transfers. `type` is `group` or `project`. */
  move(type, id, path) {
    this.#former[type].set(this.of(type, id).toLowerCase(), id);
    this.#current[type].set(id, path);
  }

  of(type, id) {
    return this.#current[type].get(id);
  }

  /** The id for `:id` in a route, which is a number or an encoded path. */
  idOf(type, parameter) {
    if (/^\d+$/.test(parameter)) return this.#current[type].has(Number(parameter)) ? Number(parameter) : undefined;
    const path = decodeURIComponent(parameter).toLowerCase();
    return [...this.#current[type]].find(([, one]) => one.toLowerCase() === path)?.[0] ?? this.#former[type].get(path);
  }
}
