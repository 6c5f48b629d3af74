import { DAY_MS, HOUR_MS, iso, MINUTE_MS, SECOND_MS } from "./time.ts";

export function formatCount(count: number): string {
  return Math.round(count).toLocaleString("en-US");
}

const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** "1.24M". */
export function formatCompact(count: number): string {
  return COMPACT.format(count < 10 ? count : Math.round(count));
}

/** "1 call", "1,213 calls". */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : plural}`;
}

/** A share in [0, 1], with as many decimals as it takes to tell it from 0% and 100%. */
export function formatPercent(share: number): string {
  const distance = Math.min(share, 1 - share);
  const decimals = distance <= 0 ? 0 : Math.min(5, Math.max(1, Math.ceil(-Math.log10(distance * 100))));
  return `${(share * 100).toFixed(decimals)}%`;
}

/** At most `length` characters, ending in an ellipsis when cut, and never in half of a surrogate pair. */
export function truncate(text: string, length: number): string {
  if (text.length <= length) return text;
  return `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** "250 ms", "1.5 s", "45 min", "36 h", "7 days". */
export function formatDuration(ms: number): string {
  const inUnits = (unitMs: number): number => Number((ms / unitMs).toFixed(ms < 10 * unitMs ? 1 : 0));
  if (ms < SECOND_MS) return `${Math.round(ms)} ms`;
  if (ms < MINUTE_MS) return `${inUnits(SECOND_MS)} s`;
  if (ms < HOUR_MS) return `${inUnits(MINUTE_MS)} min`;
  return ms < 2 * DAY_MS ? `${inUnits(HOUR_MS)} h` : `${Math.round(ms / DAY_MS)} days`;
}

/** Epoch milliseconds or ISO text. Every time is shown in UTC. */
type Time = number | string;

const isoOf = (time: Time): string => (typeof time === "number" ? iso(time) : time);

/** "2026-03-02". */
export const formatDate = (time: Time): string => isoOf(time).slice(0, 10);
/** "14:05". */
export const formatClock = (time: Time): string => isoOf(time).slice(11, 16);
/** "14:05:09". */
export const formatClockSeconds = (time: Time): string => isoOf(time).slice(11, 19);
/** "2026-03-02 14:05 UTC". */
export const formatTime = (time: Time): string => `${formatDate(time)} ${formatClock(time)} UTC`;
