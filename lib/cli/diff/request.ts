// What Metacontroller would send to the sync hook, before or after the edit.
import type { ParentObject } from "../../api/parent.ts";
import { readParent } from "../../api/parent.ts";
import { isTable } from "../../core/json.ts";
import { gitLabUrl } from "../../core/url.ts";
import type { CompositeRequest } from "../../protocol/messages.ts";
import { type ObservedObject, observedObject } from "../../protocol/objects.ts";
import { classNameOf } from "../../resolve/class.ts";
import { isUrlUnset } from "../../resolve/defaults.ts";
import { observe } from "../../resolve/observed.ts";
import type { Settings } from "../../settings/settings.ts";
import { classAsRelated } from "../render/classes.ts";
import { joinRelated } from "../render/related.ts";
import { standInClass } from "../render/stand-in-class.ts";
import { classAddress, type Edit, storedSpec } from "./snapshot.ts";
import { type Moment, type Related, relatedSources } from "./sources.ts";
import { childrenOf, type Subject } from "./subjects.ts";

export interface Scene {
  subject: Subject;
  edit: Edit;
  settings: Settings;
}

export interface BuiltRequest extends Omit<Related, "related"> {
  request: CompositeRequest;
}

export function requestFor(parent: ParentObject, scene: Scene, moment: Moment): BuiltRequest {
  const own = relatedSources({ spec: parent.spec, namespace: parent.metadata.namespace }, scene.edit, moment);
  const ofClass = relatedClass(parent, scene, moment);
  // Among the related objects, the hook itself tells a child from another object that has its name.
  const related = [...joinRelated(own.related, ofClass.related), ...liveChildren(scene)];
  return {
    request: { parent, children: [], related },
    problems: [...own.problems, ...ofClass.problems],
    assumptions: [...own.assumptions, ...ofClass.assumptions],
  };
}

function liveChildren({ subject, edit: { before } }: Scene): ObservedObject[] {
  if (!before.isCluster) return [];
  return childrenOf(subject).flatMap(
    (address) => observedObject.safeParse(before.find(address)?.manifest.value).data ?? [],
  );
}

function relatedClass(parent: ParentObject, scene: Scene, moment: Moment): Related {
  const { edit, settings } = scene;
  const { before, input } = edit;
  const none = { related: [], problems: [], assumptions: [] };
  const name = classNameOf(parent.spec);
  if (name === undefined) return none;
  const address = classAddress(name);
  const [old, given] = [before.find(address), input.find(address)];
  const isKnown = old !== undefined || before.knows(address);
  const why = before.isCluster ? "you may not read it" : "--from does not have it";

  if (!isKnown && given === undefined) {
    const urls = likelyUrls(parent, scene);
    const related = standInClass(name, parent.spec, {
      ...settings,
      ...(urls.length > 0 && { allowedGitLabUrls: urls }),
    });
    const assumption = `RunnerClass ${name} grants all, keeps the URL and has no defaults, not even update_strategy, since ${why}; add its manifest`;
    return { related, problems: [], assumptions: [assumption] };
  }
  // The cluster keeps a class that the input leaves out. With --from, that removes it.
  const item = moment === "before" && isKnown ? old : (given ?? (before.isCluster ? old : undefined));
  if (item === undefined) return none;
  const spec = storedSpec(item);
  const sources = relatedSources({ spec, namespace: settings.classNamespace, className: name }, edit, moment);
  const unchanged = moment === "before" && !isKnown ? [`RunnerClass ${name} does not change, since ${why}`] : [];
  return {
    related: [classAsRelated(name, spec), ...sources.related],
    problems: sources.problems,
    assumptions: [...unchanged, ...sources.assumptions],
  };
}

/** What is known of the object's GitLab without its class. */
function likelyUrls(parent: ParentObject, scene: Scene): string[] {
  const { record } = observe(readParent(parent), { children: [], related: liveChildren(scene) });
  const written = [scene.subject.before, scene.subject.after].flatMap((item) => {
    const spec = item?.manifest.value.spec;
    const url = isTable(spec) ? spec.gitlab_instance_url : undefined;
    return isUrlUnset(url) ? [] : (gitLabUrl.safeParse(url).data ?? []);
  });
  return [...record.runners.map(({ url }) => url), ...written];
}
