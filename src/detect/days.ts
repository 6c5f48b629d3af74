import { DAY_MS, floorTo } from "../shared/time.ts";

/** One UTC day of a series, without its hours under an alert: so many values, and what they add up to. */
export interface Day {
  start: number;
  count: number;
  sum: number;
}

/** Today and yesterday are held against the oldest week that is kept, so a creep has up to three weeks to show. */
export const RECENT_DAYS = 2;
const KEPT_DAYS = 28;
const EARLIER = { minAgeDays: 4, minDays: 3, maxDays: 7 };
/** A day this many times the earlier ones is part of a creep. */
const RAISED = 1.15;

export function addToDays(series: { days: Day[] }, time: number, count: number, sum: number): void {
  const start = floorTo(time, DAY_MS);
  const last = series.days.at(-1);
  if (last?.start === start) {
    last.count += count;
    last.sum += sum;
    return;
  }
  // Unlike `push`, this leaves no spare room, which every series would pay for.
  series.days = series.days.filter((day) => start - day.start < KEPT_DAYS * DAY_MS).concat({ start, count, sum });
}

/** The days that a creep is measured from. None while there are too few. */
export function earlierDays(days: readonly Day[], now: number): Day[] {
  const earlier = days.filter(({ start }) => now - start >= EARLIER.minAgeDays * DAY_MS).slice(0, EARLIER.maxDays);
  return earlier.length >= EARLIER.minDays ? earlier : [];
}

/** Makes every day look like `mean`, so that a change that has been dealt with is not found again as a creep. */
export function levelDays(days: readonly Day[], mean: number): void {
  for (const day of days) day.sum = day.count * mean;
}

/** The first of the raised days that lead up to now. Undefined if only the recent ones are, which is no creep. */
export function startOfCreep(days: readonly { start: number; ratio: number }[], now: number): number | undefined {
  let since = now;
  for (const { start, ratio } of days.toSorted((a, b) => b.start - a.start)) {
    if (ratio < RAISED) break;
    since = start;
  }
  return now - since > RECENT_DAYS * DAY_MS ? since : undefined;
}
