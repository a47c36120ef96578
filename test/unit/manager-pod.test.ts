import { expect, test } from "vitest";
import { rendered } from "../helpers/offline.ts";

test("host aliases of one address become one line", () => {
  const runner_host_aliases = [
    { ip: "192.0.2.1", hostnames: ["gitlab.example.com"] },
    { ip: "2001:db8::1", hostnames: ["cache"] },
    { ip: "192.0.2.1", hostnames: ["registry.example.com"] },
  ];
  expect(rendered({ runner_host_aliases }).pod.spec.hostAliases).toEqual([
    { ip: "192.0.2.1", hostnames: ["gitlab.example.com", "registry.example.com"] },
    { ip: "2001:db8::1", hostnames: ["cache"] },
  ]);
});

test.each([
  [{ ip: "gitlab.example.com" }, "runner_host_aliases[0].ip: must be an IP address"],
  [{ ip: "192.0.2.1", hostnames: ["gitlab:443"] }, "runner_host_aliases[0].hostnames[0]: must be a host name"],
])("the host alias %j is refused", (alias, problem) => {
  expect(rendered({ runner_host_aliases: [alias] }).problems).toEqual([expect.stringContaining(problem)]);
});

test("an arbitrary uid leaves the ids to the cluster, and the pod non-root", () => {
  const { securityContext, containers } = rendered({ runner_arbitrary_uid: true }).pod.spec;
  expect(securityContext).toEqual({ runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } });
  expect(JSON.stringify(containers)).not.toMatch(/runAs(User|Group)/);
});
