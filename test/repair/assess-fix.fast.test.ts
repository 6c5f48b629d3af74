import fc from "fast-check";
import { expect, test } from "vitest";
import { cleanCallsNeeded } from "../../src/repair/verify/assess-fix.ts";
import { missingToolText } from "../../src/repair/verify/missing-tool.ts";
import { rateGoal } from "../../src/repair/verify/rate-goal.ts";
import { versionsThatMayBeFixed } from "../../src/repair/verify/versions.ts";
import { cell, other } from "./cells.ts";
import { assess, type Traffic, WINDOWS } from "./fix-outcome.ts";

const unversioned = [cell("", 1000, 20)];
const [clean, stillFailing] = [[cell("1.4.2", 5000)], [cell("1.4.2", 5000, 90)]];

test.each<[string, string, Traffic, object?]>([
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
  ["enough clean calls, from one session", "waiting", { after: [cell("1.4.3", 5000, 0, { allSessions: 1 })] }],
  ["a history that has been erased", "waiting", { episode: [], after: [cell("1.4.3", 5000)] }],
])("after the close, %s: %s", (_, expected, traffic, criteria) => {
  expect(assess(traffic, criteria).outcome).toBe(expected);
});

const outside = { inSlice: false };
const common = (calls: number) => other("expected", calls, "common");
/** A fifth of the calls on Windows crash, and a twentieth of the rest time out, there as elsewhere. */
const onWindows = {
  slice: WINDOWS,
  episode: [
    cell("1.4.2", 500, 100, { others: [common(20)] }),
    cell("1.4.2", 2000, 0, { ...outside, others: [common(100)] }),
  ],
};
const next = (...others: ReturnType<typeof other>[]) => [cell("1.4.3", 500, 0, { others })];
const swallowed = other("hidden", 100);

test.each<[string, string, string, Traffic, object?]>([
  [
    "clean there",
    "verified",
    "0 in 500 calls with os=win32 on harness 1.4.3, about 100 expected.",
    { after: next(common(25)) },
  ],
  ["clean elsewhere only", "waiting", "no calls yet with os=win32 on", { after: [cell("1.4.3", 9000, 0, outside)] }],
  ["clean on another model", "waiting", "os=win32 and model=a", { after: [cell("1.4.3", 900, 0, { model: "b" })] }],
  ["showing elsewhere", "failing", "It goes on: 1 failure", { after: [...next(), cell("1.4.3", 50, 1, outside)] }],
  ["hidden", "failing", "100 of 500 calls with os=win32 on harness 1.4.3 report success", { after: next(swallowed) }],
  ["hidden half of the time", "failing", "report success", { after: next(other("hidden", 50)) }],
  ["reworded", "failing", "another Unknown error", { after: next(other("unknown", 100)) }],
  [
    "reworded in many ways",
    "failing",
    "100 of 500",
    { after: next(...Array.from({ length: 100 }, (_, n) => other("unknown", 1, `g${n}`))) },
  ],
  ["reclassed", "failing", "now classed as Timeout", { after: next(other("reclassed", 100)) }],
  ["passed off as a common error", "failing", "About 25 would be usual", { after: next(common(120)) }],
  ["returning nothing", "failing", "return nothing", { after: next(other("empty", 100)) }],
  [
    "perhaps hidden",
    "waiting",
    "It may have changed its form",
    { after: [cell("1.4.3", 30, 0, { others: [other("hidden", 2)] })] },
  ],
  ["gone, beside a small new error", "verified", "", { after: next(other("unknown", 3)) }],
  ["gone, with more of a common error", "verified", "", { after: next(common(35)) }],
  [
    "gone, with a new error elsewhere",
    "verified",
    "",
    { after: [...next(), cell("1.4.3", 500, 0, { ...outside, others: [swallowed] })] },
  ],
  [
    "hidden by one of two releases",
    "failing",
    "on harness 1.4.3 report",
    { after: [...next(swallowed), cell("1.4.4", 90_000)] },
  ],
  [
    "hidden by a release from before the close",
    "waiting",
    "report success",
    { attempts: next(), after: next(swallowed) },
  ],
  [
    "gone on the release after that",
    "verified",
    "on harness 1.4.4,",
    { attempts: next(), after: [...next(swallowed), cell("1.4.4", 500)] },
  ],
  ["quiet on a release that hid it", "waiting", "", { attempts: next(), disproved: ["1.4.3"], after: next() }],
  ["followed by a new error, once verified", "verified", "", { after: next(swallowed) }, { isVerified: true }],
])("a bug on Windows that is %s: %s", (_, outcome, words, traffic, criteria) => {
  expect(assess({ ...onWindows, ...traffic }, criteria)).toMatchObject({
    outcome,
    summary: expect.stringContaining(words),
  });
});

