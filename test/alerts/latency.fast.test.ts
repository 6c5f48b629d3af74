import { expect, test } from "vitest";
import { Random } from "../../src/simulate/random.ts";
import { DAY, during, evaluate, HOUR } from "./series.ts";

const MODELS = [
  { model: "common", sessions: 40, medianMs: 800 },
  { model: "rare", sessions: 10, medianMs: 1200 },
];

function slowdowns(days: number, factorOf: (minute: number, model: string) => number) {
  const random = new Random(1);
  const blockOf = (minute: number) =>
    MODELS.map(({ model, sessions, medianMs }) => {
      const votes: Record<string, number> = {};
      for (let n = 0; n < sessions; n++) {
        const bucket = Math.floor(4 * Math.log2(1 + medianMs * factorOf(minute, model) * random.logNormal(0.7)));
        votes[bucket] = (votes[bucket] ?? 0) + 1;
      }
      return { tool: "shell", model, sessions: votes };
    });
  return evaluate("latency_rise", days, (minute) => ({
    pairs: [{ tool: "shell", model: "common", calls: 1, failures: [] }],
    latencies: minute % 10 === 9 ? blockOf(minute) : [],
  })).problems;
}

const isSlow = during(DAY, 3 * HOUR);
const WHO = [
  ["a model with a fifth of the sessions", "rare"],
  ["the main model", "common"],
  ["every model", null],
];

test.each(WHO)("a slowdown on %s is one alert that says so", (_, slowModel) => {
  const found = slowdowns(2, (minute, model) => (isSlow(minute) && (slowModel ?? model) === model ? 4 : 1));
  expect(found).toMatchObject([{ tool: "shell", model: slowModel, end: { reason: "recovered" } }]);
  expect(found[0].minute - DAY).toBeLessThanOrEqual(40);
  expect((found[0].seen ?? 0) / found[0].usual).toBeCloseTo(4, -0.2);
});

test.each(WHO)("a creep on %s is one alert, held against the days before it", (_, slowModel) => {
  const factorOf = (minute: number) => 1 + Math.max(0, (minute - 6 * DAY) / (10 * DAY));
  const found = slowdowns(15, (minute, model) => ((slowModel ?? model) === model ? factorOf(minute) : 1));
  expect(found).toMatchObject([{ model: slowModel, details: { isCreep: true }, end: { reason: "accepted" } }]);
  expect((found[0].seen ?? 0) / found[0].usual).toBeCloseTo(factorOf(found[0].minute), 0.5);
});

test.each(WHO)("an accepted slowdown on %s that was fixed alerts when it returns", (_, slowModel) => {
  const isDown = (minute: number) => during(DAY, 30 * HOUR)(minute) || minute >= 2.5 * DAY;
  const found = slowdowns(3, (minute, model) => (isDown(minute) && (slowModel ?? model) === model ? 4 : 1));
  expect(found).toMatchObject([
    { model: slowModel, end: { reason: "accepted" } },
    { model: slowModel, minute: expect.closeTo(2.5 * DAY, -2) },
  ]);
});

test("a daily rhythm and slower weekdays raise nothing", () => {
  const factorOf = (minute: number) =>
    (1 + 0.2 * Math.sin((2 * Math.PI * minute) / DAY)) * (minute % (7 * DAY) < 5 * DAY ? 1.2 : 1);
  expect(slowdowns(21, factorOf)).toEqual([]);
});
