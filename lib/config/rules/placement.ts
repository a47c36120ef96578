import { checkLabels, checkSelection, keyFault, TAINT_EFFECTS, valueFault } from "../../api/check-kubernetes.ts";
import { DNS_LABEL } from "../../api/parent.ts";
import { choiceFault } from "../../core/report.ts";
import type { EntryRules } from "./entry.ts";

const REQUIRED = "required_during_scheduling_ignored_during_execution";
const PREFERRED = "preferred_during_scheduling_ignored_during_execution";

export const PLACEMENT_RULES: EntryRules = {
  "node_selector and affinity reach the API server as written": ({ kubernetes }, report) => {
    checkLabels(kubernetes.node_selector, report.within(["node_selector"]));
    checkSelection(kubernetes.affinity, report.within(["affinity"]));
  },

  "gitlab-runner takes a toleration's key and value from around its first =": (
    { kubernetes: { node_tolerations = {} } },
    report,
  ) => {
    for (const [taint, effect] of Object.entries(node_tolerations)) {
      const [key = "", value = ""] = taint.split("=");
      // An empty key tolerates every taint.
      const isMalformed = taint !== "" && (keyFault(key) ?? valueFault(value)) !== undefined;
      report.fails(
        ["node_tolerations", taint],
        isMalformed
          ? "must be a taint's key or key=value, mapped to its effect, such as dedicated=ci: NoSchedule"
          : choiceFault(effect, TAINT_EFFECTS),
      );
    }
  },

  "the API server wants a term in a required node affinity": ({ kubernetes: { affinity } }, report) => {
    const required = affinity?.node_affinity?.[REQUIRED];
    if (required && !required.node_selector_terms?.length)
      report.fails(["affinity", "node_affinity", REQUIRED], "needs node_selector_terms; add one, or remove this");
  },

  "the API server checks each term of a pod affinity": ({ kubernetes: { affinity = {} } }, report) => {
    for (const kind of ["pod_affinity", "pod_anti_affinity"] as const) {
      const { [REQUIRED]: required = [], [PREFERRED]: preferred = [] } = affinity[kind] ?? {};
      const terms = [
        ...required.map((term, index) => ({ ...term, at: [REQUIRED, index] })),
        ...preferred.map((one, index) => ({ ...one.pod_affinity_term, at: [PREFERRED, index, "pod_affinity_term"] })),
      ];
      if (terms.some((term) => !term.topology_key)) report.fails(["affinity", kind], "each term needs a topology_key");
      for (const term of terms) {
        const within = report.within(["affinity", kind, ...term.at]);
        if (term.topology_key) within.fails(["topology_key"], keyFault(term.topology_key));
        if (term.namespaces?.some((name) => !DNS_LABEL.test(name)))
          within.fails(["namespaces"], "must be namespace names; to match by label, use namespace_selector");
        for (const key of ["label_selector", "namespace_selector"] as const)
          checkLabels(term[key]?.match_labels, within.within([key, "match_labels"]));
        for (const key of ["match_label_keys", "mismatch_label_keys"] as const) {
          if (term[key]?.length && !term.label_selector) within.fails([key], "needs a label_selector beside it");
        }
      }
    }
  },
};
