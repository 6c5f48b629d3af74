export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** The present, in epoch milliseconds. Inside the program every time is such a number; ISO text is for the edges. */
export type Clock = () => number;

/** `from` is included and `to` is not. */
export interface TimeRange {
  from: number;
  to: number;
}

/** Wider than the times that an event may carry. */
export const ALL_TIME: TimeRange = { from: 0, to: Date.UTC(2100, 0, 1) };

export function iso(time: number): string {
  return new Date(time).toISOString();
}

export function floorTo(time: number, stepMs: number): number {
  return Math.floor(time / stepMs) * stepMs;
}

export function ceilTo(time: number, stepMs: number): number {
  return Math.ceil(time / stepMs) * stepMs;
}
