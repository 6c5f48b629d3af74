import { MINUTE_MS, type TimeRange } from "../shared/time.ts";

interface Watched {
  downtime?: TimeRange[];
}

export function noteDowntime(problem: Watched, minuteStart: number): void {
  const last = problem.downtime?.at(-1);
  if (last?.to === minuteStart) last.to += MINUTE_MS;
  else problem.downtime = [...(problem.downtime ?? []), { from: minuteStart, to: minuteStart + MINUTE_MS }];
}

/** The time between two moments in which the problem could have been seen. Only that may count towards its end. */
export function watchedMs({ downtime = [] }: Watched, from: number, to: number): number {
  return downtime.reduce((ms, down) => ms - Math.max(0, Math.min(to, down.to) - Math.max(from, down.from)), to - from);
}
