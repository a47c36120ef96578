import { isIP } from "node:net";
import { DNS_SUBDOMAIN } from "../../api/parent.ts";
import { choiceFault } from "../../core/report.ts";
import type { EntryRules } from "./entry.ts";

const DNS_POLICIES = ["none", "default", "cluster-first", "cluster-first-with-host-net"];
const MOST_NAMESERVERS = 3;
const MOST_SEARCHES = 32;

export const NETWORK_RULES: EntryRules = {
  "gitlab-runner has its own names for DNS policies": ({ kubernetes: { dns_policy, dns_config } }, report) => {
    report.ignored(["dns_policy"], choiceFault(dns_policy, DNS_POLICIES));
    if (dns_policy === "none" && !dns_config?.nameservers?.length)
      report.fails(["dns_policy"], "none needs dns_config.nameservers");
  },

  "the API server checks what goes into resolv.conf": ({ kubernetes: { dns_config = {} } }, report) => {
    const { nameservers = [], searches = [], options = [] } = dns_config;
    const within = report.within(["dns_config"]);
    if (nameservers.length > MOST_NAMESERVERS) within.fails(["nameservers"], `must be at most ${MOST_NAMESERVERS}`);
    if (searches.length > MOST_SEARCHES) within.fails(["searches"], `must be at most ${MOST_SEARCHES}`);
    for (const [index, address] of nameservers.entries()) {
      if (isIP(address) === 0) within.fails(["nameservers", index], "must be an IP address");
    }
    for (const [index, domain] of searches.entries()) {
      // Newer API servers take _ and a lone dot.
      if (domain !== "." && !DNS_SUBDOMAIN.test(domain.replace(/\.$/, "").replaceAll("_", "a")))
        within.fails(["searches", index], "must be one domain, in lower case");
    }
    for (const [index, { name }] of options.entries()) {
      if (!name) within.fails(["options", index, "name"], "is required");
    }
  },

  "the API server checks what goes into the hosts file": ({ kubernetes: { host_aliases = [] } }, report) => {
    for (const [index, { ip = "", hostnames = [] }] of host_aliases.entries()) {
      const within = report.within(["host_aliases", index]);
      if (isIP(ip) === 0) within.fails(["ip"], "must be an IP address");
      for (const [at, name] of hostnames.entries()) {
        if (!DNS_SUBDOMAIN.test(name))
          within.fails(["hostnames", at], "must be a host name in lower case, without a port");
      }
    }
  },
};
