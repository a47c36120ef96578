import { expect, test, vi } from "vitest";
import { memoize } from "../../lib/core/cache.ts";

test("a result is computed once for equal input, and anew when anything in the input differs", () => {
  const compute = vi.fn(({ spec }) => ({ image: spec.image }));
  const once = memoize(compute);
  const images = ["a", "a", "b", "a"].map((image) => once({ spec: { image } }).image);
  expect({ images, computed: compute.mock.calls.length }).toEqual({ images: ["a", "a", "b", "a"], computed: 2 });
});
