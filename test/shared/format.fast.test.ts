import { expect, test } from "vitest";
import { formatClock, formatClockSeconds, formatDate, formatDuration, formatTime } from "../../src/shared/format.ts";

test.each([
  [0, "0 ms"],
  [250.4, "250 ms"],
  [1000, "1 s"],
  [1540, "1.5 s"],
  [30_012, "30 s"],
  [95_000, "1.6 min"],
  [2_700_000, "45 min"],
  [3_600_000, "1 h"],
  [129_600_000, "36 h"],
  [604_800_000, "7 days"],
])("%d ms reads as %s", (ms, text) => {
  expect(formatDuration(ms)).toBe(text);
});

test.each(["2026-03-02T14:05:09.900Z", Date.UTC(2026, 2, 2, 14, 5, 9, 900)])("%s is shown in UTC", (time) => {
  expect([formatDate, formatClock, formatClockSeconds, formatTime].map((format) => format(time))).toEqual([
    "2026-03-02",
    "14:05",
    "14:05:09",
    "2026-03-02 14:05 UTC",
  ]);
});
