import fc from "fast-check";
import { expect, test } from "vitest";
import { differencesBetween } from "../../src/repair/brief/differences.ts";

const traits = (argumentShape: unknown, labels = {}) => ({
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
