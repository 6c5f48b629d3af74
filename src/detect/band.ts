import { z } from "zod";
import { entryOf, pairKey } from "../shared/maps.ts";
import { floorTo, HOUR_MS, iso, type TimeRange } from "../shared/time.ts";
import { forecast, learnHour, newBaselines, type PairHour } from "./baseline.ts";
import { newSessionCounts } from "./session-counts.ts";

/** The normal quantile that leaves 0.5% of healthy points above the band. */
const BAND_Z = 2.58;

export const bandPointSchema = z.object({
  time: z.iso.datetime().describe("The start of the step"),
  calls: z.number(),
  failures: z.number(),
  baseline: z.number().nullable().describe("The share of calls expected to fail; null until there is history"),
  low: z.number().nullable(),
  high: z.number().nullable().describe("With low, where 99% of healthy steps with this many calls fall"),
});
export type BandPoint = z.infer<typeof bandPointSchema>;

export const bandSchema = z.object({
  errorClass: z.string(),
  points: z.array(bandPointSchema).describe("Steps without calls are left out"),
});
export type Band = z.infer<typeof bandSchema>;

/** The calls of one tool and model in a period of an hour or less. */
export interface PeriodCounts {
  time: number;
  tool: string;
  model: string;
  calls: number;
  byClass: Record<string, number>;
}

export interface BandRequest extends TimeRange {
  stepMs: number;
  errorClasses: readonly string[];
  /** Every model of a tool is learned from, and only these pairs are drawn. */
  isShown(tool: string, model: string): boolean;
  isAlerting(hour: number, tool: string, model: string, errorClass: string): boolean;
}

interface Sums {
  calls: number;
  failures: number;
  expected: number;
  doubt: number;
  isKnown: boolean;
}

/** Runs the detector's own baseline over periods in time order. Each point knows only the hours before it. */
export function bandsOf(periods: readonly PeriodCounts[], request: BandRequest): Band[] {
  const baselines = newBaselines();
  const steps = new Map(request.errorClasses.map((errorClass) => [errorClass, new Map<number, Sums>()]));
  const hours = new Map<number, PeriodCounts[]>();
  for (const period of periods) entryOf(hours, floorTo(period.time, HOUR_MS), () => []).push(period);

  for (const [hour, ofHour] of hours) {
    const { expect, callsLearned } = forecast(baselines, hour);
    const pairs = new Map<string, PairHour>();
    for (const { time, tool, model, calls, byClass } of ofHour) {
      const pair = entryOf(pairs, pairKey(tool, model), () => ({ tool, model, calls: 0, classes: new Map() }));
      pair.calls += calls;
      for (const [errorClass, sumsByStep] of steps) {
        const cell = entryOf(pair.classes, errorClass, () => ({
          expectation: expect(tool, model, errorClass),
          counts: newSessionCounts(),
          isAlerting: request.isAlerting(hour, tool, model, errorClass),
        }));
        const failures = Object.hasOwn(byClass, errorClass) ? (byClass[errorClass] ?? 0) : 0;
        // The rollups do not tell which session failed how often.
        if (cell.counts) cell.counts.folded.failures += failures;
        if (time < request.from || !request.isShown(tool, model)) continue;
        const sums = entryOf(sumsByStep, floorTo(time, request.stepMs), newSums);
        sums.calls += calls;
        sums.failures += failures;
        sums.expected += calls * cell.expectation.rate;
        sums.doubt += calls * cell.expectation.rate * cell.expectation.variance;
        sums.isKnown ||= callsLearned(tool) > 0;
      }
    }
    learnHour(baselines, hour, [...pairs.values()]);
  }
  return [...steps].map(([errorClass, sums]) => ({ errorClass, points: [...sums].map(toPoint) }));
}

const newSums = (): Sums => ({ calls: 0, failures: 0, expected: 0, doubt: 0, isKnown: false });

function toPoint([time, { calls, failures, expected, doubt, isKnown }]: [number, Sums]): BandPoint {
  const seen = { time: iso(time), calls, failures };
  if (!isKnown) return { ...seen, baseline: null, low: null, high: null };
  // The square root of a count is nearly normal, with a variance of a quarter.
  const reach = (BAND_Z * Math.sqrt(1 + doubt)) / 2;
  const edge = (offset: number): number => Math.min(1, Math.max(0, Math.sqrt(expected) + offset) ** 2 / calls);
  return { ...seen, baseline: expected / calls, low: edge(-reach), high: edge(reach) };
}
