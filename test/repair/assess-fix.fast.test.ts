import fc from "fast-check";
import { expect, test } from "vitest";
import { assessFix, cleanCallsNeeded, type Traffic } from "../../src/repair/verify/assess-fix.ts";
import { versionsThatMayBeFixed } from "../../src/repair/verify/versions.ts";

const cell = (version: string, calls: number, failures = 0, more = {}) => ({
  version,
  model: "a",
  calls,
  failures,
  sessions: failures,
  firstCallAt: 0,
  firstFailureAt: 0,
  lastFailureAt: 0,
  ...more,
});

function outcome(traffic: Partial<Traffic>, criteria = {}) {
  const { episode = [cell("1.4.2", 1000, 20)] } = traffic;
  const whole = { before: episode, episode, usual: [], after: [], settled: [], ...traffic };
  return assessFix(whole, { mustVanish: true, isVerified: false, mayVerify: true, ...criteria }).outcome;
}

const unversioned = [cell("", 1000, 20)];
const [clean, stillFailing] = [[cell("1.4.2", 5000)], [cell("1.4.2", 5000, 90)]];

test.each<[string, string, Partial<Traffic>, object?]>([
  ["no traffic", "waiting", {}],
  ["too few clean calls", "waiting", { after: [cell("1.4.3", 200)] }],
  ["enough clean calls", "verified", { after: [cell("1.4.3", 300)] }],
  ["enough clean calls, too soon", "waiting", { after: [cell("1.4.3", 300)] }, { mayVerify: false }],
  [
    "as many, of a bug that hit two sessions",
    "waiting",
    { episode: [cell("1.4.2", 1000, 20, { sessions: 2 })], after: [cell("1.4.3", 300)] },
  ],
  ["clean calls on a model that never had it", "waiting", { after: [cell("1.4.3", 5000, 0, { model: "b" })] }],
  ["a failure on another model", "failing", { after: [cell("1.4.3", 5000), cell("1.4.3", 10, 1, { model: "b" })] }],
  ["old clients beside a clean release", "verified", { after: [...stillFailing, cell("1.4.3", 300)] }],
  ["old clients alone, for days", "waiting", { after: stillFailing, settled: stillFailing }],
  ["a quiet hour on the old version", "waiting", { after: clean }],
  ["a fix that needed no release", "verified", { after: clean, settled: clean }],
  ["the return of such a bug", "failing", { after: stillFailing, settled: stillFailing }, { isVerified: true }],
  ["no versions, and failures while the deploy is due", "waiting", { episode: unversioned, after: unversioned }],
  ["no versions, and failures after it", "failing", { episode: unversioned, after: unversioned, settled: unversioned }],
  [
    "no versions, and none after it",
    "verified",
    { episode: unversioned, after: unversioned, settled: [cell("", 500)] },
  ],
  [
    "a day of old clients alone, once a release was verified",
    "waiting",
    { after: [...stillFailing, cell("1.4.3", 300)], latest: stillFailing, settled: stillFailing },
    { isVerified: true, mustVanish: false },
  ],
  ["a history that has been erased", "waiting", { episode: [], after: [cell("1.4.3", 5000)] }],
])("after the close, %s: %s", (_, expected, traffic, criteria) => {
  expect(outcome(traffic, criteria)).toBe(expected);
});

test.each([
  [2000, 20, "verified"],
  [50, 0, "waiting"],
  [2000, 70, "waiting"],
  [2000, 120, "failing"],
])(
  "an expected error that rose from 1 to 6 in 100, with %i calls and %i failures since, is %s",
  (calls, failures, expected) => {
    const traffic = {
      episode: [cell("1.4.2", 1000, 60)],
      usual: [cell("1.4.1", 9000, 90)],
      after: [cell("1.4.3", calls, failures)],
    };
    expect(outcome(traffic, { mustVanish: false })).toBe(expected);
  },
);

test("versions are ordered by their numbers, and otherwise by when they were first seen", () => {
  const fixed = (before: ReturnType<typeof cell>[], ...after: ReturnType<typeof cell>[]) => [
    ...versionsThatMayBeFixed(before, after),
  ];
  const seen = (version: string, firstCallAt: number, failures = 0) => cell(version, 100, failures, { firstCallAt });
  expect(fixed([seen("1.9.0", 1, 5)], cell("1.10.0", 1), cell("v1.8", 1, 1), cell("", 1))).toEqual(["1.10.0"]);
  expect(
    fixed([seen("9ae1", 1), seen("77c0", 2, 5), seen("03fd", 3)], cell("9ae1", 1), cell("03fd", 1), cell("b2", 1, 1)),
  ).toEqual(["03fd", "b2"]);
  // It was out before the close, so it may never have held the fix.
  expect(fixed([seen("1.0", 1, 5), seen("1.1", 2)], cell("1.1", 9, 1))).toEqual([]);
  // An old client that had not called before.
  expect(fixed([seen("cli/1.1", 1, 50), seen("cli/1.3", 2, 5)], cell("cli/1.2", 9, 1))).toEqual([]);
  expect(fixed([seen("1.0", 1, 50), seen("9.9-dev", 2, 1)], cell("1.1", 9))).toEqual(["1.1"]);
});

test("an unfixed bug is verified about once in a hundred times, however rare it is", () => {
  const draws = fc
    .sample(fc.noBias(fc.integer({ min: 1, max: 1e9 })), { seed: 7, numRuns: 60_000 })
    .map((n) => -Math.log(n / 1e9));
  const callsToNextFailure = () => 5000 * (draws.pop() ?? 0);
  for (const sessions of [1, 10]) {
    const trials = Array.from({ length: 4000 }, () => {
      const calls = Array.from({ length: sessions }, callsToNextFailure).reduce((a, b) => a + b);
      return callsToNextFailure() >= cleanCallsNeeded(sessions, calls);
    });
    expect(trials.filter(Boolean).length / trials.length).toBeCloseTo(0.01, 2);
  }
});
