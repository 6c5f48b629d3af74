import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { comparePaired } from "../../src/insights/evals/paired.ts";
import { anyNumberOfLooks, compareArms, oneLook } from "../../src/insights/experiments/compare-arms.ts";
import { dueLook } from "../../src/insights/experiments/looks.ts";
import { relativeChange } from "../../src/insights/experiments/relative-change.ts";
import { isSampleRatioMismatch } from "../../src/insights/experiments/sample-ratio.ts";
import { verdictOf } from "../../src/insights/experiments/verdict.ts";
import type { Arm } from "../../src/model/experiment.ts";
import { METRIC_NAMES, type MetricName } from "../../src/model/experiment.ts";
import { assignVariant } from "../../src/sdk/assign-variant.ts";
import { clusteredShare, momentsOf, NO_MOMENTS, shareOf, studentQuantile95 } from "../../src/shared/estimate.ts";
import { DAY_MS } from "../../src/shared/time.ts";
import { Random } from "../../src/simulate/random.ts";
import { times } from "./support.ts";

type Unit = Partial<Record<MetricName, [y: number, x: number]>>;

function armOf(variant: string, units: Unit[], earlier?: Arm): Arm {
  const metrics = METRIC_NAMES.map((name) => [
    name,
    momentsOf(
      units.map((unit) => unit[name] ?? [0, 0]),
      earlier?.metrics[name] ?? NO_MOMENTS,
    ),
  ]);
  return { variant, units: units.length + (earlier?.units ?? 0), metrics: Object.fromEntries(metrics) };
}

function session(random: Random, { errors = 1, cost = 1, kept = 0.8 } = {}): Unit {
  const calls = Math.ceil(15 * random.logNormal(0.7));
  return {
    tool_error_rate: [Math.min(calls, random.poisson(calls * 0.02 * errors * random.logNormal(0.9))), calls],
    cost: [cost * random.logNormal(0.5), 1],
    keep_rate: [20 * (kept + 0.2 * (random.uniform() - 0.5)), 20],
  };
}

describe("intervals", () => {
  test("peeking at A/A tests fifty times gives at most 5% false wins, where plain intervals give far more", () => {
    const runs = times(200, (seed) => {
      const random = new Random("peeking", seed);
      let [control, arm] = [armOf("control", []), armOf("b", [])];
      const seen = { sequential: false, plain: false };
      for (let look = 0; look < 50; look++) {
        control = armOf(
          "control",
          times(20, () => session(random)),
          control,
        );
        arm = armOf(
          "b",
          times(20, () => session(random)),
          arm,
        );
        seen.sequential ||= compareArms(control, arm, anyNumberOfLooks(1)).some(({ significant }) => significant);
        seen.plain ||= compareArms(control, arm, oneLook).some(({ significant }) => significant);
      }
      return seen;
    });
    expect(runs.filter(({ sequential }) => sequential).length).toBeLessThanOrEqual(10);
    expect(runs.filter(({ plain }) => plain).length).toBeGreaterThan(50);
  });

  test("a 95% interval holds the true change about 95 times in 100", () => {
    const covered = times(400, (seed) => {
      const random = new Random("coverage", seed);
      const side = (scale: number) => momentsOf(times(300, () => [scale * random.logNormal(0.7), 1] as const));
      const { low, high } = relativeChange(side(1), side(0.9), 1.96);
      return low <= -0.1 && -0.1 <= (high ?? 0);
    }).filter(Boolean).length;
    expect(covered).toBeGreaterThan(372);
    expect(covered).toBeLessThan(398);
  });

  test("an interval holds its estimate, and swapping the sides inverts it", () => {
    const units = fc.array(fc.tuple(fc.integer({ min: 1, max: 1e6 }), fc.integer({ min: 1, max: 50 })), {
      minLength: 2,
    });
    const holds = fc.property(units, units, (a, b) => {
      const there = relativeChange(momentsOf(a), momentsOf(b), 3);
      const back = relativeChange(momentsOf(b), momentsOf(a), 3);
      expect(there.low).toBeLessThanOrEqual(there.change as number);
      expect(there.high ?? Number.POSITIVE_INFINITY).toBeGreaterThanOrEqual(there.change as number);
      if (back.high !== null) expect(1 + there.low).toBeCloseTo(1 / (1 + back.high), 4);
    });
    fc.assert(holds, { seed: 8 });
  });

  test("failures where the control has none are significant, unless one session made them all", () => {
    const clean = armOf(
      "control",
      times(500, () => ({ unknown_error_rate: [0, 20] })),
    );
    const compared = (failures: (index: number) => number) =>
      compareArms(
        clean,
        armOf(
          "b",
          times(500, (n) => ({ unknown_error_rate: [failures(n), 20] })),
        ),
        anyNumberOfLooks(1),
      );
    expect(compared((n) => Number(n < 20))).toMatchObject([{ change: null, high: null, direction: "worse" }]);
    expect(compared((n) => (n === 0 ? 20 : 0))).toMatchObject([{ significant: false }]);
  });

  test("lines that live or die together count as few", () => {
    const together = clusteredShare(momentsOf(times(10, (n) => [n < 5 ? 100 : 0, 100] as const)));
    expect(together).toMatchObject({ value: 0.5, of: 1000 });
    expect(together.low).toBeCloseTo(shareOf(5, 10).low);
  });

  test.each([
    [3, 3.182],
    [10, 2.228],
    [100, 1.984],
  ])("Student's quantile at %d degrees is %d", (degrees, quantile) => {
    expect(studentQuantile95(degrees)).toBeCloseTo(quantile, 1);
  });
});

