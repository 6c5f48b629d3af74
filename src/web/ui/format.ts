import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS, type TimeRange } from "../../shared/time.ts";

// Times are in UTC, as they are in alerts' own words and in the API.
const inUtc = (options: Intl.DateTimeFormatOptions): ((time: number) => string) =>
  new Intl.DateTimeFormat("en-US", { timeZone: "UTC", hourCycle: "h23", ...options }).format;

export const formatDay = inUtc({ month: "short", day: "numeric" });
export const formatDate = inUtc({ year: "numeric", month: "short", day: "numeric" });
export const formatClock = inUtc({ hour: "2-digit", minute: "2-digit" });
export const formatSecond = inUtc({ hour: "2-digit", minute: "2-digit", second: "2-digit" });
export const formatMoment = (time: number): string => `${formatDay(time)}, ${formatClock(time)}`;

export function formatRange({ from, to }: TimeRange): string {
  if (to - from > 60 * DAY_MS) return `${formatDate(from)} – ${formatDate(to)}`;
  return `${formatMoment(from)} – ${formatDay(from) === formatDay(to) ? formatClock(to) : formatMoment(to)} UTC`;
}

export function formatDuration(ms: number | null): string {
  if (ms === null) return "–";
  if (ms < SECOND_MS) return `${Math.round(ms)} ms`;
  if (ms < MINUTE_MS) return `${Number((ms / SECOND_MS).toFixed(ms < 10 * SECOND_MS ? 1 : 0))} s`;
  if (ms < HOUR_MS) return `${Math.round(ms / MINUTE_MS)} min`;
  if (ms < 2 * DAY_MS) return `${Number((ms / HOUR_MS).toFixed(ms < 10 * HOUR_MS ? 1 : 0))} h`;
  return `${Math.round(ms / DAY_MS)} days`;
}

export function formatAgo(time: number, now: number): string {
  const distance = Math.abs(now - time);
  if (distance < MINUTE_MS) return "just now";
  if (distance > 30 * DAY_MS) return formatDate(time);
  return time < now ? `${formatDuration(distance)} ago` : `in ${formatDuration(distance)}`;
}

export const formatCompact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 })
  .format;

/** For an axis, whose round values need no trailing zeros. */
export const formatShare = new Intl.NumberFormat("en-US", { style: "percent", maximumSignificantDigits: 2 }).format;

export const formatChange = new Intl.NumberFormat("en-US", {
  style: "percent",
  signDisplay: "exceptZero",
  minimumFractionDigits: 1,
  maximumFractionDigits: 1,
}).format;

/** "error_rate_anomaly" as "Error rate anomaly". */
export function inWords(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replace(/[_-]/g, " ");
}

export function sum<Row>(rows: readonly Row[], value: (row: Row) => number): number {
  return rows.reduce((total, row) => total + value(row), 0);
}
