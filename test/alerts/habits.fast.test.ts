import { describe, expect, test } from "vitest";
import { habitTimeText } from "../../src/model/habit.ts";
import { Random } from "../../src/simulate/random.ts";
import { DAY, during, evaluate, HOUR } from "./series.ts";

const CALM = 0.02;

/** One tool with 8 calls a minute on each model, in sessions of four minutes. */
function errors(
  days: number,
  rateOf: (minute: number, model: string) => number,
  { errorClass = "Timeout", models = ["a"], callsOf = (_minute: number, _model: string) => 8 } = {},
) {
  const random = new Random(1);
  return evaluate("error_rate_anomaly", days, (minute) => ({
    pairs: models.map((model, index) => {
      const calls = callsOf(minute, model);
      const rate = rateOf(minute, model);
      const failures = Array.from({ length: calls }, (_, n) => ((minute >> 2) * 2 + index) * 100 + n)
        .filter(() => random.uniform() < rate)
        .map((session) => ({ errorClass, groupId: "g", session, count: 1 }));
      return { tool: "search", model, calls, failures };
    }),
  }));
}

const upWhen =
  (...conditions: ((minute: number) => boolean)[]) =>
  (minute: number) =>
    conditions.some((holds) => holds(minute)) ? 0.4 : CALM;
const everyFiveHours = (minute: number) => minute % (5 * HOUR) >= 285;
const flapping = (from: number, length: number) => (minute: number) => during(from, length)(minute) && minute % 30 < 5;
const after = (fired: number[], minute: number) => fired.filter((time) => time > minute).map((time) => time - minute);
const under = (minutes: number) => expect.toSatisfy((delay) => delay < minutes);

describe("bursts at any hour", () => {
  test("stop alerting after a day or two, and are shown with what they cost", () => {
    const { fired, habits } = errors(9, upWhen(everyFiveHours));
    expect(fired.length).toBeGreaterThan(3);
    expect(after(fired, 2 * DAY)).toEqual([]);
    expect(habits).toMatchObject([{ tool: "search", errorClass: "Timeout", pattern: "any_time" }]);
    const [{ bursts, extraFailures, burstMs, burstRate, usualRate }] = habits;
    expect(bursts.length).toBeCloseTo((7 * 24) / 5, -0.5);
    expect(extraFailures / (bursts.length * 15 * 8 * (0.4 - CALM))).toBeCloseTo(1, 0.7);
    expect(burstMs / (15 * 60_000)).toBeCloseTo(1, 0.5);
    expect([burstRate, usualRate]).toEqual([expect.closeTo(0.4, 1), expect.closeTo(CALM, 2)]);
  });

  test.each([
    ["longer", 0.4, 3 * HOUR, 40],
    ["higher", 1, 10, 7],
    ["lower but far longer", 0.12, 6 * HOUR, 2 * HOUR],
  ])("a %s one alerts, and is not counted as the habit", (_, rate, length, delay) => {
    const isDown = during(4 * DAY + HOUR, length);
    const { fired, habits } = errors(5, (minute) => (isDown(minute) ? rate : upWhen(everyFiveHours)(minute)));
    expect(after(fired, 4 * DAY + HOUR)).toEqual([under(delay)]);
    expect(habits[0].burstRate).toBeCloseTo(0.4, 1);
  });

  test.each([1, 3, 40])("of a tool that is down in each are learned too, at %i calls a minute", (calls) => {
    const { fired } = errors(4, (minute) => (everyFiveHours(minute) ? 1 : CALM), { callsOf: () => calls });
    expect(fired.length).toBeGreaterThan(3);
    expect(after(fired, 2 * DAY)).toEqual([]);
  });

  test("on one model excuse none on another", () => {
    const rateOf = (minute: number, model: string) =>
      upWhen(model === "a" ? everyFiveHours : during(4 * DAY + HOUR, 15))(minute);
    const { problems } = errors(5, rateOf, { models: ["a", "b"] });
    expect(problems.filter(({ minute }) => minute > 2 * DAY)).toMatchObject([{ model: "b" }]);
  });

  test("that stopped for days alert when they return", () => {
    const { fired } = errors(8, (minute) => (during(3 * DAY, 3 * DAY)(minute) ? CALM : upWhen(everyFiveHours)(minute)));
    expect(after(fired, 2 * DAY).length).toBeGreaterThan(0);
  });
});

