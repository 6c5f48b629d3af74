import { expect, test } from "vitest";
import { baselineOf, judgeRelease } from "../../src/detect/release/judge.ts";
import { type Period, planComparison, rolloutsOf } from "../../src/detect/release/rollouts.ts";
import { groupBy, sumOf } from "../../src/shared/group-by.ts";
import { floorTo, HOUR_MS } from "../../src/shared/time.ts";
import { compareNumbers } from "../../src/shared/versions.ts";
import { against, atOnce, seriesOf } from "./traffic.ts";

const NOW = Number.POSITIVE_INFINITY;

/** Judges every version of four hours of traffic, the oldest first. */
function judgeAll(versionOf: (minute: number, session: number) => string, broken: string[]) {
  const versions = new Map<number, string>();
  const { old, policy } = seriesOf({
    ...{ sessions: 3000, minutes: 240, share: 0 },
    change({ minute, session, tool }) {
      versions.set(session, versionOf(minute, session));
      return tool === "grep" && broken.includes(versionOf(minute, session)) && { fails: { Timeout: 0.3 } };
    },
  });
  const keyOf = ({ session, time }) => ({ version: versions.get(session) ?? "", start: floorTo(time, HOUR_MS) });
  const series = old.flatMap((one) =>
    groupBy(one.samples, keyOf).map((samples) => ({ ...one, ...keyOf(samples[0]), samples })),
  );
  const hours = groupBy(series, ({ version, start }) => [version, start]).map((own) => {
    const [{ version, start }] = own;
    const times = own.flatMap(({ samples }) => samples.map(({ time }) => time));
    const calls = sumOf(own, ({ samples }) => 4 * samples.length);
    return {
      version,
      start,
      calls,
      toolCalls: calls,
      firstAt: Math.min(...times),
      lastAt: Math.max(...times),
      revision: "",
    };
  });
  const rollouts = rolloutsOf(hours.sort((a, b) => a.start - b.start));
  const read = (period: Period) =>
    series.filter(({ version, start }) => period.versions.includes(version) && period.hours.includes(start));
  const harmful = new Set<string>();
  return rollouts.map((rollout) => {
    const { concurrent, previous } = planComparison(rollout, rollouts, harmful, NOW);
    const own = read({ hours: concurrent.hours, versions: [rollout.version] });
    const baseline = (period: Period) => atOnce(baselineOf(period.versions, own, read(period)));
    const traffic = against(baseline(concurrent), previous && baseline(previous));
    const { verdict, comparedWith, baselineVersions } = atOnce(judgeRelease(traffic, { policy, now: NOW }));
    if (verdict === "roll_back") harmful.add(rollout.version);
    return `${rollout.version} ${verdict === "roll_back" ? "harmful" : "not blamed"}, ${comparedWith} ${baselineVersions.sort()}`.trim();
  });
}

const twoCanaries = (minute: number, session: number) => (minute >= 60 && ["1.1", "1.2"][session % 8]) || "1.0";

test.each([
  [["1.1"], ["1.1 harmful, concurrent 1.0", "1.2 not blamed, concurrent 1.0"]],
  [["1.2"], ["1.1 not blamed, concurrent 1.0", "1.2 harmful, concurrent 1.0,1.1"]],
  [
    ["1.1", "1.2"],
    ["1.1 harmful, concurrent 1.0", "1.2 harmful, concurrent 1.0"],
  ],
])("of two canaries at once, only the broken are blamed: %j", (broken, verdicts) => {
  expect(judgeAll(twoCanaries, broken).slice(1)).toEqual(verdicts);
});

test.each([
  ["1.0", "1.1"],
  ["fed", "abc"],
])("a release that had all the traffic is still harmful after the rollback to %s", (old, next) => {
  expect(judgeAll((minute) => (minute > 70 && minute < 145 ? next : old), [next])).toEqual([
    `${old} not blamed, nothing`,
    `${next} harmful, previous ${old}`,
  ]);
});

test("a version that is rolled back to is not blamed for what the withdrawn one had fixed", () => {
  const verdicts = judgeAll((minute) => (minute > 70 && minute < 145 ? "1.1" : "1.0"), ["1.0"]);
  expect(verdicts).toEqual(["1.0 not blamed, nothing", "1.1 not blamed, previous 1.0"]);
});

test("a withdrawn canary is still compared with what ran beside it", () => {
  const verdicts = judgeAll(
    (minute, session) => (minute > 70 && minute < 145 && session % 8 === 0 ? "1.1" : "1.0"),
    ["1.1"],
  );
  expect(verdicts[1]).toBe("1.1 harmful, concurrent 1.0");
});

test.each([
  ["1.9.0", "v1.10", -1],
  ["2.0.0-rc.1", "2.0.0", -1],
  ["cli/1.3", "cli/1.2.9", 1],
  ["1.4.2-hotfix", "1.4.2", 0],
  ["cli/1.3", "editor/0.2", 0],
  ["fed", "1.0", 0],
])("%s against %s is %i", (a, b, order) => {
  expect(Math.sign(compareNumbers(a, b))).toBe(order);
});
