import { providerConfigWith } from "../fakes/gardener/landscape.ts";
import { fromSecret, managedAuth } from "../helpers/manifests.ts";

/** The person who owns the Shoot: what they want, and the providerConfig that says so. */
export class ShootOwner {
  constructor(kind) {
    this.kind = kind;
    this.entries = (kind === "Runner" ? ["build"] : ["entry 0", "entry 1"]).map((name) => ({ name }));
  }

  edit(index, what) {
    const entry = this.entries[index % this.entries.length];
    entry[what] = !entry[what];
    entry.wasRetagged ||= what === "tags";
  }

  mend() {
    for (const entry of this.entries) Object.assign(entry, { broken: false, "refused field": false });
  }

  get providerConfig() {
    const specs = this.entries.map(({ tags, executor = false, broken }) => ({
      authentication: managedAuth({ tag_list: [tags ? "other" : "first"] }, fromSecret("access")),
      executor_config: { privileged: executor, pull_policy: [broken ? "Always" : "always"] },
    }));
    const entries = specs.map((spec, index) => ({ name: this.entries[index].name, ...spec }));
    return providerConfigWith({
      ...(this.entries.some((entry) => entry["refused field"]) && { runner_service_account: "default" }),
      ...(this.kind === "Runner" ? specs[0] : { entries }),
    });
  }
}