describe("bursts on a schedule", () => {
  test("a job that starts later each night is learned, also when it ran in the very first hour", () => {
    const isRunning = (minute: number) => (minute - 50 * Math.floor(minute / DAY)) % DAY < 40;
    expect(after(errors(8, upWhen(isRunning)).fired, 4 * DAY)).toEqual([]);
  });

  test("a Sunday job is learned in two weeks, and excuses no other day", () => {
    const isRunning = (minute: number) => during(6 * DAY + 3 * HOUR, HOUR)(minute % (7 * DAY));
    const { fired, habits } = errors(23, upWhen(isRunning, during(22 * DAY + 3 * HOUR, HOUR)));
    expect(fired.map((minute) => Math.floor(minute / DAY))).toEqual([6, 13, 22]);
    expect(habits.map(habitTimeText)).toEqual([expect.stringMatching(/^Sundays at about 0[23]:\d\d UTC$/)]);
  });

  test("bad weekends are learned, and one that goes on into the week alerts", () => {
    const { fired } = errors(30, (minute) => (minute % (7 * DAY) >= 5 * DAY || minute > 26 * DAY ? 0.1 : CALM));
    expect(fired.map((minute) => Math.floor(minute / DAY))).toEqual([5, 12, 28]);
  });

  test("a nightly hour too mild to alert is shown too", () => {
    const rateOf = (minute: number) => (during(2 * HOUR, HOUR)(minute % DAY) ? 0.06 : CALM);
    const { habits } = errors(16, rateOf, { callsOf: () => 4 });
    expect(habits).toMatchObject([{ pattern: "daily", burstRate: expect.closeTo(0.06, 1) }]);
  });
});

test.each([
  ["at any hour", everyFiveHours, 14],
  ["every night", (minute: number) => during(2 * HOUR, HOUR)(minute % DAY), 3],
])("Unknown errors that come %s always alert", (_, isUp, bursts) => {
  const { fired, habits } = errors(8, upWhen(isUp), { errorClass: "Unknown" });
  expect(after(fired, 5 * DAY)).toHaveLength(bursts);
  expect(habits).toEqual([]);
});

describe("an incident does not hide its own return", () => {
  const RETURN = 6 * DAY + 14 * HOUR;
  test.each([
    ["at the same hour of the next day", [during(RETURN - DAY, 3 * HOUR)], 10],
    ["for the second time", [during(RETURN - DAY, 3 * HOUR), during(RETURN - 2 * DAY, 3 * HOUR)], 10],
    ["after it flapped for half a day", [flapping(RETURN - 26 * HOUR, 12 * HOUR)], 10],
    ["after it was accepted as normal and then fixed", [during(3 * DAY, RETURN - 3 * DAY - 3 * HOUR)], 10],
    ["on a tool with a habit", [everyFiveHours, during(3 * DAY, 3 * HOUR), during(4.5 * DAY, 3 * HOUR)], 40],
  ])("%s", (_, before, delay) => {
    const { fired } = errors(7, upWhen(...before, during(RETURN, 3 * HOUR)));
    expect(after(fired, RETURN)).toEqual([under(delay)]);
  });
});

describe("a creep", () => {
  test("that doubles the rate every five days is one alert, held against the rate before it", () => {
    const { problems } = errors(15, (minute) => CALM * 2 ** Math.max(0, (minute - 6 * DAY) / (5 * DAY)));
    expect(problems).toMatchObject([
      { details: { isCreep: true }, usual: expect.closeTo(CALM, 2), end: { reason: "accepted" } },
    ]);
  });

  test("of traffic toward a worse model is none", () => {
    const callsOf = (minute: number, model: string) => {
      const moved = Math.min(7, Math.max(1, Math.floor(minute / DAY) - 4));
      return model === "b" ? moved : 8 - moved;
    };
    expect(errors(14, (_, model) => (model === "b" ? 0.1 : 0.01), { models: ["a", "b"], callsOf }).fired).toEqual([]);
  });
});
