import { DAY, SECOND } from "../../lib/core/time.ts";

/** Undefined without values, and so is everything derived from it: nothing is estimated. */
export function spreadOf(values) {
  if (values.length === 0) return undefined;
  const sorted = values.toSorted((left, right) => left - right);
  const middle = (sorted.length - 1) / 2;
  return { median: (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2, low: sorted[0], high: sorted.at(-1) };
}

/** The ratio of the medians, between the least and the most that any two repeats give. */
export function ratioOf(top, bottom) {
  if (top === undefined || bottom === undefined || bottom.low === 0) return undefined;
  return { median: top.median / bottom.median, low: top.low / bottom.high, high: top.high / bottom.low };
}

const COMPARISONS = {
  "at most": (value, bound) => value <= bound,
  "at least": (value, bound) => value >= bound,
  under: (value, bound) => value < bound,
};

/** Goes by the median, or by the worst repeat for a target that holds `always`. */
export function verdictOf(spread, { is, bound, always = false }) {
  if (spread === undefined) return "not measured";
  const meets = (value) => COMPARISONS[is](value, bound);
  if (meets(spread.low) && meets(spread.high)) return "met";
  if (always || !(meets(spread.low) || meets(spread.high))) return "missed";
  return `${meets(spread.median) ? "met" : "missed"}, within the spread`;
}

/** The most `times` that any window of `length` holds, wherever it starts. */
export function mostWithin(times, length) {
  return Math.max(0, ...times.map((start) => times.filter((time) => time >= start && time < start + length).length));
}

// A resync is asked for in whole seconds, so one check may be later in its period than the next.
const RESYNC_SLACK = 2 * SECOND;

/** How many calls, given in order, go beyond one check per runner and period and one a day of the access token. */
export function surplusCalls(calls, period) {
  const gaps = { verify: period - RESYNC_SLACK, accessToken: DAY };
  return calls.filter(({ at, operation, token }, index) => {
    const previous = calls.slice(0, index).findLast((call) => call.operation === operation && call.token === token);
    return !(operation in gaps) || (previous !== undefined && at - previous.at < gaps[operation]);
  }).length;
}
