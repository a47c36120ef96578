import parseDuration from "parse-duration";
import { GO_DURATION } from "../api/executor/executor.ts";

// Go counts nanoseconds in 63 bits. A longer duration makes the whole file unloadable.
const LONGEST_MILLISECONDS = 2 ** 63 / 1e6;
const LONGEST_TEXT = 64;

export const DURATION_FORM = "a duration such as 5m or 1h30m, below 292 years";

export function isGoDuration(text: string): boolean {
  return text.length <= LONGEST_TEXT && GO_DURATION.test(text) && (parseDuration(text) ?? 0) < LONGEST_MILLISECONDS;
}