test("a verified fix says so when the bug was too rare to be seen among other failures", () => {
  const traffic = {
    episode: [cell("1.4.2", 9000, 9, { others: [common(900)] })],
    after: [cell("1.4.3", 9000, 0, { others: [common(950)] })],
  };
  expect(assess(traffic).summary).toMatch(/^Verified: .* too common here to show whether it has become one of them\.$/);
});

test.each([
  [0, 0.395, 0.01],
  [0.01, 0.06, 0.02],
  [0.1, 0.3, 0.125],
  [0.001, 0.005, 0.002],
  [0.1, 0.1, 0.025],
])("a rate that went from %d to %d is fixed under %d", (usual, rate, limit) => {
  const counts = (share: number) => ({ calls: 100_000, failures: share * 100_000 });
  expect(rateGoal(counts(rate), counts(usual)).fixedUnder).toBeCloseTo(limit, 5);
});

test.each<[number, number, string, object?]>([
  [2000, 20, "verified"],
  [50, 0, "waiting"],
  [2000, 50, "waiting"],
  [2000, 100, "failing"],
  [20_000, 680, "failing"],
  [20_000, 680, "waiting", { isVerified: true }],
  [2000, 120, "failing", { isVerified: true }],
])(
  "an expected error that rose from 1 to 6 in 100, with %i calls and %i failures since, is %s",
  (calls, failures, expected, criteria) => {
    const traffic = {
      episode: [cell("1.4.2", 1000, 60)],
      usual: [cell("1.4.1", 9000, 90)],
      after: [cell("1.4.3", calls, failures)],
    };
    expect(assess(traffic, { mustVanish: false, ...criteria }).outcome).toBe(expected);
  },
);

test.each<[string, string, number[], number[]]>([
  ["a rise from 0% to 39.5% that is left at 19%", "failing", [0, 0], [395, 0, 190, 0]],
  ["a rise on Windows that is gone", "verified", [0, 0], [395, 0, 0, 0]],
  ["a rise on both sides that is gone on Windows only", "failing", [0, 0], [395, 150, 0, 150]],
  ["a rise elsewhere, though Windows always fails more", "failing", [400, 0], [400, 200, 400, 200]],
])("%s: %s", (_, expected, [usual, usualElsewhere], [there, elsewhere, thereAfter, elsewhereAfter]) => {
  const both = (version: string, inside: number, rest: number) => [
    cell(version, 1000, inside),
    cell(version, 1000, rest, outside),
  ];
  const traffic = {
    usual: both("1.1", usual, usualElsewhere),
    episode: both("1.2", there, elsewhere),
    after: both("1.3", thereAfter, elsewhereAfter),
  };
  expect(assess({ slice: WINDOWS, ...traffic }, { mustVanish: false }).outcome).toBe(expected);
});

test.each<[string, [string, string, number][], string | undefined]>([
  [
    "renamed",
    [
      ["1.3", "edit", 50],
      ["1.3", "grep", 50],
    ],
    "New there: edit.",
  ],
  [
    "removed, while old clients call it",
    [
      ["1.3", "grep", 50],
      ["1.2", "edit_file", 50],
    ],
    "no longer called on harness 1.3",
  ],
  ["not needed yet", [["1.3", "grep", 10]], undefined],
  [
    "still called",
    [
      ["1.3", "grep", 500],
      ["1.3", "edit_file", 1],
    ],
    undefined,
  ],
  ["absent from an old client", [["1.1", "grep", 500]], undefined],
])("a tool that is %s", (_, counts, words) => {
  const episode = ["edit_file", "grep"].map((tool) => ({ version: "1.2", tool, calls: 100 }));
  const after = counts.map(([version, tool, calls]) => ({ version, tool, calls }));
  const text = missingToolText("edit_file", { before: [cell("1.2", 100, 5)], episode, after });
  expect(text).toEqual(words && expect.stringContaining(words));
});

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
