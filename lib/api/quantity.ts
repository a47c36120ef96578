const QUANTITY = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|([numkMGTPE])|[eE]([+-]?\d{1,2}))?$/;
const BINARY_SUFFIXES = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL_SUFFIXES = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
// Arithmetic on long numbers is slow, and Kubernetes keeps 28 digits at most.
const LONGEST_QUANTITY = 64;
const ONE = 10n ** 9n;

export const QUANTITY_FORM = "must be a Kubernetes quantity such as 500m, 2 or 512Mi";

export interface Quantity {
  /** Billionths, the finest that Kubernetes keeps. */
  nanos: bigint;
  notation: "binary" | "decimal" | "exponent";
}

export function parseQuantity(value: string | number): Quantity | undefined {
  const text = String(value);
  const match = text.length > LONGEST_QUANTITY ? null : QUANTITY.exec(text);
  if (match === null) return undefined;
  const [, sign, whole = "", fraction = "", binary, decimal = "", exponent] = match;
  const power = (exponent ? Number(exponent) + 9 : DECIMAL_SUFFIXES.indexOf(decimal) * 3) - fraction.length;
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(BINARY_SUFFIXES.indexOf(binary ?? ""));
  const size = power >= 0 ? digits * 10n ** BigInt(power) : divideUp(digits, 10n ** BigInt(-power));
  return { nanos: sign === "-" ? -size : size, notation: binary ? "binary" : exponent ? "exponent" : "decimal" };
}

/** The spelling that the API server stores. It rounds requests and limits up to a thousandth. */
export function canonicalQuantity(quantity: Quantity, precision: "milli" | "nano"): string {
  const nanos = precision === "milli" ? divideUp(quantity.nanos, 10n ** 6n) * 10n ** 6n : quantity.nanos;
  if (nanos === 0n) return "0";
  if (quantity.notation === "binary" && nanos % ONE === 0n && nanos >= 1024n * ONE) {
    const [amount, steps] = factorOut(nanos / ONE, 1024n, BINARY_SUFFIXES.length - 1);
    return `${amount}${BINARY_SUFFIXES[steps]}`;
  }
  const [amount, steps] = factorOut(nanos, 1000n, DECIMAL_SUFFIXES.length - 1);
  if (quantity.notation !== "exponent") return `${amount}${DECIMAL_SUFFIXES[steps]}`;
  return steps === 3 ? `${amount}` : `${amount}e${steps * 3 - 9}`;
}

export function exceeds(amount: unknown, limit: unknown): boolean {
  const [left, right] = [parseQuantity(String(amount)), parseQuantity(String(limit))];
  return left !== undefined && right !== undefined && left.nanos > right.nanos;
}

function divideUp(value: bigint, divisor: bigint): bigint {
  return (value + divisor - 1n) / divisor;
}

function factorOut(value: bigint, base: bigint, mostSteps: number): [bigint, number] {
  let steps = 0;
  while (steps < mostSteps && value % base ** BigInt(steps + 1) === 0n) steps += 1;
  return [value / base ** BigInt(steps), steps];
}
