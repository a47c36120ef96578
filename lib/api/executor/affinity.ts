import { z } from "zod";
import { listOf, optional, text, textList, textMap, titled } from "../fields.ts";

const requirement = titled("JobRequirement", {
  key: text("The label or field."),
  operator: text("`In`, `NotIn`, `Exists` or `DoesNotExist`; for nodes also `Gt` and `Lt`."),
  values: textList("What to compare with."),
});

const weight = optional(z.int32(), "How much a match counts, from 1 to 100.");

const nodeTerm = titled("JobNodeTerm", {
  match_expressions: listOf(requirement, "Tests of node labels; all must pass."),
  match_fields: listOf(requirement, "Tests of node fields; all must pass."),
});

const labelSelector = titled("JobLabelSelector", {
  match_labels: textMap("Labels that must be equal."),
  match_expressions: listOf(requirement, "Tests that must all pass."),
});

const podTerm = titled("JobPodTerm", {
  label_selector: optional(labelSelector, "The other pods."),
  namespaces: textList("Their namespaces, by name."),
  namespace_selector: optional(labelSelector, "Their namespaces, by label."),
  topology_key: text("The node label that says what counts as the same place."),
  match_label_keys: textList("Labels whose values they share with the job pod."),
  mismatch_label_keys: textList("Labels whose values differ from the job pod's."),
});

const podAffinity = titled("JobPodAffinity", {
  required_during_scheduling_ignored_during_execution: listOf(podTerm, "Terms that must all hold."),
  preferred_during_scheduling_ignored_during_execution: listOf(
    z.object({ weight, pod_affinity_term: optional(podTerm, "The term.") }),
    "Terms that the scheduler tries to meet.",
  ),
});

export const affinity = titled("JobAffinity", {
  node_affinity: optional(
    z.object({
      required_during_scheduling_ignored_during_execution: optional(
        z.object({ node_selector_terms: listOf(nodeTerm, "A node must match one of these.") }),
        "The nodes that are acceptable.",
      ),
      preferred_during_scheduling_ignored_during_execution: listOf(
        z.object({ weight, preference: optional(nodeTerm, "The term.") }),
        "The nodes that are favoured.",
      ),
    }),
    "Placement by node.",
  ),
  pod_affinity: optional(podAffinity, "Placement near other pods."),
  pod_anti_affinity: optional(podAffinity, "Placement away from other pods."),
});
