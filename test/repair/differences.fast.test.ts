import fc from "fast-check";
import { expect, test } from "vitest";
import { sliceText } from "../../src/model/repair-slice.ts";
import { differencesBetween, findSlice } from "../../src/repair/brief/differences.ts";

const traits = (argumentShape: unknown, labels = {}) => ({
  tool: "edit",
  model: "a",
  harnessVersion: null,
  program: null,
  labels,
  experiments: {},
  argumentShape,
});

test("differences name a missing argument, a size and a label", () => {
  const failing = Array(30).fill(traits({ text: "string(20000)" }, { os: "windows" }));
  const succeeding = Array(30).fill(traits({ text: "string(4000)", range: { start: "number" } }, { os: "linux" }));
  expect(differencesBetween(failing, succeeding).map(({ subject, trait }) => `${subject} ${trait}`)).toEqual([
    "labels.os is windows",
    "arguments.text has 10,000 or more characters",
    "arguments.range is absent",
  ]);
});

const [some, none] = [{ edits: [{ line: "number" }] }, { edits: "array(0)" }];
const times = (count: number, shape: unknown, os = "linux", more = {}) =>
  Array(count).fill({ ...traits(shape, { os }), ...more });

test.each([
  ["one system", times(30, some, "win32"), [...times(10, some, "win32"), ...times(90, some)], "os=win32"],
  ["the system that most calls have", times(200, some), [...times(160, some), ...times(40, some, "mac")], "os=linux"],
  [
    "two systems",
    [...times(20, some, "win32"), ...times(20, some, "cygwin")],
    times(100, some),
    "os=win32 or os=cygwin",
  ],
  ["three sessions", times(3, some, "win32"), [...times(20, some, "win32"), ...times(80, some)], "os=win32"],
  ["one model", times(30, some, "linux", { model: "b" }), times(100, some), "model=b"],
  ["an argument's shape", times(30, none), times(100, some), "arguments.edits empty"],
  ["two things that go together", times(30, none, "win32"), times(100, some), "os=win32 and arguments.edits empty"],
  ["one session", times(1, none, "win32"), times(100, some), ""],
  ["any call", [...times(15, some), ...times(15, none)], [...times(50, some), ...times(50, none)], ""],
  ["a harness that sends only failed calls' arguments", times(30, some), times(100, null), ""],
  ["a tool that never works", times(30, none, "win32"), [], ""],
])("the slice of a bug of %s", (_, failing, succeeding, slice) => {
  expect(sliceText(findSlice(failing, succeeding))).toBe(slice);
});

test("calls drawn from one population are almost never said to differ", () => {
  const size = fc.noBias(fc.constantFrom(0, 5, 50, 500, 5000)).map((length) => `string(${length})`);
  const call = fc
    .noBias(fc.tuple(size, size, fc.constantFrom("linux", "mac", "windows")))
    .map(([a, b, os]) => traits({ a, b }, { os }));
  const calls = fc.sample(call, { seed: 3, numRuns: 6000 });
  const found = Array.from({ length: 100 }, (_, n) =>
    differencesBetween(calls.slice(60 * n, 60 * n + 20), calls.slice(60 * n + 20, 60 * n + 60)),
  );
  expect(found.flat().length).toBeLessThanOrEqual(2);
});
