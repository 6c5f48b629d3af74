import fc from "fast-check";
import { expect, test } from "vitest";
import { judgeRelease, lookForHarm } from "../../src/detect/release/judge.ts";
import { MINUTE_MS } from "../../src/shared/time.ts";
import { atOnce, type Story, trafficOf } from "./traffic.ts";

const between = (min: number, max: number) =>
  fc.integer({ min: 0, max: 100 }).map((n) => min + ((max - min) * n) / 100);

/** Fleets that differ in all that a release is not to be blamed for. */
const fleets = fc.record({
  seed: fc.nat(),
  share: between(0.02, 0.5),
  spread: between(0, 1.2),
  rate: between(0.002, 0.15),
  eagerness: between(0.25, 1.9),
  outageAt: between(0, 240),
  stuckEvery: fc.integer({ min: 30, max: 600 }),
});
type Fleet = typeof fleets extends fc.Arbitrary<infer Value> ? Value : never;

function storyOf({ seed, share, spread, rate, eagerness, outageAt, stuckEvery }: Fleet, factor = 1): Story {
  return {
    ...{ seed, spread, sessions: 400 },
    share: ({ model, minute }) => share * (model === "b" ? eagerness : 1) * (minute < 60 ? 0.3 : 1),
    change({ session, model, minute, isCanary, tool }) {
      if (session % stuckEvery === 0) return { calls: 60, fails: { Timeout: 1 } };
      const isOutage = minute > outageAt && minute < outageAt + 30;
      const Timeout = rate * (model === "b" ? 2 : 1) * (isCanary ? factor : 1) + (isOutage ? 0.3 : 0);
      const calls = 1 + (session % 7) * (isCanary && tool === "grep" ? 2 : 1);
      return { calls, fails: { Timeout }, slowdown: (isOutage ? 3 : 1) * (model === "b" ? 2 : 1) };
    },
  };
}

const LOOKS = 12;
const timesOf = (minutes: number) =>
  Array.from({ length: LOOKS }, (_, n) => ((n + 1) / LOOKS) * minutes * MINUTE_MS + 1);

function isEverBlamed(story: Story) {
  const { traffic, policy, minutes } = trafficOf(story);
  return timesOf(minutes).some((now) => atOnce(lookForHarm(traffic, { policy, now })).harms.length > 0);
}

test("looked at 12 times each, at most 1 harmless release in 100 is ever blamed", { timeout: 120_000 }, () => {
  const blamed = fc.sample(fleets, { seed: 1, numRuns: 100 }).filter((fleet) => isEverBlamed(storyOf(fleet)));
  expect(blamed.length).toBeLessThanOrEqual(1);
});

test("at the very edge of the tolerance, at most 1 in 20 is", { timeout: 120_000 }, () => {
  const blamed = fc.sample(fleets, { seed: 2, numRuns: 40 }).filter((fleet) => isEverBlamed(storyOf(fleet, 1.2)));
  expect(blamed.length).toBeLessThanOrEqual(2);
});

test("the same looks do find harm in those fleets", () => {
  const busy = fleets.filter(({ share, rate }) => share > 0.15 && rate > 0.03);
  const caught = fc.sample(busy, { seed: 3, numRuns: 20 }).filter((fleet) => isEverBlamed(storyOf(fleet, 6)));
  expect(caught.length).toBeGreaterThanOrEqual(15);
});

test.each([
  ["fails", { fails: { Timeout: 0.041 } }],
  ["has a bug", { fails: { Timeout: 0.02, Unknown: 0.0105 } }],
  ["is slow", { slowdown: 1.28 }],
])("a release that %s just past the margin is promoted at most 1 time in 20", { timeout: 120_000 }, (_, harm) => {
  const promoted = fc.sample(fc.nat(), { seed: 4, numRuns: 20 }).filter((seed) => {
    const story = { seed, sessions: 1000, share: 0.5, tools: ["grep"] };
    const { traffic, policy, minutes } = trafficOf({ ...story, change: ({ isCanary }) => isCanary && harm });
    const looks = timesOf(minutes).filter((_, index) => index % 3 === 2);
    return looks.some((now) => atOnce(judgeRelease(traffic, { policy, now })).verdict === "promote");
  });
  expect(promoted.length).toBeLessThanOrEqual(1);
});

test("a verdict depends on the calls before it, and not on the looks that were taken", () => {
  fc.assert(
    fc.property(fleets, between(5, 120), between(5, 120), (fleet, first, second) => {
      const [looked, fresh] = [trafficOf(storyOf(fleet)), trafficOf(storyOf(fleet))];
      const at = ({ traffic, policy }: typeof fresh, minute: number) =>
        atOnce(judgeRelease(traffic, { policy, now: minute * MINUTE_MS }));
      at(looked, first);
      expect(at(looked, second)).toEqual(at(fresh, second));
    }),
    { seed: 5, numRuns: 5 },
  );
});
