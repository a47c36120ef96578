// Whether the cluster would take the pod of each entry's jobs, and has the objects that the pod names.
import { GROUP } from "../../api/spec.ts";
import { groupBy, pick, uniqueBy } from "../../core/json.ts";
import type { Cluster } from "../objects/cluster.ts";
import type { Refusal } from "../objects/kubectl.ts";
import { Objects, titleOf } from "../objects/objects.ts";
import { type Finding, fault, note, ok, unchecked } from "./findings.ts";
import type { JobPodModel } from "./job-pod.ts";
import { predictRefusals } from "./predict-admission.ts";
import type { ObjectState } from "./read-objects.ts";

const DRY_RUN = ["create", "--dry-run=server", "--validate=false", "--output=name"];
/** kubectl sends one pod at a time, so several are started. */
const BATCHES = 4;
/** A pod that is refused is tried again alone, since a webhook's refusal does not say which pod it is about. */
const MOST_DRY_RUNS = 50;
const TOO_MANY = `one run looks into ${MOST_DRY_RUNS} refused pods at most; name this object`;
const POLICY_KINDS = ["ResourceQuota", "LimitRange"];

/** `why` says what kept the API server from being asked. */
interface Answer {
  refusal?: Refusal | undefined;
  why?: string | undefined;
}

export interface Admission {
  /** Only for the pods that were not admitted at the first try. */
  answers: Map<string, Answer>;
  /** The named objects and, where there was no dry run, the Namespace with its quotas and LimitRanges. */
  objects: Objects;
}

/** Pods that differ only in the label that names their object get one answer. */
function keyOf({ manifest: { metadata, spec } }: JobPodModel): string {
  return JSON.stringify([{ ...metadata, labels: pick(metadata.labels, (key) => !key.startsWith(`${GROUP}/`)) }, spec]);
}

export async function readAdmission(cluster: Cluster, states: ObjectState[]): Promise<Admission> {
  const models = states.flatMap((state) => state.models);
  const batches = [...groupBy([...uniqueBy(models, keyOf).entries()], ([index]) => index % BATCHES).values()];
  const failed = (await Promise.all(batches.map((batch) => notAdmitted(cluster, batch)))).flat();
  // The namespaces take turns, so that one tenant cannot use up the tries.
  const inTurns = [...groupBy(failed, ({ namespace }) => namespace).values()]
    .flatMap((own) => [...own.entries()])
    .toSorted(([left], [right]) => left - right);
  const tried = await Promise.all(
    inTurns.map(async ([, model], index) => ({
      model,
      answer: index < MOST_DRY_RUNS ? await tryPod(cluster, model) : { why: TOO_MANY },
    })),
  );
  const namespaces = tried.flatMap(({ model, answer }) => (answer.why === undefined ? [] : model.namespace));
  const parts = await Promise.all([
    cluster.get(models.flatMap(({ named }) => named)),
    cluster.get(namespaces.map((name) => ({ kind: "Namespace", namespace: "", name }))),
    cluster.list({ kinds: POLICY_KINDS, namespaces }),
  ]);
  return {
    answers: new Map(tried.map(({ model, answer }) => [keyOf(model), answer])),
    objects: Objects.join(...parts),
  };
}

async function notAdmitted(cluster: Cluster, batch: [index: number, JobPodModel][]): Promise<JobPodModel[]> {
  const pods = batch.map(([index, { manifest }]) => ({
    ...manifest,
    metadata: { ...manifest.metadata, name: `runner-dry-run-${index}` },
  }));
  const admitted = new Set((await cluster.send(DRY_RUN, pods)).output.split("\n"));
  return batch.flatMap(([index, model]) => (admitted.has(`pod/runner-dry-run-${index}`) ? [] : model));
}

async function tryPod(cluster: Cluster, { manifest, namespace }: JobPodModel): Promise<Answer> {
  const { error } = await cluster.send(DRY_RUN, [manifest]);
  if (error?.refusal === undefined) return { why: error?.explain(`create pods in ${namespace}`) };
  return { refusal: error.refusal };
}

export function checkAdmission(state: ObjectState, admission: Admission): Finding[] {
  const findings = state.models.flatMap((model) => {
    const { kind } = state.address;
    const title = kind === "MultiRunner" ? `a job's pod of entry ${model.entry}` : "a job's pod";
    const isBusy = state.jobNamespaces.items.some((one) => one.namespace === model.namespace && one.hasJobs);
    return [...checkNamed(model, title, admission.objects), ...checkPod(model, title, isBusy, admission)];
  });
  const skipped = (state.config?.runners.length ?? 0) > state.models.length;
  const why = "its jobs run in another cluster or each in a new namespace, or a value has the wrong type";
  if (skipped) findings.push(unchecked("DryRun", "a dry run of an entry's pod", why));
  return uniqueBy(findings, ({ message }) => message);
}

function checkNamed({ named }: JobPodModel, title: string, objects: Objects): Finding[] {
  return named.flatMap(({ field, ...address }) => {
    const { items, why } = objects.select(address);
    if (why !== undefined) return unchecked("JobPodNeeds", `whether ${titleOf(address)} exists`, why);
    const message = `${title} needs ${titleOf(address)}, which does not exist`;
    return items.length > 0 ? [] : fault("JobPodNeeds", message, `create it, or correct executor_config.${field}`);
  });
}

function checkPod(model: JobPodModel, title: string, isBusy: boolean, { answers, objects }: Admission): Finding[] {
  const { namespace } = model;
  const { refusal, why } = answers.get(keyOf(model)) ?? {};
  const describe = ({ message, quota }: Refusal): Finding => {
    const refused = `${title} would be refused in ${namespace}: ${message}`;
    if (quota === "full" && isBusy) return note("QuotaFull", `${refused}; new jobs wait for those that run there`);
    if (quota) return fault("QuotaFull", refused, "raise the quota, free some of it, or ask for less per job");
    if (model.isPatched) return note("JobPodRefused", `${refused}; pod_spec, which was not applied, may prevent that`);
    return fault(
      "JobPodRefused",
      refused,
      "change executor_config to meet the policy; under a class, its owner may have to do that (docs/teams.md has an example)",
    );
  };
  if (why === undefined) return [refusal ? describe(refusal) : ok("DryRun", `${namespace} admits ${title}`)];

  const predicted = predictRefusals(model, objects).map(describe);
  const policies = `Pod Security, quotas and LimitRanges in ${namespace}`;
  const scopes = [{ kind: "Namespace", name: namespace }, ...POLICY_KINDS.map((kind) => ({ kind, namespace }))];
  const gap = scopes.map((scope) => objects.gapAt(scope)).find(Boolean);
  return [
    ...predicted,
    ...(gap ? [unchecked("Policies", policies, gap.why)] : []),
    ...(gap || predicted.length > 0 ? [] : [ok("Policies", `${policies} allow ${title}, but no dry run was made`)]),
    unchecked("DryRun", `a dry run of a job's pod in ${namespace}`, why),
  ];
}
