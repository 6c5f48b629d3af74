import fc from "fast-check";
import { expect, test } from "vitest";
import { evidenceOfRise, oddsOfRise } from "../../src/detect/evidence.ts";
import { addFailures, newSessionCounts, trimmed } from "../../src/detect/session-counts.ts";
import { findSuspects } from "../../src/detect/suspects.ts";
import { matchesPattern } from "../../src/sdk/wildcard.ts";
import { createFleet } from "../../src/simulate/fleet.ts";
import { Random } from "../../src/simulate/random.ts";
import { simulate } from "../../src/simulate/traffic.ts";
import { at, timeouts } from "../alerts/fleet.ts";

fc.configureGlobal({ seed: 3 });
const between = (min: number, max: number) => fc.double({ min, max, noNaN: true });

test("evidence is finite, grows with failures, and shrinks with doubt about the baseline", () => {
  fc.assert(
    fc.property(between(1e-6, 1e6), between(1, 100), between(0.01, 3), (expected, ratio, variance) => {
      const tally = { failures: expected * ratio, expected };
      const evidence = evidenceOfRise(tally, variance);
      expect(evidence).toBeLessThanOrEqual(evidenceOfRise(tally) + 1e-6);
      expect(evidenceOfRise({ ...tally, failures: tally.failures + 1 }, variance)).toBeGreaterThanOrEqual(
        evidence - 1e-6,
      );
      expect(oddsOfRise(tally, variance)).toSatisfy(Number.isFinite);
    }),
  );
});

test("when nothing has changed, odds of e^3 come up less than once in e^3 times", () => {
  const random = new Random("calm");
  for (const expected of [0.2, 3, 30]) {
    const draws = Array.from({ length: 4000 }, () => random.poisson(expected * random.logNormal(0.2)));
    const alarms = draws.filter((failures) => oddsOfRise({ failures, expected }, 0.04) >= 3);
    expect(alarms.length / draws.length).toBeLessThan(Math.exp(-3));
  }
});

test("two sessions, however many their failures, add no more than the worst of the rest each", () => {
  fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 9 }), { maxLength: 400 }), (others) => {
      const counts = newSessionCounts();
      addFailures(
        counts,
        [5000, ...others, 9000].map((count, session) => ({ session, count })),
      );
      const total = others.reduce((sum, count) => sum + count, 0);
      const { sessions, failures } = trimmed(counts, 1);
      expect(sessions).toBe(others.length + 2);
      expect(failures).toBeGreaterThanOrEqual(sessions);
      expect(failures).toBeLessThanOrEqual(total + 2 * Math.max(1, ...others) + 1e-9);
    }),
  );
});

test("a wildcard pattern matches what the same regular expression matches", () => {
  const text = (...letters: string[]) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 });
  fc.assert(
    fc.property(text("a", "b", "*"), text("a", "b"), (pattern, name) => {
      expect(matchesPattern(pattern, name)).toBe(new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(name));
    }),
    { numRuns: 2000 },
  );
});

test("the simulator gives the same events however a range is cut, and others for another seed", () => {
  const fleet = createFleet({
    sessionsPerMinute: 0.5,
    incidents: [{ from: at(0.5), tool: "grep", error: timeouts(0.5) }],
  });
  const whole = simulate(fleet, { from: at(0), to: at(1) });
  fc.assert(
    fc.property(fc.integer({ min: at(0), max: at(1) }), (cut) => {
      expect([...simulate(fleet, { from: at(0), to: cut }), ...simulate(fleet, { from: cut, to: at(1) })]).toEqual(
        whole,
      );
    }),
    { numRuns: 10 },
  );
  expect(simulate({ ...fleet, seed: 2 }, { from: at(0), to: at(1) })).not.toEqual(whole);
});

type Counts = [calls: number, failures: number, callsBefore: number, failuresBefore: number];

function suspectsOf(dimension: string, byValue: Record<string, Counts>, { perSession = 1, sessionCalls = 5 } = {}) {
  const slice = (value: string, [calls, failures, callsBefore, failuresBefore]: Counts) => ({
    dimension,
    value,
    calls,
    failures,
    sessions: failures / perSession,
    moments: [failures * perSession, failures * sessionCalls, calls * sessionCalls],
    before: { calls: callsBefore, failures: failuresBefore },
    firstCallAt: callsBefore > 0 ? at(-6) : at(0),
  });
  const sums = [0, 1, 2, 3].map((index) =>
    Object.values(byValue).reduce((sum, counts) => sum + counts[index], 0),
  ) as Counts;
  const slices = Object.entries(byValue).map(([value, counts]) => slice(value, counts));
  const comparison = {
    whole: slice("", sums),
    slices,
    sliceCount: slices.length,
    usualRate: sums[3] / sums[2],
    since: at(0),
  };
  return findSuspects(comparison).map(({ value }) => value);
}

test.each<[string, string, Record<string, Counts>, string[]]>([
  ["the excess sits on one label", "os", { windows: [300, 45, 3000, 30], mac: [700, 7, 7000, 70] }, ["windows"]],
  ["every label rose alike", "os", { windows: [300, 33, 3000, 30], mac: [700, 66, 7000, 70] }, []],
  ["a label always failed more", "os", { windows: [300, 150, 3000, 300], mac: [700, 35, 7000, 70] }, []],
  ["a label holds little of the excess", "plan", { trial: [40, 40, 400, 0], paid: [460, 60, 4600, 0] }, []],
  ["a variant holds all of it", "short-history", { on: [225, 100, 2250, 0], off: [275, 0, 2750, 0] }, ["on"]],
  ["there are too few failures to tell", "os", { windows: [300, 4, 3000, 3], mac: [700, 1, 7000, 7] }, []],
  ["a version has just taken over", "harnessVersion", { new: [1000, 90, 0, 0], old: [0, 0, 9000, 90] }, ["new"]],
  ["there has only been one version", "harnessVersion", { only: [1000, 90, 9000, 90] }, []],
])("suspects, when %s", (_, dimension, byValue, suspects) => {
  expect(suspectsOf(dimension, byValue)).toEqual(suspects);
});

test("failures bunched in a few sessions do not make their label a suspect", () => {
  const byValue: Record<string, Counts> = { windows: [400, 15, 4000, 4], mac: [600, 0, 6000, 6] };
  expect(suspectsOf("os", byValue)).toEqual(["windows"]);
  expect(suspectsOf("os", byValue, { perSession: 5 })).toEqual([]);
});

test("failures that repeat only because sessions are long count in full", () => {
  const byValue: Record<string, Counts> = { windows: [1000, 30, 4000, 4], mac: [1500, 12, 6000, 6] };
  expect(suspectsOf("os", byValue, { perSession: 3, sessionCalls: 5 })).toEqual([]);
  expect(suspectsOf("os", byValue, { perSession: 3, sessionCalls: 100 })).toEqual(["windows"]);
});
