import { expect, test } from "vitest";
import { compositeRequest } from "../../lib/protocol/messages.ts";
import { prepare, readRequest } from "../../lib/render/check.ts";
import { Preparer } from "../../lib/render/preparer.ts";
import { DEFAULT_SETTINGS } from "../../lib/settings/settings.ts";
import { CA } from "../helpers/go-objects.ts";
import { base64, fromSecret, grouped, OWN_TOKEN, parentWith, secretWith } from "../helpers/manifests.ts";

const SPEC = { authentication: { token: fromSecret("own") } };
const TOKEN = secretWith("own", { token: OWN_TOKEN });
const requestWith = ({ spec = SPEC, metadata = {}, related = [TOKEN], children = [] } = {}) =>
  compositeRequest.parse({
    parent: parentWith(spec, metadata),
    related: grouped(related),
    children: grouped(children),
  });
const afresh = (request) => prepare(readRequest(request, DEFAULT_SETTINGS), 0);
const [SECRET, CONFIG_MAP, , BINDING] = afresh(requestWith()).projection.assembly.children;
const withRecord = (change) => {
  const record = { ...afresh(requestWith()).projection.assembly.record, ...change };
  return { ...SECRET, data: { ...SECRET.data, "registrations.json": base64(JSON.stringify(record)) } };
};
const RETIRING_ELSEWHERE = withRecord({ retiring: [{ entry: "old", id: 3, url: "http://127.0.0.1:1" }] });

test.for([
  ["the spec changes under the same generation", { spec: { ...SPEC, concurrent: 7 } }],
  ["the generation changes", { metadata: { generation: 2 } }],
  ["a credential is replaced", { related: [secretWith("own", { token: "glrt-standin-next" })] }],
  ["a credential goes", { related: [] }],
  ["a child's name is taken", { related: [TOKEN, secretWith(SECRET.metadata.name, {})] }],
  ["the record changes", { children: [RETIRING_ELSEWHERE] }],
  [
    "a binding turns out to name an earlier account",
    { children: [{ ...BINDING, subjects: [{ kind: "ServiceAccount", name: "earlier" }] }] },
    { children: [BINDING] },
  ],
  [
    "the CA of an earlier URL comes into view",
    { children: [RETIRING_ELSEWHERE, { ...CONFIG_MAP, data: { "ca.crt": CA } }] },
    { children: [RETIRING_ELSEWHERE] },
  ],
])("a remembered object is prepared as a new one would be when %s", ([, change, start]) => {
  const preparer = new Preparer(DEFAULT_SETTINGS);
  const before = preparer.prepare(requestWith(start), 0);
  const after = preparer.prepare(requestWith(change), 0);
  expect(after).toEqual(afresh(requestWith(change)));
  expect(after).not.toEqual(before);
});

test("a thousand Runners with a CA and a large shared Secret are each drafted once", () => {
  const preparer = new Preparer(DEFAULT_SETTINGS);
  const spec = { ...SPEC, caCertificate: { value: CA } };
  const related = [secretWith("own", { token: OWN_TOKEN, unrelated: "x".repeat(10_000) })];
  const draftOf = (index) => preparer.read(requestWith({ spec, related, metadata: { name: `r${index}` } })).draft;
  const [first] = Array.from({ length: 1000 }, (_, index) => draftOf(index));
  expect(first.problems).toEqual([]);
  expect(draftOf(0)).toBe(first);
});
