import { expect, test } from "vitest";
import { inlineNumbers } from "../../src/store/inline-numbers.ts";

test("whole numbers, and lists of them, are written into the query", () => {
  expect(inlineNumbers("{a:Int64} IN {b:Array(DateTime('UTC'))}", { a: -1, b: [2, 3], unused: "x" })).toEqual([
    "_CAST('-1', 'Int64') IN _CAST('[2,3]', 'Array(DateTime(''UTC''))')",
  ]);
});

test.each([["1"], [["1"]], [[1, "') OR 1"]], [0.5], [2 ** 60], [null], [undefined], [Array(100_000).fill(1)]])(
  "anything else stays a parameter, with all the others (%#)",
  (value) => {
    const [sql, params] = ["{a:Int64} {b:String}", { a: 1, b: value }];
    expect(inlineNumbers(sql, params)).toEqual([sql, params]);
  },
);
