import fc from "fast-check";
import { expect, test } from "vitest";
import { inlineParameters } from "../../src/store/inline-parameters.ts";

test("whole numbers, texts and lists of them are written into the query", () => {
  const params = { a: -1, b: [2, 3], c: "it's é", d: ["{a:Int64}", ""], unused: 0.5 };
  expect(inlineParameters("{a:Int64} {b:Array(DateTime('UTC'))} {c:String} {d:Array(String)}", params)).toEqual([
    "_CAST('-1', 'Int64') _CAST('[2,3]', 'Array(DateTime(''UTC''))') 'it\\x27s\\x20\\xc3\\xa9' " +
      "_CAST(['\\x7ba\\x3aInt64\\x7d',''], 'Array(String)')",
  ]);
});

test("a text leaves nothing in the query but letters, digits and the hex of its other bytes", () => {
  const property = fc.property(fc.string({ unit: "binary" }), (text) => {
    const [, literal] = /^'((?:[A-Za-z0-9]|\\x[0-9a-f]{2})*)'$/.exec(inlineParameters("{a:String}", { a: text })[0]);
    expect(decodeURIComponent(literal.replaceAll("\\x", "%"))).toBe(text);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each([
  ["Int64", "1"],
  ["Identifier", "tool"],
  ["Array(String)", [1, "') OR 1"]],
  ["Float64", 0.5],
  ["UInt64", 2 ** 60],
  ["String", null],
  ["String", undefined],
  ["Array(UInt8)", Array(100_000).fill(1)],
])("anything else stays a parameter, with all the others (%s, %#)", (type, value) => {
  const [sql, params] = [`{a:Int64} {b:${type}}`, { a: 1, b: value }];
  expect(inlineParameters(sql, params)).toEqual([sql, params]);
});
