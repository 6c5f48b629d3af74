import fc from "fast-check";
import { expect, test } from "vitest";
import type { Symptom } from "../../src/model/repair-exposure.ts";
import { cell, other, type TestCell } from "./cells.ts";
import { assess, WINDOWS } from "./fix-outcome.ts";

const RUNS = 300;
const USUAL_RATE = 0.02;

const worlds = fc.noBias(
  fc.record({
    seed: fc.integer({ min: 1, max: 2 ** 31 - 2 }),
    /** The share of sessions in the slice that meet the fault, and how many calls each then loses. */
    rate: fc.constantFrom(0.05, 0.2, 0.5, 1),
    burst: fc.constantFrom(1, 1, 3),
    sessions: fc.constantFrom(60, 200, 600),
    commonErrorRate: fc.constantFrom(0, 0.01, 0.04),
  }),
);
type World = typeof worlds extends fc.Arbitrary<infer Value> ? Value : never;

/** What the fault's calls do in the next release. */
type Release = "fixed" | "unchanged" | "elsewhere" | "common error" | Symptom;

/** Closes a repair in a random world, and looks again and again as traffic grows, until the outcome is decided. */
function outcomeIn(world: World, release: Release, { isRate = false, rateLeft = 1 } = {}): string {
  const { burst, sessions, commonErrorRate } = world;
  let state = world.seed;
  function draw(trials: number, chance: number): number {
    let hits = 0;
    for (let trial = 0; trial < trials; trial++) {
      state = (state * 48_271) % (2 ** 31 - 1);
      if (state / 2 ** 31 < chance) hits++;
    }
    return hits;
  }
  function traffic(version: string, count: number, rate: number, becomes: Release): TestCell {
    const met = draw(count, rate);
    const hit = (becomes === "unchanged" ? met : 0) + (isRate ? draw(count - met, USUAL_RATE) : 0);
    const isMoved = !["fixed", "unchanged", "elsewhere"].includes(becomes);
    const common =
      draw(Math.max(0, count - hit - (isMoved ? met : 0)), commonErrorRate) + (becomes === "common error" ? met : 0);
    const others = [
      other("expected", common * burst, "common", common),
      ...(isMoved && becomes !== "common error" ? [other(becomes as Symptom, met * burst, "new", met)] : []),
    ].filter(({ calls }) => calls > 0);
    const inSlice = becomes !== "elsewhere";
    return cell(version, count * burst, hit * burst, { sessions: hit, allSessions: count, others, inSlice });
  }
  const usual = [traffic("1.0", 2000, 0, "fixed")];
  const episode = [traffic("1.1", sessions, world.rate, "unchanged")];
  const after: TestCell[] = [];
  for (let count = 3; count < 6000; count = Math.ceil(count * 1.5)) {
    after.push(traffic("1.2", count, world.rate * rateLeft, release));
    const { outcome } = assess({ slice: WINDOWS, usual, episode, after }, { mustVanish: !isRate });
    if (outcome !== "waiting") return outcome;
  }
  return "waiting";
}

function shareOf(outcome: string, release: Release, options = {}, isKept = (_: World) => true): number {
  const drawn = fc.sample(worlds.filter(isKept), { seed: 11, numRuns: RUNS });
  return drawn.filter((world) => outcomeIn(world, release, options) === outcome).length / RUNS;
}

test.each<Release>(["unchanged", "elsewhere", "hidden", "unknown", "reclassed", "expected", "empty", "common error"])(
  "a bug that is not fixed (%s) is verified at most about once in a hundred times",
  (release) => {
    expect(shareOf("verified", release)).toBeLessThanOrEqual(0.02);
  },
);

test.each<[string, Release, number]>([
  ["is as high as before", "unchanged", 1],
  ["has only halved", "unchanged", 0.5],
  ["has turned into hidden failures", "hidden", 1],
])("a rate that %s is verified at most about once in a hundred times", (_, release, rateLeft) => {
  expect(shareOf("verified", release, { isRate: true, rateLeft })).toBeLessThanOrEqual(0.02);
});

test("a real fix is nearly always verified, and next to never reopened", () => {
  const isSeenEnough = ({ rate, sessions }: World) => rate * sessions >= 10;
  expect(shareOf("verified", "fixed", {}, isSeenEnough)).toBeGreaterThanOrEqual(0.97);
  expect(shareOf("failing", "fixed")).toBeLessThanOrEqual(0.01);
  expect(shareOf("verified", "fixed", { isRate: true }, isSeenEnough)).toBeGreaterThanOrEqual(0.85);
  expect(shareOf("failing", "fixed", { isRate: true })).toBeLessThanOrEqual(0.01);
});
