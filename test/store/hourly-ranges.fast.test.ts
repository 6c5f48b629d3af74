import fc from "fast-check";
import { expect, test } from "vitest";
import { HOUR_MS, MINUTE_MS } from "../../src/shared/time.ts";
import { splitRange } from "../../src/store/hourly/progress.ts";
import { inRangesSql } from "../../src/store/hourly/totals.ts";

const minutes = fc.integer({ min: 0, max: 120 * 60 }).map((minute) => minute * MINUTE_MS);
const hours = fc.array(
  fc.integer({ min: 0, max: 120 }).map((hour) => hour * HOUR_MS),
  { maxLength: 80, size: "max" },
);

test("the counted hours and the rest cover a range exactly once, and no uncounted hour is among the counted", () => {
  fc.assert(
    fc.property(minutes, minutes, hours, (from, length, uncounted) => {
      const { counted, rest } = splitRange({ from, to: from + length }, uncounted);
      const pieces = [...counted, ...rest].sort((a, b) => a.from - b.from);
      expect([...pieces.map((piece) => piece.from), from + length]).toEqual([from, ...pieces.map(({ to }) => to)]);
      for (const run of counted) {
        expect([run.from % HOUR_MS, run.to % HOUR_MS]).toEqual([0, 0]);
        expect(uncounted.filter((hour) => run.from <= hour && hour < run.to)).toEqual([]);
      }
      expect(counted.length).toBeLessThanOrEqual(24);
    }),
    { seed: 6 },
  );
});

test("only the edges and the uncounted hours are left to the raw rows", () => {
  const range = (from: number, to: number) => ({ from: from * HOUR_MS, to: to * HOUR_MS });
  expect(splitRange(range(0.5, 9.5), [4 * HOUR_MS, 3 * HOUR_MS])).toEqual({
    counted: [range(1, 3), range(5, 9)],
    rest: [range(0.5, 1), range(3, 5), range(9, 9.5)],
  });
});

test("subqueries that cut a range differently keep their own edges in one query", () => {
  const range = { from: -90 * MINUTE_MS, to: 9 * HOUR_MS };
  const [before, after] = [[HOUR_MS, 5 * HOUR_MS], [5 * HOUR_MS]].map((uncounted) =>
    inRangesSql("time", splitRange(range, uncounted).rest),
  );
  const params = { ...before.params, ...after.params };
  const edges = [...before.sql.matchAll(/\{(\w+):Int64\}/g)].map(([, name]) => params[name]);
  expect(edges).toEqual([range.from, -HOUR_MS, HOUR_MS, 2 * HOUR_MS, 5 * HOUR_MS, 6 * HOUR_MS]);
});
