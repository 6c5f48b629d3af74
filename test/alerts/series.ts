import { MINUTE_KINDS } from "../../src/alerts/minute-detectors.ts";
import type { Minute } from "../../src/detect/detector.ts";
import { learnedHabits, newEngineState, openProblems, settle } from "../../src/detect/engine.ts";
import { MINUTE_MS } from "../../src/shared/time.ts";
import { settingsWith } from "./examples.ts";
import { MONDAY } from "./fleet.ts";

/** In minutes, as is every time here. */
export const [HOUR, DAY] = [60, 1440];

export const during = (from: number, length: number) => (minute: number) => minute >= from && minute < from + length;

/** Runs one kind's detector over made-up minutes, which is quick enough for weeks of them. */
export function evaluate(kind: string, days: number, contentOf: (minute: number) => Partial<Minute>) {
  const minutes = new Map<number, Minute>();
  for (let minute = 0; minute < days * DAY; minute++) {
    const start = MONDAY + minute * MINUTE_MS;
    minutes.set(start, { start, pairs: [], latencies: [], isBackfill: false, isDowntime: false, ...contentOf(minute) });
  }
  const state = newEngineState(MONDAY);
  const kinds = MINUTE_KINDS.filter(({ name }) => name === kind);
  const traffic = [{ service: "default", environment: "default", minutes }];
  const to = MONDAY + days * DAY * MINUTE_MS;
  const ended = settle(state, { to, traffic, kinds, settings: settingsWith(), downtime: [] });
  const problems = [...ended, ...openProblems(state, kinds)]
    .map((problem) => ({ ...problem, minute: (problem.firedAt - MONDAY) / MINUTE_MS }))
    .sort((a, b) => a.minute - b.minute);
  return { problems, fired: problems.map(({ minute }) => minute), habits: learnedHabits(state, kinds) };
}