describe("verdicts", () => {
  function verdict(units: number, effect: Parameters<typeof session>[1]) {
    const random = new Random("verdict");
    const control = armOf(
      "control",
      times(units, () => session(random)),
    );
    const arm = armOf(
      "b",
      times(units, () => session(random, effect)),
    );
    const quantile = anyNumberOfLooks(1);
    return verdictOf({ control, arm, quantile, margin: 0.01, elapsedMs: DAY_MS }, compareArms(control, arm, quantile), {
      guardrails: [],
      evals: [],
    });
  }

  test.each([
    [{ cost: 0.93 }, "no_worse", /^No worse: [678]% cheaper, quality within 1%\.$/],
    [{}, "no_worse", /^No worse: quality within 1%\.$/],
    [{ kept: 0.796 }, "no_worse", /quality within 1%/],
    [{ errors: 0.6, cost: 1.2 }, "better", /^Better: \d+% fewer tool errors, though 20% more expensive\.$/],
    [{ kept: 0.7, cost: 0.5 }, "worse", /^Worse: 1[23]% less code kept, though 50% cheaper\.$/],
    [{ cost: 1.2 }, "worse", /no gain in quality/],
  ])("%j is %s", (effect, expected, words) => {
    expect(verdict(20_000, effect)).toMatchObject({ verdict: expected, summary: expect.stringMatching(words) });
  });

  test("with little traffic it is too early, and the traffic named is about enough", () => {
    const early = verdict(200, { cost: 0.93 });
    expect(early).toMatchObject({ verdict: "too_early", summary: expect.stringContaining("It needs about") });
    expect(early.daysNeeded).toBeGreaterThan(0);
    expect(verdict(200 + 2 * (early.unitsNeeded as number), { cost: 0.93 }).verdict).toBe("no_worse");
  });

  test("a handful of sessions decides nothing, however they differ", () => {
    expect(verdict(10, { errors: 30, cost: 5 }).verdict).toBe("too_early");
  });
});

test.each([
  [5050, 4950, 0.5, false],
  [5300, 4700, 0.5, true],
  [9000, 1000, 0.9, false],
  [8, 1, 0.5, false],
  [500, 0, 0.5, true],
])("%d units against %d, meant to be a share of %d, is a mismatch: %s", (a, b, share, expected) => {
  const variants = [
    { units: a, expectedShare: share },
    { units: b, expectedShare: 1 - share },
  ];
  expect(isSampleRatioMismatch(variants)).toBe(expected);
});

