import { z } from "zod";
import { formatCount, formatPercent } from "./format.ts";
import { wilsonInterval } from "./proportion.ts";

export const estimateSchema = z.object({
  value: z.number().nullable().describe("Null when there is nothing to measure"),
  low: z.number().describe("Lower end of the 95% interval"),
  high: z.number(),
  of: z.number().describe("The sample size: how many calls, lines, messages or turns the share is of"),
});
/** A share between 0 and 1. */
export type Estimate = z.infer<typeof estimateSchema>;

/** Sums over independent units, each with a numerator `y` and a denominator `x`: all that a ratio's variance needs. */
export interface Moments {
  units: number;
  x: number;
  y: number;
  xx: number;
  yy: number;
  xy: number;
}

export const NO_MOMENTS: Moments = { units: 0, x: 0, y: 0, xx: 0, yy: 0, xy: 0 };

export function momentsOf(units: Iterable<readonly [y: number, x: number]>, start: Moments = NO_MOMENTS): Moments {
  const sums = { ...start };
  for (const [y, x] of units) {
    if (x <= 0) continue;
    sums.units += 1;
    sums.x += x;
    sums.y += y;
    sums.xx += x * x;
    sums.yy += y * y;
    sums.xy += x * y;
  }
  return sums;
}

/** How far the units stray from the overall ratio, squared and summed. */
export function squaredResiduals({ x, y, xx, yy, xy }: Moments): number {
  const ratio = y / x;
  return Math.max(0, yy - 2 * ratio * xy + ratio ** 2 * xx);
}

/** For trials that are independent, or that nothing better is known of. */
export function shareOf(hits: number, trials: number): Estimate {
  return { value: trials > 0 ? hits / trials : null, ...wilsonInterval(hits, trials), of: trials };
}

/**
 * For trials that come in groups, such as lines in sessions. The interval is Wilson's, for as many independent trials
 * as would vary as much as the groups do, and at most `mostTrials`.
 */
export function clusteredShare(moments: Moments, mostTrials = moments.x): Estimate {
  const { units, x, y, xx } = moments;
  if (x === 0) return shareOf(0, 0);
  const value = Math.min(1, y / x);
  // One unseen group that is half off keeps a few groups that happen to agree from looking certain.
  const variance = (squaredResiduals(moments) + (x / units / 2) ** 2) / x ** 2;
  // At worst each group is one trial, and a few large groups among many small ones count as few (Kish).
  const effectiveTrials = Math.min(mostTrials, Math.max(x ** 2 / xx, (value * (1 - value)) / variance));
  return { value, ...wilsonInterval(value * effectiveTrials, effectiveTrials), of: x };
}

/** Student's quantile for the tail that `z` leaves of a normal, by Fisher's series in 1/df: within 3% from two degrees on. */
export function studentQuantile(z: number, degreesOfFreedom: number): number {
  const terms = [
    z,
    (z ** 3 + z) / 4,
    (5 * z ** 5 + 16 * z ** 3 + 3 * z) / 96,
    (3 * z ** 7 + 19 * z ** 5 + 17 * z ** 3 - 15 * z) / 384,
    (79 * z ** 9 + 776 * z ** 7 + 1482 * z ** 5 - 1920 * z ** 3 - 945 * z) / 92_160,
  ];
  return terms.reduce((total, term, power) => total + term / Math.max(1, degreesOfFreedom) ** power, 0);
}

export const studentQuantile95 = (degreesOfFreedom: number): number => studentQuantile(1.96, degreesOfFreedom);

/** Where the intervals are tightest. They hold at every size, and are less than a fifth wider from 500 to a million. */
const TUNED_FOR_UNITS = 2000;

/**
 * How many standard errors wide an interval must be to hold at every look at once, with probability 1 - alpha: the
 * normal-mixture boundary of asymptotic confidence sequences (Waudby-Smith, Arbour, Sinha, Kennedy and Ramdas).
 */
export function sequentialQuantile(
  controlUnits: number,
  units: number,
  alpha: number,
  tunedFor = TUNED_FOR_UNITS,
): number {
  const evenSplitUnits = (4 * controlUnits * units) / (controlUnits + units);
  const surprise = -2 * Math.log(alpha);
  const information = (evenSplitUnits * (surprise + Math.log(surprise + 1))) / tunedFor;
  return Math.sqrt((1 + 1 / information) * (Math.log(information + 1) + surprise));
}

/** "12.5% of 80", or a dash. */
export function formatEstimate({ value, of }: Estimate): string {
  return value === null ? "-" : `${formatPercent(value)} of ${formatCount(of)}`;
}

export function formatInterval({ value, low, high }: Estimate): string {
  return value === null ? "-" : `${formatPercent(low)} to ${formatPercent(high)}`;
}
