import { expect, test } from "vitest";
import { ClockOffsets } from "../../src/intake/clock-offsets.ts";
import { MINUTE_MS, SECOND_MS } from "../../src/shared/time.ts";

const START = Date.UTC(2026, 2, 2);
const HOURS_8 = 8 * 3600;
type Request = [now: number, newest: number, sentAt?: number];
const every = (seconds: number, count: number, newestAt: (now: number) => number): Request[] =>
  Array.from({ length: count }, (_, n) => [n * seconds, newestAt(n * seconds)]);

// Times are in seconds. Each row gives the offset, in minutes, that each request is given.
test.each<[string, Request[], number[]]>([
  ["a right clock", every(10, 3, (now) => now - 2), [0, 0, 0]],
  ["a clock a little ahead", [[0, 50]], [0]],
  ["a clock ten minutes ahead", [[0, 598]], [10]],
  ["a clock ahead, whose events waited", [[0, -900, 600]], [10]],
  ["events from the future under a right clock", [[0, 3600, 0]], [60]],
  ["a clock behind that says when it sent", [[0, -HOURS_8 - 3, -HOURS_8]], [-480]],
  ["old events under a right clock", [0, 10, 20].map((now): Request => [now, now - HOURS_8, now]), [0, 0, 0]],
  ["a clock that stays eight hours behind", every(10, 4, (now) => now - HOURS_8 - 1), [0, 0, -480, -480]],
  ["a slow clock that sends seldom", every(600, 3, (now) => now - HOURS_8), [0, 0, -480]],
  ["a short delay", every(10, 4, (now) => now - 240), [0, 0, 0, 0]],
  ["one late batch in several requests", every(0.2, 5, (now) => now - HOURS_8), [0, 0, 0, 0, 0]],
  ["a backlog that drains", every(10, 4, (now) => 30 * now - HOURS_8), [0, 0, 0, 0]],
  ["a backlog that drains slowly", every(5, 5, (now) => 1.5 * now - HOURS_8), [0, 0, 0, 0, 0]],
  ["an old batch sent again and again", every(5, 5, () => -HOURS_8), [0, 0, 0, 0, 0]],
  ["a late batch from a slow clock", [...every(10, 3, (now) => now - HOURS_8), [30, -2 * HOURS_8]], [0, 0, -480, 0]],
  ["a slow clock that is then set", [...every(10, 3, (now) => now - HOURS_8), [30, 29]], [0, 0, -480, 0]],
])("the offset of %s", (_, requests, minutes) => {
  const clocks = new ClockOffsets();
  const at = (seconds: number) => START + seconds * SECOND_MS;
  const offsets = requests.map(([now, newest, sentAt]) =>
    clocks.offsetOf({
      sender: "a",
      now: at(now),
      newest: at(newest),
      sentAt: sentAt === undefined ? sentAt : at(sentAt),
    }),
  );
  expect(offsets.map((offset) => offset / MINUTE_MS)).toEqual(minutes);
});

test("an offset in use is kept while it is close, and never leaves an event in the future", () => {
  const offsetFor = (seconds: number) =>
    new ClockOffsets().offsetOf({ sender: "a", now: START, newest: START + seconds * SECOND_MS }, [10 * MINUTE_MS]);
  expect([400, 500, 604, 620].map((seconds) => offsetFor(seconds) / MINUTE_MS)).toEqual([7, 10, 10, 11]);
});
