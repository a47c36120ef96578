import { z } from "zod";
import { integer, listOf, optional, requiredText, text, textList, textMap, titled } from "../fields.ts";

const requirement = titled("Requirement", {
  key: requiredText("The label or field."),
  operator: requiredText("`In`, `NotIn`, `Exists` or `DoesNotExist`; for nodes also `Gt` and `Lt`."),
  values: textList("What to compare with."),
});

export const labelSelector = titled("LabelSelector", {
  matchLabels: textMap("Labels that must be equal."),
  matchExpressions: listOf(requirement, "Tests that must all pass."),
});

const weight = z.int32().describe("How much a match counts, from 1 to 100.");
const topologyKey = requiredText("The node label that says what counts as the same place.");
const matchLabelKeys = textList("Labels whose values those pods share with the manager.");

const nodeTerm = titled("NodeTerm", {
  matchExpressions: listOf(requirement, "Tests of node labels; all must pass."),
  matchFields: listOf(requirement, "Tests of node fields; all must pass."),
});

const podTerm = titled("PodTerm", {
  topologyKey,
  labelSelector: optional(labelSelector, "The other pods."),
  namespaces: textList("Their namespaces, by name."),
  namespaceSelector: optional(labelSelector, "Their namespaces, by label."),
  matchLabelKeys,
  mismatchLabelKeys: textList("Labels whose values differ from the manager's."),
});

const podAffinity = titled("PodAffinity", {
  requiredDuringSchedulingIgnoredDuringExecution: listOf(podTerm, "Terms that must all hold."),
  preferredDuringSchedulingIgnoredDuringExecution: listOf(
    z.object({ weight, podAffinityTerm: podTerm.describe("The term.") }),
    "Terms that the scheduler tries to meet.",
  ),
});

export const affinity = titled("Affinity", {
  nodeAffinity: optional(
    z.object({
      requiredDuringSchedulingIgnoredDuringExecution: optional(
        z.object({ nodeSelectorTerms: z.array(nodeTerm).describe("A node must match one of these.") }),
        "The nodes that are acceptable.",
      ),
      preferredDuringSchedulingIgnoredDuringExecution: listOf(
        z.object({ weight, preference: nodeTerm.describe("The term.") }),
        "The nodes that are favoured.",
      ),
    }),
    "Placement by node.",
  ),
  podAffinity: optional(podAffinity, "Placement near other pods."),
  podAntiAffinity: optional(podAffinity, "Placement away from other pods."),
});

export const toleration = titled("Toleration", {
  key: text("The taint's key; every key when left out."),
  operator: text("`Equal` (the default) or `Exists`."),
  value: text("The taint's value, for `Equal`."),
  effect: text("`NoSchedule`, `PreferNoSchedule` or `NoExecute`; every effect when left out."),
  tolerationSeconds: integer("How long to stay on a node after it gets a `NoExecute` taint."),
});

export const spreadConstraint = titled("TopologySpreadConstraint", {
  maxSkew: z.int32().min(1).describe("How far the counts of two places may differ."),
  topologyKey,
  whenUnsatisfiable: z.enum(["DoNotSchedule", "ScheduleAnyway"]).describe("What to do if no node fits."),
  labelSelector: optional(labelSelector, "The pods to count; this object's managers when left out."),
  matchLabelKeys,
  minDomains: integer("How many places there should at least be."),
  nodeAffinityPolicy: text("`Honor` or `Ignore` the pod's node affinity when counting."),
  nodeTaintsPolicy: text("`Honor` or `Ignore` taints when counting."),
});

export type Toleration = z.output<typeof toleration>;
export type LabelSelector = z.output<typeof labelSelector>;
