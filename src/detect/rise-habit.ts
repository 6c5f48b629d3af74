import { DAY_MS, MINUTE_MS } from "../shared/time.ts";
import { type Burst, evidenceOfExcess, flatPeaks, highestPeaks, peaksOf, type Totals } from "./burst.ts";
import { type BurstHistory, usualPeaks } from "./habit.ts";
import { type Rise, totalsOf } from "./rise.ts";

/** In nats. It is low because the rise itself has been proved, and the usual burst is given a margin. */
const UNLIKE_EVIDENCE = 2.5;
/** A rise that was accepted as normal was not followed to its end. It is taken to have lasted a weekend. */
const ACCEPTED_LENGTH_MS = 2 * DAY_MS;
/** A burst is mostly found within this of its true start. */
const FOUND_WITHIN_MS = 30 * MINUTE_MS;

const timeOf = ({ since, foundAt }: Rise): number => Math.max(since, foundAt - FOUND_WITHIN_MS);

/** Keeps a rise a habit for as long as it is like the earlier bursts. Once it is not, it fires, and stays an alert. */
export function compareWithHabit(rise: Rise, history: BurstHistory, now: number): void {
  if (rise.isHabit === false) return;
  if (!rise.usualPeaks) {
    const { tool, model } = rise;
    const { calls, allCalls } = totalsOf(rise);
    const bursts = history.get(rise.errorClass) ?? [];
    rise.usualPeaks = usualPeaks(bursts, { tool, model, time: timeOf(rise), trafficShare: calls / allCalls });
  }
  rise.isHabit =
    rise.usualPeaks !== undefined &&
    evidenceOfExcess(rise.course, rise.usual, rise.usualPeaks) < UNLIKE_EVIDENCE * Math.sqrt(rise.bunching);
  if (!rise.isHabit) Object.assign(rise, { firedAt: now, usualPeaks: undefined });
}

/** What is remembered of a rise that has ended. */
export function burstOf(rise: Rise): Burst | undefined {
  const { tool, model, since, until, usual, course, end } = rise;
  const total = totalsOf(rise);
  // The calm minutes that proved it over are no part of it.
  const calmMinutes = ((end?.time ?? until) - until) / MINUTE_MS;
  const { calls, failures }: Totals = course.at(-1 - calmMinutes) ?? total;
  if (!(calls > 0)) return undefined;
  const lasting = end?.reason === "accepted" ? flatPeaks(failures / calls - usual, ACCEPTED_LENGTH_MS / MINUTE_MS) : [];
  return {
    tool,
    model,
    since,
    time: timeOf(rise),
    until,
    calls,
    failures: failures + total.untrimmed - total.failures,
    expected: calls * usual,
    trafficShare: total.calls / total.allCalls,
    peaks: highestPeaks([peaksOf(course, usual), lasting]),
    hasAlerted: !rise.isHabit,
  };
}
