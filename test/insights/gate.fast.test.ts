import fc from "fast-check";
import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import Markdown from "react-markdown";
import remarkGfm from "remark-gfm";
import { expect, test } from "vitest";
import { gateMarkdown } from "../../src/cli/insights/gate-markdown.ts";
import { compareRuns, gateOf, stoppedCalling, uncheckedBy } from "../../src/insights/evals/gate.ts";
import { compareArms, oneLook } from "../../src/insights/experiments/compare-arms.ts";
import { chanceOfExcess } from "../../src/insights/experiments/exact-test.ts";
import { Random } from "../../src/simulate/random.ts";
import { observed, times } from "./arms.ts";

/** A hundred sessions in which 8% of the calls fail, the first of which also have `extra`. */
const run = (variant: string, sessions = 0, extra = {}) =>
  observed(
    variant,
    times(100, (n) => ({
      uses: [
        { tool: "grep", calls: 50, failures: n % 9, bugs: Number(n % 9 > 5) },
        ...(n < sessions ? [{ tool: "patch", calls: 1, failures: 0, ...extra }] : []),
      ],
    })),
  );
const gate = (sessions: number, before: object, after: object, variant = "new") =>
  gateOf([], [compareRuns(run("control", sessions, before), run(variant, sessions, after))]);

test.each([
  ["nothing changed", 20, {}, {}, []],
  ["a rare tool broke", 20, {}, { failures: 1 }, ["in new, patch fails 20 of 20 calls, against 0 of 20"]],
  [
    "it broke in six sessions",
    6,
    { calls: 4 },
    { calls: 4, failures: 4 },
    ["in new, patch fails 24 of 24 calls, against 0 of 24"],
  ],
  ["one session had a bad time", 1, { calls: 20 }, { calls: 20, failures: 20 }, []],
  ["a tool was fixed", 20, { failures: 1 }, {}, []],
  [
    "a timeout became a crash",
    10,
    { failures: 1 },
    { failures: 1, bugs: 1 },
    ["new has a new Unknown error in 10 users or sessions: patch crashed"],
  ],
  ["a crash was met twice", 2, {}, { failures: 1, bugs: 1 }, []],
])("the gate, when %s", (_, sessions, before, after, regressions) => {
  expect(gate(sessions, before, after).regressions).toEqual(regressions);
});

test("a pass names what it could not check", () => {
  expect(uncheckedBy(gate(2, {}, { failures: 1, bugs: 1 }))).toEqual([
    "Evals, as no suite has 5 tasks that both sides ran.",
    "1 tool that too few sessions on a side called.",
    "1 new Unknown error too rare to tell from chance.",
  ]);
});

test("a run that calls no tool does not pass", () => {
  const arms = [run("control"), observed("idle", [{ uses: [] }]), run("busy")];
  expect(["idle", "absent", "busy"].map((variant) => stoppedCalling(arms, "control", variant).length)).toEqual([
    1, 1, 0,
  ]);
});

const RUNS = Number(process.env.RUNS ?? 400);

test("an unchanged harness fails no more often than by 95% intervals on the pooled rates alone", {
  timeout: 300_000,
}, () => {
  const harnesses = [
    { sessions: 10, tools: 5, spread: 0.5, bugShare: 0 },
    { sessions: 40, tools: 1, spread: 0, bugShare: 0 },
    { sessions: 40, tools: 12, spread: 0, bugShare: 0.3 },
    { sessions: 40, tools: 30, spread: 1.2, bugShare: 0.3 },
    { sessions: 100, tools: 12, spread: 0.6, bugShare: 0.1 },
  ];
  const failed = { pooled: 0, gate: 0 };
  for (const { sessions, tools, spread, bugShare } of harnesses) {
    const random = new Random("unchanged", sessions, tools);
    const session = () => {
      const luck = random.logNormal(spread);
      const used = new Set(times(4, () => Math.floor(tools * random.uniform() ** 2)));
      const uses = [...used].map((tool) => {
        const calls = 1 + random.poisson(4);
        const failures = Math.min(calls, random.poisson(calls * 0.04 * (1 + (tool % 4)) * luck));
        return { tool: `t${tool}`, calls, failures, bugs: random.uniform() < bugShare ? failures : 0 };
      });
      return { uses };
    };
    const arms = times(RUNS + 1, () => observed("run", times(sessions, session)));
    const pairs = times(RUNS, (n) => [arms[n], arms[n + 1]]);
    const byGate = pairs.filter((pair) => gateOf([], [compareRuns(...pair)]).regressed).length;
    const byPooled = pairs.filter((pair) =>
      compareArms(...pair, oneLook).some(
        ({ metric, direction }) => metric.endsWith("error_rate") && direction === "worse",
      ),
    ).length;
    if (process.env.RUNS) console.log({ sessions, tools, runs: RUNS, byPooled, byGate });
    expect(byGate / RUNS).toBeLessThan(0.04);
    failed.gate += byGate;
    failed.pooled += byPooled;
  }
  expect(failed.gate).toBeLessThanOrEqual(failed.pooled);
});

test("the exact test gives the chance that counting gives", () => {
  // Of the 70 ways to place 4 failures among 8 trials, 16 put three on one side and 1 puts all four.
  expect(chanceOfExcess({ failed: 3, total: 4 }, { failed: 1, total: 4 })).toBeCloseTo((16 / 2 + 1) / 70, 6);
  expect(chanceOfExcess({ failed: 1, total: 4 }, { failed: 3, total: 4 })).toBe(1);
});

test("no name can add to the summary's markup", () => {
  const outsideCode = (name: string) => {
    const broken = gate(20, { tool: name }, { tool: name, failures: 1, bugs: 1 }, name);
    const html = renderToStaticMarkup(createElement(Markdown, { remarkPlugins: [remarkGfm] }, gateMarkdown(broken)));
    return html.replace(/<code>.*?<\/code>/gs, "<code/>");
  };
  const usual = outsideCode("patch");
  expect(usual).toContain("<td>harmed</td>");
  const pieces = fc.constantFrom(
    "`",
    "``",
    "|",
    "\\",
    "\n\n",
    "# ",
    "<img src=x>",
    "[a](http://b.c)",
    "@team",
    "**",
    "x",
  );
  const names = fc.array(pieces, { minLength: 1, maxLength: 6 }).map((parts) => parts.join(""));
  fc.assert(
    fc.property(names, (name) => outsideCode(name) === usual),
    { seed: 1, numRuns: 30 },
  );
});