test("harm is looked for as traffic grows by a quarter, and at least daily", () => {
  const steps: [number, number][] = [
    [0, 1000],
    [1, 100],
    [2, 200],
    [3, 1],
    [2 + DAY_MS, 1],
  ];
  expect([1, 2, 3, 4, 2 * DAY_MS].map((now) => dueLook(steps, now)?.step)).toEqual([0, 0, 2, 2, 2 + DAY_MS]);
});

describe("paired evals", () => {
  const scores = (values: number[]) => new Map(values.map((score, task) => [`t${task}`, score]));

  test("a small loss on every task is clear, though the tasks differ far more", () => {
    const before = times(100, (n) => 0.1 + 0.009 * n);
    const result = comparePaired(scores(before), scores(before.map((score) => score - 0.05)));
    expect(result).toMatchObject({ verdict: "worse", tasks: 100, regressedTasks: 100 });
    expect(result.difference).toBeCloseTo(-0.05);
  });

  test("three tasks prove nothing, and tasks on one side are left out", () => {
    const result = comparePaired(scores([1, 1, 1, 1]), scores([0, 0, 0]));
    expect(result).toMatchObject({ verdict: "no_clear_change", tasks: 3, unpairedTasks: 1 });
  });

  test("five tasks are the fewest that can show a regression", () => {
    const allLost = (tasks: number) => comparePaired(scores(times(tasks, () => 1)), scores(times(tasks, () => 0)));
    expect(allLost(4).summary).toContain("It takes 5 tasks");
    expect([4, 5].map((tasks) => allLost(tasks).verdict)).toEqual(["no_clear_change", "worse"]);
  });

  test("two runs of the same flaky agent seldom differ", () => {
    const verdicts = times(1000, (seed) => {
      const random = new Random("evals", seed);
      const run = () => scores(times(40, (task) => Number(random.uniform() < task / 40)));
      return comparePaired(run(), run()).verdict;
    });
    expect(verdicts.filter((found) => found !== "no_clear_change").length).toBeLessThanOrEqual(50);
  });
});

describe("assignment", () => {
  const users = times(4000, (n) => `user-${n}`);

  test("it follows the weights, and one experiment says nothing of another", () => {
    const share = (isIn: (user: string) => boolean) => users.filter(isIn).length / users.length;
    expect(share((user) => assignVariant("a", user, { control: 9, on: 1 }) === "on")).toBeCloseTo(0.1, 1.5);
    expect(share((user) => assignVariant("a", user) === assignVariant("b", user))).toBeCloseTo(0.5, 1.3);
  });

  test("a wider rollout keeps everyone who had the change, whatever the order of the variants", () => {
    const early = users.filter((user) => assignVariant("a", user, { control: 9, on: 1 }) === "on");
    expect(new Set(early.map((user) => assignVariant("a", user, { on: 5, control: 5 })))).toEqual(new Set(["on"]));
  });

  test("it is the same in every release", () => {
    expect(
      users
        .slice(0, 16)
        .map((user) => assignVariant("prompt", user, ["a", "b"]))
        .join(""),
    ).toMatchInlineSnapshot(`"bbababababaaabba"`);
  });

  test("a missing id or an impossible split is refused", () => {
    expect(() => assignVariant("a", "")).toThrow(/id of a user/);
    expect(() => assignVariant("a", "u", { control: 0 })).toThrow(/no variant/);
    expect(() => assignVariant("a", "u", { control: -1 })).toThrow(/weight -1/);
  });
});

test("one huge session among many small ones leaves a share uncertain", () => {
  const small = Array.from({ length: 100 }, () => [9, 10] as const);
  const { value, high } = clusteredShare(momentsOf([...small, [0, 3000]]));
  expect(value).toBeCloseTo(0.225);
  expect(high).toBeGreaterThan(0.6);
});
