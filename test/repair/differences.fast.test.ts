import fc from "fast-check";
import { expect, test } from "vitest";
import { sliceText } from "../../src/model/repair-slice.ts";
import { differencesBetween, findSlice } from "../../src/repair/brief/differences.ts";

const traits = (argumentShape: unknown, labels: Record<string, string> = {}) => ({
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
  expect(sliceText(findSlice({ failing, succeeding, succeedingOnFailingVersions: succeeding }))).toBe(slice);
});

test("a release that ran only on Windows is awaited there, and its own build label is not", () => {
  const on = (count: number, harnessVersion: string, os: string) =>
    times(count, some, os, { harnessVersion, labels: { os, build: harnessVersion } });
  const [failing, beside] = [on(30, "1.2", "win32"), on(30, "1.2", "win32")];
  const succeeding = [...beside, ...on(10, "1.1", "win32"), ...on(90, "1.1", "linux")];
  expect(sliceText(findSlice({ failing, succeeding, succeedingOnFailingVersions: beside }))).toBe("os=win32");
});

test("among other traits that vary at random, the one that a bug needs is found from five sessions", () => {
  const call = fc.noBias(fc.tuple(fc.constantFrom(some, none), fc.constantFrom("win32", "linux", "mac", "bsd")));
  const calls = fc.sample(call, { seed: 5, numRuns: 4000 }).map(([shape, os]) => traits(shape, { os }));
  const slices = Array.from({ length: 40 }, (_, n) => {
    const drawn = calls.slice(100 * n, 100 * n + 100);
    const [failing, succeeding] = [drawn.filter(({ labels }) => labels.os === "win32").slice(0, 5), drawn.slice(40)];
    return sliceText(findSlice({ failing, succeeding, succeedingOnFailingVersions: succeeding }));
  });
  expect(slices.filter((slice) => slice.includes("os=win32")).length).toBeGreaterThanOrEqual(38);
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
