import { formatClock, formatDate, formatDuration } from "../../shared/format.ts";
import { DAY_MS, MINUTE_MS, type TimeRange } from "../../shared/time.ts";

/** "Mar 2". Times are in UTC, as they are in alerts and in the API. */
export const formatDay: (time: number) => string = new Intl.DateTimeFormat("en-US", {
  timeZone: "UTC",
  month: "short",
  day: "numeric",
}).format;
export const formatMoment = (time: number): string => `${formatDay(time)}, ${formatClock(time)}`;

export function formatRange({ from, to }: TimeRange): string {
  if (to - from > 60 * DAY_MS) return `${formatDate(from)} – ${formatDate(to)}`;
  return `${formatMoment(from)} – ${formatDay(from) === formatDay(to) ? formatClock(to) : formatMoment(to)} UTC`;
}

/** Null when no call was timed. */
export const formatLatency = (ms: number | null): string => (ms === null ? "–" : formatDuration(ms));

export function formatAgo(time: number, now: number): string {
  const distance = Math.abs(now - time);
  if (distance < MINUTE_MS) return "just now";
  if (distance > 30 * DAY_MS) return formatDate(time);
  const duration = formatDuration(Math.round(distance / MINUTE_MS) * MINUTE_MS);
  return time < now ? `${duration} ago` : `in ${duration}`;
}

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
