import { expect, test } from "vitest";
import { kindNamed } from "../../src/alerts/kinds/index.ts";
import { reasonToWithdraw } from "../../src/alerts/transitions.ts";
import { alert, minute, settingsWith } from "./examples.ts";
import { at, burst, detect, timeouts } from "./fleet.ts";

/** The same traffic every ten minutes. */
const steady = (from: number, to: number, traffic: Parameters<typeof burst>[0] = {}) =>
  Array.from({ length: Math.round((to - from) * 6) }, (_, n) =>
    burst({ hours: from + n / 6, sessions: 20, calls: 10, ...traffic }),
  ).flat();
// A new error is looked for only after six hours with calls in each minute.
const HEALTHY = [
  ...steady(0, 8),
  ...Array.from({ length: 480 }, (_, n) => burst({ hours: n / 60, tool: "ls" })).flat(),
];
const down = (hours: number) => ({ downtime: [{ from: at(9), to: at(9 + hours) }] });

test.each([
  ["unknown_error_rate", { failing: 2 }],
  ["new_unknown_group", { failing: 2 }],
  ["objective_burn", { failing: 2 }],
  ["error_rate_anomaly", { failing: 3, error: timeouts(0) }],
  ["latency_rise", { durationMs: 2000 }],
])("%s stays one alert through 30 hours of downtime, and ends only on what is seen after it", (kind, fault) => {
  const before = [...HEALTHY, ...steady(8, 9, fault)];
  const ends = (after: typeof before, hours: number) =>
    detect([...before, ...after], hours, down(30))
      .filter((problem) => problem.kind === kind)
      .map(({ end }) => end && end.time > at(39.05));
  expect(ends([], 39.1)).toEqual([null]);
  expect(ends(steady(39.1, 40.1, fault), 40.1)).toEqual([null]);
  expect(ends(steady(39.1, 46.1), 46.1)).toEqual([true]);
});

test.each([
  ["reasoning_dropped", 30, 29, undefined],
  ["reasoning_dropped", 30, 30, "It is no longer seen."],
  ["experiment_harm", 3000, 359, undefined],
  ["cache_hit_rate_drop", 3000, 360, "It is no longer seen."],
  ["unknown_error_rate", 30_000, 359, undefined],
  ["unknown_error_rate", 30_000, 360, "It has not been seen for 6 hours."],
])(
  "%s that is not found again after %i minutes down and %i up ends with: %s",
  (name, downMinutes, upMinutes, reason) => {
    const downtime = [{ from: minute(10), to: minute(10 + downMinutes) }];
    const now = minute(10 + downMinutes + upMinutes);
    expect(reasonToWithdraw(alert({ kind: name }), kindNamed(name), settingsWith(), now, downtime)).toBe(reason);
  },
);
