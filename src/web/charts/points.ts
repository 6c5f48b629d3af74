import { counted } from "../../shared/format.ts";
import type { Point } from "../../store/series.ts";

/** Reads a value from the point of a step, or gives null for a step that has none. */
export function reader<Step extends { time: string }, Value>(
  points: readonly Step[],
  read: (point: Step) => Value | null,
): (time: number) => Value | null {
  const values = new Map(points.map((point) => [Date.parse(point.time), read(point)]));
  return (time) => values.get(time) ?? null;
}

export function callsOf(points: readonly Point[]): (time: number) => string {
  const calls = reader(points, (point) => point.calls);
  return (time) => counted(calls(time) ?? 0, "call");
}
