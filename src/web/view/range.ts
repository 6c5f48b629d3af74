import { ALL_TIME, ceilTo, DAY_MS, floorTo, HOUR_MS, MINUTE_MS, type TimeRange } from "../../shared/time.ts";

export const PRESETS = [
  { key: "1h", label: "Last hour", spanMs: HOUR_MS },
  { key: "6h", label: "Last 6 hours", spanMs: 6 * HOUR_MS },
  { key: "24h", label: "Last 24 hours", spanMs: DAY_MS },
  { key: "7d", label: "Last 7 days", spanMs: 7 * DAY_MS },
  { key: "30d", label: "Last 30 days", spanMs: 30 * DAY_MS },
] as const;

/** With more, a step holds so few calls that noise hides the trend. An hour still gets one for each minute. */
const MAX_STEPS = 64;
const STEP_MINUTES = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720];
/** A single event still gets a chart with an axis. */
const MIN_SPAN_MS = 10 * MINUTE_MS;

export interface Range extends TimeRange {
  /** A preset's key, `all` or `custom`. */
  key: string;
  stepMs: number;
}

export interface Present {
  now: number;
  /** Of the stored events. */
  span: TimeRange | null;
  isReplay: boolean;
}

function stepFor(spanMs: number): number {
  const minutes = STEP_MINUTES.find((step) => spanMs / (step * MINUTE_MS) <= MAX_STEPS);
  return minutes ? minutes * MINUTE_MS : ceilTo(spanMs / MAX_STEPS, DAY_MS);
}

/** Widened to begin on a step, so that the first bar is as whole as the others. */
export function fitted(key: string, { from, to }: TimeRange): Range {
  const stepMs = stepFor(to - from);
  return { key, stepMs, from: floorTo(from, stepMs), to: ceilTo(to, MINUTE_MS) };
}

/** The range that a URL asks for. When it asks for none: the last day, unless that would show nothing. */
export function rangeOf(search: URLSearchParams, { now, span, isReplay }: Present): Range {
  const from = Date.parse(search.get("from") ?? "");
  const to = search.has("to") ? Date.parse(search.get("to") ?? "") : now;
  if (ALL_TIME.from <= from && from < to && to <= ALL_TIME.to)
    return { key: "custom", from, to, stepMs: stepFor(to - from) };

  const asked = search.get("range");
  const preset = PRESETS.find(({ key }) => key === asked);
  if (preset) return fitted(preset.key, { from: now - preset.spanMs, to: now + 1 });
  if (span && (asked === "all" || isReplay || span.to < now - DAY_MS)) {
    return fitted("all", { from: Math.min(span.from, span.to - MIN_SPAN_MS), to: span.to + 1 });
  }
  return fitted("24h", { from: now - DAY_MS, to: now + 1 });
}

/** The start of each step. */
export function stepsOf({ from, to, stepMs }: Omit<Range, "key">): number[] {
  const first = floorTo(from, stepMs);
  return Array.from({ length: Math.ceil((to - first) / stepMs) }, (_, step) => first + step * stepMs);
}
