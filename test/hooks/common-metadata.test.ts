import { expect, test } from "vitest";
import { MINUTE } from "../../lib/core/time.ts";
import { worldWith } from "../fakes/world/world.ts";
import { managed } from "../helpers/managed-specs.ts";
import { rendered } from "../helpers/offline.ts";

const COMMON = { common_labels: { "example.com/cost-center": "42" }, common_annotations: { owner: "a: b" } };
const childrenOf = (world) => world.store.list().filter(({ metadata }) => metadata.labels?.["controller-uid"]);

test("every kind of child and the manager pod get the labels, and no selector does", () => {
  const settings = { metricsNamespaces: [] };
  const [plain, common] = [{}, COMMON].map((spec) => rendered({ runner_replicas: 2, ...spec }, { settings }));
  expect(new Set(common.children.map(({ kind }) => kind)).size).toBe(7);
  for (const { metadata } of common.children) {
    expect(metadata).toMatchObject({ labels: COMMON.common_labels, annotations: COMMON.common_annotations });
  }
  expect(common.pod.metadata.labels).toMatchObject(COMMON.common_labels);
  const selectors = ({ children }) => children.map(({ spec }) => spec?.selector ?? spec?.podSelector);
  expect(selectors(common)).toEqual(selectors(plain));
});

test("the more particular field wins", () => {
  const { pod, child } = rendered({
    common_labels: { team: "all" },
    runner_pod_labels: { team: "pod" },
    common_annotations: { role: "all" },
    runner_service_account: { annotations: { role: "account" } },
  });
  expect([pod.metadata.labels.team, child("ServiceAccount").metadata.annotations.role]).toEqual(["pod", "account"]);
});

test.each([
  "controller-uid",
  "app.kubernetes.io/instance",
  "app.kubernetes.io/managed-by",
  "gitlab.k8s.alekc.dev/guarded",
  "class.gitlab.k8s.alekc.dev/team",
  "metacontroller.k8s.io/last-applied-configuration",
  "resources.gardener.cloud/ignore",
  "pod-template-hash",
])("%s is refused", (key) => {
  for (const field of Object.keys(COMMON)) {
    expect(rendered({ [field]: { [key]: "a" } }).problems).toEqual([expect.stringContaining("is reserved")]);
  }
});

test.each(["app.kubernetes.io/part-of", "notgitlab.k8s.alekc.dev/a", "example.com/controller-uid"])(
  "%s is taken",
  (key) => expect(rendered({ common_labels: { [key]: "a" } }).child("Secret").metadata.labels[key]).toBe("a"),
);

test("they come and go with the same runner, and a bad edit changes no child", async () => {
  const world = await worldWith(managed());
  const before = childrenOf(world).map(({ metadata }) => metadata.labels);
  world.edit(COMMON);
  await world.pass(MINUTE);
  const labelled = childrenOf(world);
  expect(labelled.map(({ metadata }) => metadata.annotations.owner)).toEqual(before.map(() => "a: b"));

  world.edit({ common_labels: { "not a key": "" } });
  await world.pass(MINUTE);
  expect({ reason: world.reason, children: childrenOf(world) }).toEqual({ reason: "InvalidSpec", children: labelled });

  world.apply(managed());
  await world.pass(MINUTE);
  expect(childrenOf(world).map(({ metadata }) => metadata.labels)).toEqual(before);
  expect([world.status.ready, world.runnerIds]).toEqual([true, [1]]);
});
