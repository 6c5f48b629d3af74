import { ceilTo, DAY_MS, MINUTE_MS, type TimeRange } from "../../shared/time.ts";
import { formatClock, formatDate, formatDay } from "../ui/format.ts";

const MOST_TICKS = 8;
const TICK_MINUTES = [1, 2, 5, 10, 15, 30, 60, 120, 240, 360, 720];

/** Round times within the range. */
export function timeTicks({ from, to }: TimeRange): number[] {
  const least = (to - from) / MOST_TICKS;
  const every = TICK_MINUTES.map((minutes) => minutes * MINUTE_MS).find((ms) => ms >= least) ?? ceilTo(least, DAY_MS);
  const first = ceilTo(from, every);
  return Array.from({ length: Math.floor((to - first) / every) + 1 }, (_, tick) => first + tick * every);
}

export function formatTick(time: number, { from, to }: TimeRange): string {
  if (to - from > 300 * DAY_MS) return formatDate(time);
  return time % DAY_MS === 0 ? formatDay(time) : formatClock(time);
}
