import { formatClock, formatDate } from "../../shared/format.ts";
import { ceilTo, DAY_MS, MINUTE_MS, type TimeRange } from "../../shared/time.ts";
import { formatDay } from "../ui/format.ts";

const MAX_TICKS = 8;
const TICK_MINUTES = [1, 2, 5, 10, 15, 30, 60, 120, 240, 360, 720];

/** Round times within the range. */
export function timeTicks({ from, to }: TimeRange): number[] {
  const least = (to - from) / MAX_TICKS;
  const every = TICK_MINUTES.map((minutes) => minutes * MINUTE_MS).find((ms) => ms >= least) ?? ceilTo(least, DAY_MS);
  const first = ceilTo(from, every);
  return Array.from({ length: Math.floor((to - first) / every) + 1 }, (_, tick) => first + tick * every);
}

export function formatTick(time: number, { from, to }: TimeRange): string {
  if (to - from > 300 * DAY_MS) return formatDate(time);
  return time % DAY_MS === 0 ? formatDay(time) : formatClock(time);
}

/** Up to five round values from zero that reach `highest`. */
export function valueTicks(highest: number, isWhole: boolean): number[] {
  if (highest <= 0) return [0, 1];
  const least = Math.max(highest / 4, isWhole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(least));
  const every = power * ([1, 2, 5].find((times) => times * power >= least) ?? 10);
  // Without the allowance, 0.6 / 0.2 would round up to a fourth step.
  return Array.from({ length: Math.ceil(highest / every - 1e-9) + 1 }, (_, tick) => tick * every);
}

/** Spans that overlap become one, so that their shading does not pile up. */
export function merged(spans: readonly TimeRange[]): TimeRange[] {
  const result: TimeRange[] = [];
  for (const { from, to } of spans.toSorted((a, b) => a.from - b.from)) {
    const last = result.at(-1);
    if (last && from <= last.to) last.to = Math.max(last.to, to);
    else result.push({ from, to });
  }
  return result;
}
