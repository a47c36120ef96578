import { expect, test } from "vitest";
import { compositeRequest } from "../../lib/protocol/messages.ts";
import { resolve } from "../../lib/resolve/request.ts";
import { DEFAULT_SETTINGS } from "../../lib/settings/settings.ts";
import { fromSecret, grouped, OWN_TOKEN, parentWith, secretWith } from "../helpers/manifests.ts";

const SPEC = { authentication: { token: fromSecret("own") } };
const TOKEN = secretWith("own", { token: OWN_TOKEN });

function resolvedWith({ spec = SPEC, metadata = {}, related = [TOKEN], settings = DEFAULT_SETTINGS } = {}) {
  return resolve(compositeRequest.parse({ parent: parentWith(spec, metadata), related: grouped(related) }), settings)
    .resolved;
}

test.for([
  [
    "the spec changes under the same generation",
    { spec: { ...SPEC, concurrent: 7 } },
    { manager: { globals: { concurrent: 7 } } },
  ],
  ["the generation changes", { metadata: { generation: 2 } }, { parent: { generation: 2 } }],
  [
    "a credential is replaced",
    { related: [secretWith("own", { token: "glrt-next" })] },
    { entries: [{ ownToken: "glrt-next" }] },
  ],
  ["a credential goes", { related: [] }, { entries: [{ intent: "blocked" }] }],
  ["the settings differ", { settings: { ...DEFAULT_SETTINGS, allowedGitLabUrls: [] } }, { manager: undefined }],
])("a spec is resolved anew when %s", ([, change, expected]) => {
  expect(resolvedWith()).not.toMatchObject(expected);
  expect(resolvedWith(change)).toMatchObject(expected);
});

test("a thousand Runners are each resolved once, whatever else comes with them", () => {
  const [first] = Array.from({ length: 1000 }, (_, index) => resolvedWith({ metadata: { name: `r${index}` } }));
  expect(resolvedWith({ metadata: { name: "r0" }, related: [TOKEN, secretWith("gitlab-runner-r0", {})] })).toBe(first);
});
