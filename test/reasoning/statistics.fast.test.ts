import { expect, test } from "vitest";
import { fallInHitRate } from "../../src/alerts/kinds/cache-hit-rate-drop.ts";
import { lossesSinceRecovery } from "../../src/alerts/kinds/reasoning-dropped.ts";
import { clusteredRate } from "../../src/model/clustered-rate.ts";
import { momentsOf } from "../../src/shared/estimate.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/shared/time.ts";
import { Random } from "../../src/simulate/random.ts";

test("a rate's interval holds the truth about 95 times in 100, though whole sessions fail together", () => {
  const random = new Random("coverage");
  const covered = Array.from({ length: 1000 }, () => {
    const moments = momentsOf(
      Array.from({ length: 60 }, () => {
        const trials = 1 + random.poisson(20);
        return [random.uniform() < 0.8 ? trials : 0, trials];
      }),
    );
    const { low, high } = clusteredRate(moments, moments.x);
    return low <= 0.8 && 0.8 <= high;
  }).filter(Boolean);
  expect(covered.length).toBeGreaterThan(930);
  expect(covered.length).toBeLessThan(975);
});

test("two sessions that happen to agree do not make a rate certain", () => {
  const { low, high } = clusteredRate({ units: 2, y: 1000, x: 2000, yy: 5e5, xx: 2e6, xy: 1e6 }, 2000);
  expect(high - low).toBeGreaterThan(0.5);
});

test.each([
  ["no traffic follows", [[0, 10, 10]], 0],
  [
    "sound traffic follows",
    [
      [0, 10, 10],
      [30, 25, 0],
    ],
    undefined,
  ],
  [
    "the loss was rare, and little traffic follows",
    [
      [0, 1, 1],
      [10, 99, 1],
      [30, 100, 0],
    ],
    0,
  ],
  [
    "it comes back after a recovery",
    [
      [0, 10, 10],
      [30, 50, 0],
      [90, 10, 10],
    ],
    90,
  ],
])("lost reasoning, two hours on, when %s", (_, minutes, sinceMinute) => {
  const periods = minutes.map(([minute, calls, failures]) => {
    return { start: minute * MINUTE_MS, firstFailureAt: minute * MINUTE_MS, calls, failures };
  });
  expect(lossesSinceRecovery(periods, 2 * HOUR_MS)?.since).toBe(sinceMinute && sinceMinute * MINUTE_MS);
});

test("a hit rate that swings with the day raises nothing in a week, and a fall is dated and stands for a day", () => {
  const [random, step, fallsAt] = [new Random("swings"), 15 * MINUTE_MS, 7 * DAY_MS];
  const periods = Array.from({ length: (8 * DAY_MS) / step }, (_, number) => {
    const start = number * step;
    const usual = 0.8 + 0.06 * Math.sin((2 * Math.PI * start) / DAY_MS) + 0.04 * random.normal();
    const rate = start < fallsAt ? usual : usual - 0.4;
    return { start, calls: 50, failures: 5, inputTokens: 1e6, cachedInputTokens: 1e6 * rate };
  });
  const since = (now) => fallInHitRate(periods.slice(0, now / step), now, 0.1)?.since;
  const week = Array.from({ length: fallsAt / step }, (_, number) => since((number + 1) * step));
  expect(week.filter((time) => time !== undefined)).toEqual([]);
  expect([since(fallsAt + HOUR_MS), since(8 * DAY_MS)]).toEqual([fallsAt, fallsAt]);
});
