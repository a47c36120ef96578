import { CLASS_KIND } from "../../api/spec.ts";
import { invalid } from "../../core/finding.ts";
import { isTable, repeatsIn } from "../../core/json.ts";
import type { Settings } from "../../settings/settings.ts";
import { evaluateClass } from "../render/classes.ts";
import { isMeantForUs } from "../render/envelope.ts";
import { indexManifests } from "../render/input.ts";
import { findingLines } from "../render/report.ts";
import type { Verdict } from "../render/verdict.ts";
import { EFFECTS } from "./effects.ts";
import { judge } from "./judge.ts";
import type { Report } from "./report.ts";
import { type Edit, type Item, isParent, keyOf, type Snapshot } from "./snapshot.ts";
import { classesOf, sourcesOf, subjectsOf } from "./subjects.ts";

/** What applying the input would do. Equal snapshots give an equal report. */
export function compare(edit: Edit, settings: Settings): Report {
  const { before, input } = edit;
  const classes = new Map(
    input.items
      .filter(({ kind }) => kind === CLASS_KIND)
      .map((item) => [keyOf(item), judgeClass(item, edit, settings)]),
  );
  const judgements = subjectsOf(edit, settings.classNamespace).map((subject) => {
    const [address] = subject.after ? classesOf(subject.after) : [];
    const classVerdict = address && classes.get(keyOf(address));
    const { report, verdict } = judge({ subject, edit, settings });
    return {
      report: classVerdict?.errors.length ? undefined : report,
      verdict: verdict && { ...verdict, classVerdict },
    };
  });
  const objects = judgements.flatMap(({ report }) => report ?? []);
  const parents = [...before.items, ...input.items].filter(isParent);
  const named = new Set(parents.flatMap((item) => sourcesOf(item, edit, settings.classNamespace)).map(keyOf));
  const verdicts = [
    ...repeats(before, named),
    ...repeats(input, named),
    ...classes.values(),
    ...judgements.flatMap(({ verdict }) => verdict ?? []),
  ];
  const found = new Set(
    objects.flatMap(({ manager, entries }) =>
      [manager, ...entries].flatMap(({ effects }) => effects.map(({ effect }) => effect)),
    ),
  );
  const isEmpty = judgements.length + classes.size === 0;
  return {
    effects: EFFECTS.filter((effect) => found.has(effect)),
    objects,
    warnings: isEmpty ? ["the input holds no Runner, MultiRunner or RunnerClass, and nothing that one names"] : [],
    errors: findingLines(verdicts),
  };
}

function judgeClass(item: Item, { before, input }: Edit, settings: Settings): Verdict {
  const namespace = settings.classNamespace;
  const inClassNamespace = input.items.filter((one) => one.namespace === namespace).map(({ manifest }) => manifest);
  const named = indexManifests(inClassNamespace, namespace);
  const { manifest, errors } = evaluateClass(item.manifest, { named, namespace, settings, knowsBuildNamespaces: true });
  const urlOf = ({ manifest: { value } }: Item): unknown =>
    (isTable(value.spec) && value.spec.gitlab_instance_url) || "";
  const old = before.find(item);
  const moved = invalid(
    ["spec", "gitlab_instance_url"],
    "cannot be changed, since that would replace every runner; make another class",
  );
  return { manifest, errors: old && urlOf(old) !== urlOf(item) ? [...errors, moved] : errors, warnings: [] };
}

/** Which of two definitions would be applied cannot be told. */
function repeats({ items }: Snapshot, named: Set<string>): Verdict[] {
  const ours = items.filter((item) => isMeantForUs(item.manifest) || named.has(keyOf(item)));
  const later = repeatsIn(ours, keyOf);
  const error = invalid(["metadata", "name"], "is defined twice; compare one cluster's manifests at a time");
  return ours
    .filter((_item, index) => later.has(index))
    .map(({ manifest }) => ({ manifest, errors: [error], warnings: [] }));
}
