import { afterEach, expect, test, vi } from "vitest";
import { HOUR, MINUTE } from "../../lib/core/time.ts";
import { Listings } from "../../lib/gitlab/listings.ts";

const CREDENTIALS = { url: "http://127.0.0.1:1", accessToken: "glpat-standin-api" };

afterEach(() => vi.restoreAllMocks());

test("callers share the next listing, and none gets one that began before it asked", async () => {
  const answers = [];
  const listings = new Listings({ listRunners: () => new Promise((resolve) => answers.push(resolve)) });
  const answer = async (id) => {
    await vi.waitUntil(() => answers.length === id);
    answers.at(-1)({ runners: [{ id }], lastPage: 1 });
  };
  const early = listings.list(CREDENTIALS, "/runners");
  await vi.waitUntil(() => answers.length === 1);
  const late = [1, 2, 3].map(() => listings.list(CREDENTIALS, "/runners"));
  await answer(1);
  await answer(2);
  expect((await Promise.all([early, ...late])).map(([{ id }]) => id)).toEqual([1, 2, 2, 2]);
});

test.each([
  ["access token", { accessToken: "glpat-another" }, "/runners"],
  ["URL", { url: "http://127.0.0.1:2" }, "/runners"],
  ["CA", { ca: "another" }, "/runners"],
  ["scope", {}, "/groups/12/runners"],
])("a caller with another %s gets a listing of its own", async (_what, difference, query) => {
  const listings = new Listings({ listRunners: async (...asked) => ({ runners: [asked], lastPage: 1 }) });
  const other = { ...CREDENTIALS, ...difference };
  expect(await Promise.all([listings.list(CREDENTIALS, "/runners"), listings.list(other, query)])).toEqual([
    [[CREDENTIALS, "/runners", 1]],
    [[other, query, 1]],
  ]);
});

test("someone else's note is read once for all, and again later in case it has changed hands", async () => {
  const notes = ["theirs", "ours"];
  const listings = new Listings({ readRunner: async () => ({ maintenance_note: notes.shift() }) });
  const read = async () =>
    (await listings.read(CREDENTIALS, 7, (details) => details.maintenance_note === "ours")).maintenance_note;
  const now = vi.spyOn(performance, "now").mockReturnValue(MINUTE);
  expect({ first: await read(), second: await read() }).toEqual({ first: "theirs", second: "theirs" });
  now.mockReturnValue(HOUR);
  await vi.waitUntil(async () => (await read()) === "ours");
  expect(notes).toEqual([]);
});
