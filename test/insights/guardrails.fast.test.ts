import { expect, test } from "vitest";
import { comparePaired } from "../../src/insights/evals/paired.ts";
import { analyseExperiment } from "../../src/insights/experiments/analyse.ts";
import { controlOf, missingControl } from "../../src/insights/experiments/control.ts";
import { describeCoverage, describeUnmeasured } from "../../src/insights/experiments/coverage.ts";
import { Random } from "../../src/simulate/random.ts";
import { observed, times } from "./arms.ts";

const grep = (failures: number, more = {}) => ({ tool: "grep", calls: 10, failures, ...more });
/** One call in ten fails. */
const usual = (n: number) => ({ uses: [grep(n % 3)], cost: 1 + (n % 5) / 10 });
const fixed = (n: number) => ({ ...usual(n), uses: [grep(Number(n % 3 === 0))] });
const idle = (n: number) => ({ uses: [], cost: usual(n).cost });
const idleAndCheap = (n: number) => ({ uses: [], cost: usual(n).cost / 2 });
const buggy = (n: number) => ({ ...usual(n), uses: [grep(n % 3, { bugs: n % 3 })] });
const withPatch = (failures: number) => (n: number) => ({
  ...usual(n),
  uses: [grep(n % 3), ...(n % 25 === 0 ? [{ tool: "patch", calls: 1, failures }] : [])],
});

function suite(controlPasses: number, passes: number, tasks = 60) {
  const scores = (count: number, of: number) => new Map(times(of, (n) => [`t${n}`, Number(n < count)]));
  return [
    {
      suite: "tasks",
      control: "control",
      variant: "on",
      ...comparePaired(scores(controlPasses, 60), scores(passes, tasks)),
    },
  ];
}

function analyse(arms, { evals = [], ...settings } = {}) {
  const stored = { name: "prompt", service: "s", environment: "e", arms, mixedUnits: 0, firstAt: 0, lastAt: 1e8 };
  return analyseExperiment(stored, { margin: 0.03, ...settings }, evals);
}

function judge({ control = usual, on = usual, units = 1000, ...options }) {
  return analyse([observed("control", times(1000, control)), observed("on", times(units, on))], options).verdicts[0];
}

const withEdit = (tool: string, failures: number) => (n: number) => ({
  uses: [grep(n % 3), { tool, calls: 2, failures }],
});

test.each([
  ["it avoids its hardest tool", { control: withEdit("edit", 1) }, "untrusted", ["tool_use"], /calls edit far less/],
  [
    "it replaced that tool",
    { control: withEdit("edit", 1), on: withEdit("patch", 0) },
    "better",
    [],
    /fewer tool errors/,
  ],
  ["nothing changed", {}, "no_worse", [], /^No worse/],
  ["errors really fell", { on: fixed }, "better", [], /^Better: 67% fewer tool errors\.$/],
  [
    "a bug was really fixed",
    { control: buggy, on: (n) => ({ ...usual(n), uses: [grep(0)] }) },
    "better",
    [],
    /100% fewer unknown errors/,
  ],
  ["hard sessions never reported", { on: fixed, units: 600 }, "untrusted", ["sample_ratio"], /600 of 1,600.*800 were/],
  [
    "a few are missing, enough to explain the gain",
    { on: fixed, units: 870 },
    "untrusted",
    ["sample_ratio"],
    /could explain/,
  ],
  ["as few are missing, with no gain to explain", { units: 870 }, "no_worse", [], /^No worse/],
  ["the split is uneven by plan", { on: fixed, units: 500, weights: { control: 2, on: 1 } }, "better", [], /^Better/],
  [
    "its users lost sessions",
    { control: (n) => ({ ...usual(n), repeats: 3 }), on: fixed },
    "untrusted",
    ["reporting"],
    /per user are 1.0, against 3.0/,
  ],
  [
    "its dear sessions have no price",
    { on: (n) => ({ ...usual(n), cost: n % 5 < 2 ? usual(n).cost : undefined }) },
    "untrusted",
    ["reporting"],
    /Cost per session covers fewer.*40.0%/,
  ],
  [
    "only its good sessions have a Keep Rate",
    { control: (n) => ({ ...usual(n), kept: n % 2 }), on: (n) => ({ ...usual(n), kept: n % 2 || undefined }) },
    "untrusted",
    ["reporting"],
    /Keep Rate covers fewer/,
  ],
  ["it stopped calling tools", { on: idleAndCheap }, "untrusted", ["tool_use"], /call a tool fell to 0%/],
  [
    "it gives up early",
    { on: () => ({ uses: [grep(0, { calls: 3 })], cost: 0.5 }) },
    "untrusted",
    ["tool_use"],
    /fell to 3.0, against 9.0/,
  ],
  [
    "it needs no tools, as its evals show",
    { on: idleAndCheap, evals: suite(30, 50) },
    "better",
    [],
    /higher score on tasks, 50% cheaper/,
  ],
  [
    "it is cheaper, with quality unmeasured",
    { control: idle, on: idleAndCheap },
    "too_early",
    [],
    /50% cheaper, but quality is not measured\. Send/,
  ],
  [
    "it ran only some of its evals",
    { control: idle, on: idleAndCheap, evals: suite(5, 20, 20) },
    "too_early",
    [],
    /leave a loss of quality open/,
  ],
  ["its evals fell", { on: fixed, evals: suite(54, 20) }, "worse", ["evals"], /from 90.0% to 33.3%, though 67% fewer/],
  [
    "it reworded an error",
    { control: buggy },
    "no_worse",
    ["reworded_errors"],
    /^No worse: quality within 3%.*reworded/,
  ],
  [
    "it hides errors",
    { on: (n) => ({ ...usual(n), uses: [grep(n % 3, { hidden: n % 3 })] }) },
    "worse",
    ["hidden_failures"],
    /report success/,
  ],
  [
    "it returns nothing in place of errors",
    { control: (n) => ({ uses: [grep(n % 3, { empty: 0 })] }), on: (n) => ({ uses: [grep(0, { empty: n % 3 })] }) },
    "untrusted",
    ["empty_results"],
    /swallowed/,
  ],
  [
    "it broke one rare tool",
    { control: withPatch(0), on: withPatch(1) },
    "worse",
    ["tools_and_models"],
    /patch fails 40 of 40 calls, against 0 of 40/,
  ],
  [
    "it traded one bug for another",
    { control: buggy, on: (n) => ({ uses: [grep(n % 3, { bugs: n % 3, group: "boom" })] }) },
    "worse",
    ["new_errors"],
    /new Unknown error.*boom/,
  ],
  [
    "it costs more than its limit",
    { on: (n) => ({ ...fixed(n), cost: 2 }), guardrails: { cost: 0.1 } },
    "worse",
    ["limit"],
    /past its limit of 10.0% higher/,
  ],
  ["it keeps its limit", { on: fixed, guardrails: { cost: 0.1 } }, "better", [], /^Better/],
  [
    "its limit is not measured",
    { on: fixed, guardrails: { latency: 0.1 } },
    "too_early",
    [],
    /not measured on both sides/,
  ],
])("when %s", (_, trial, expected, failed, words) => {
  const { verdict, trusted, guardrails, summary } = judge(trial);
  expect(summary).toMatch(words);
  expect([verdict, trusted]).toEqual(expected === "untrusted" ? ["too_early", false] : [expected, true]);
  expect(guardrails.filter(({ status }) => status === "failed").map(({ kind }) => kind)).toEqual(failed);
});

