import { modelCallMeasure, modelCallRows } from "../alerts/model-call-evidence.ts";
import type { Problem, Repair } from "../model/repair.ts";
import { ALL_TIME, ceilTo, DAY_MS, floorTo, MINUTE_MS, type TimeRange } from "../shared/time.ts";
import type { Database } from "../store/database.ts";
import { type Cell, countByVersion } from "../store/repair-evidence.ts";
import { type CallRows, failedCallRows, toolCallRows } from "../store/repair-slices.ts";
import { targetOf } from "./problems.ts";

export const WEEK_MS = 7 * DAY_MS;

export type Measure = (range: TimeRange) => Promise<Cell[]>;

/** How the problem is counted in traffic. Undefined for one that is no failure of a call, such as slowness. */
export function measureOf(db: Database, problem: Problem): Measure | undefined {
  const ofToolCalls: Measure = (range) => countByVersion(db, targetOf(problem), range);
  const measure = modelCallMeasure(db, problem) ?? (problem.errorClass === null ? undefined : ofToolCalls);
  return measure && (async (range) => (range.from < range.to ? measure(range) : []));
}

export const callRowsOf = (problem: Problem): CallRows => modelCallRows(problem) ?? toolCallRows(targetOf(problem));

/** Enough of those rows to draw failures from. */
export const failingRowsOf = async (db: Database, problem: Problem, range: TimeRange): Promise<CallRows> =>
  modelCallRows(problem) ?? failedCallRows(db, targetOf(problem), range);

export const lastFailureOf = (cells: readonly Cell[]): number => Math.max(0, ...cells.map((one) => one.lastFailureAt));

export interface PastTraffic {
  before: Cell[];
  range: TimeRange;
  episode: Cell[];
  usualRange: TimeRange;
  usual: Cell[];
}

/** All traffic up to `end`; the latest episode of failures, a week of it at most; and the week before the first began. */
export async function measurePast(
  measure: Measure,
  { since, until, firstSince }: Pick<Repair, "since" | "until" | "firstSince">,
  end: number,
): Promise<PastTraffic> {
  const before = await measure({ from: ALL_TIME.from, to: end });
  const to = ceilTo(Math.min(until ?? end, end), MINUTE_MS);
  const lastFailureAt = lastFailureOf(before);
  const start = floorTo(since, MINUTE_MS);
  const range = { from: floorTo(Math.max(start, Math.min(lastFailureAt, to) - WEEK_MS), MINUTE_MS), to };
  const firstStart = floorTo(firstSince ?? since, MINUTE_MS);
  const usualRange = { from: Math.max(0, firstStart - WEEK_MS), to: firstStart };
  const [episode, usual] = await Promise.all([measure(range), measure(usualRange)]);
  return { before, range, episode, usualRange, usual };
}
