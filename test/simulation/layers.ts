import { NAMESPACE } from "../helpers/manifests.ts";
import { PROJECT_PATH } from "./platform.ts";

/** Switches off one layer of the defence against duplicate runners, or one check of the tenant boundary, from outside the service's code. */
export const LAYERS = {
  record(world) {
    const call = world.call.bind(world);
    const hide = (key, value) => (key === "registrations.json" ? undefined : value);
    world.call = (path, request) => call(path, JSON.parse(JSON.stringify(request, hide)));
  },

  marker(world) {
    rewriteAnswers(world, (text) => text.replace(/gitlab-runner-hooks\/1 [^"]*/, ""));
  },

  memo(world) {
    const call = world.call.bind(world);
    world.call = (path, request) => {
      const uid = request.parent?.metadata.uid ?? request.object?.metadata.ownerReferences?.[0].uid ?? "";
      for (const entry of world.replica.context.driver.entriesOf({ namespace: NAMESPACE, uid }).values()) {
        const runners = new Map([...entry.state.runners].filter(([, { issued }]) => issued === undefined));
        entry.state = { ...entry.state, runners };
      }
      return call(path, request);
    };
  },

  /** Every runner that is read seems to carry this object's marker. */
  "marker-check"(world) {
    rewriteAnswers(world, (text) => text.replace(/ uid=\S+ /, ` uid=${world.parent?.metadata.uid} `));
  },

  /** Every group and project that is read seems to lie in the grant. */
  "scope-check"(world) {
    rewriteAnswers(world, (text) => text.replace(/"(others|elsewhere)\/[^"]*"/g, `"${PROJECT_PATH}"`));
  },
};

function rewriteAnswers(world, rewrite) {
  const { around } = world;
  world.around = (...call) => {
    const answer = around(...call);
    return answer && { ...answer, text: rewrite(answer.text) };
  };
}