test("a check with nothing to go on has not passed", () => {
  const statuses = (units: number, session) =>
    analyse(["control", "on"].map((name) => observed(name, times(units, session))))
      .verdicts[0].guardrails.filter(({ status }) => status !== "unchecked")
      .map(({ kind }) => kind);
  expect(statuses(5, usual)).toEqual([]);
  expect(statuses(100, idle)).toEqual(["sample_ratio", "reporting"]);
});

test("one variant's lost sessions cast no doubt on another", () => {
  const arms = [observed("off", times(900, usual)), observed("b", times(900, fixed)), observed("c", times(300, fixed))];
  expect(analyse(arms).verdicts).toMatchObject([{ verdict: "better", trusted: true }, { trusted: false }]);
});

test("among thirty tools, the one that was helped is named, and chance names none", () => {
  const named = (seed: number, gain: number) => {
    const random = new Random("slices", seed);
    const session = (rate: number) => (n: number) => ({
      uses: times(3, (k) => {
        const tool = (3 * n + k) % 30;
        const failures = random.poisson(5 * (tool === 7 ? rate : 0.3) * random.logNormal(0.3));
        return { tool: `t${tool}`, calls: 5, failures: Math.min(5, failures) };
      }),
    });
    const [{ slices }] = analyse([
      observed("off", times(600, session(0.3))),
      observed("on", times(600, session(0.3 - gain))),
    ]).verdicts;
    return slices.filter(({ direction }) => direction).map(({ value, direction }) => `${value} ${direction}`);
  };
  expect(named(0, 0.28)).toEqual(["t7 better"]);
  expect(times(20, (seed) => named(seed, 0)).flat()).toEqual([]);
});

test("a cost says how many sessions were priced, and what is absent says what to send", () => {
  const arms = [
    observed(
      "control",
      times(10, (n) => ({ uses: [], cost: n === 0 ? 1 : undefined })),
    ),
    observed("on", times(10, usual)),
  ];
  const experiment = analyse(arms);
  expect(experiment.comparisons).toContainEqual(expect.objectContaining({ metric: "cost", controlValue: 1 }));
  expect(describeCoverage(experiment, "on", "cost")).toBe(
    "1 of 10 sessions priced in the control, 10 of 10 in the variant",
  );
  expect(describeUnmeasured(experiment, "on")[0]).toBe(
    "Tool error rate is not measured in any of control's 10 sessions. It takes tool calls.",
  );
});

test.each([
  [["on", "off"], undefined, "off"],
  [["True", "False"], undefined, "False"],
  [["baseline", "short"], undefined, "baseline"],
  [["off", "control"], undefined, "control"],
  [["on", "off"], "on", "on"],
  [["baseline", "off"], undefined, "control"],
])("the control of %j, set to %s, is %s", (variants, configured, control) => {
  expect(controlOf(variants, configured)).toBe(control);
});

test.each([
  [["red", "blue"], undefined, /only "red", "blue"\. Send "control".*experiments\.x\.control/],
  [["baseline", "off"], undefined, /any of "baseline", "off" could be/],
  [["on", "off"], "old", /Send "old"/],
])("with %j and the control set to %s, it says what is missing", (variants, configured, words) => {
  expect(missingControl("x", variants, configured)).toMatch(words);
});
