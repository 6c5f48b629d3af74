import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { scratchFolder } from "../support/runtime.ts";
import { failed, inSession, ok, request, times } from "./support.ts";

function file(events: object[]) {
  const path = join(scratchFolder(), "events.jsonl");
  writeFileSync(path, events.map((event) => JSON.stringify(event)).join("\n"));
  return path;
}

/** Every run uses the same ids, as a harness's CI does. */
const run = ({ passing = 30, failing = 2, common = {} }) =>
  times(40, (n) =>
    inSession(
      `task-${n}`,
      [n < failing ? failed("grep") : ok("grep"), { type: "eval_result", task: `t${n}`, passed: n < passing }],
      common,
    ),
  ).flat();
const gate = (...args: string[]) => runCli(["compare", "--fail-on-regression", ...args]);

test("the gate passes noise, and fails on lower scores or on more tool errors", async () => {
  const baseline = file(run({}));
  expect(await gate(baseline, file(run({ passing: 29, failing: 3 })))).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("No regression was shown."),
  });
  const worse = await gate(baseline, file(run({ passing: 18, failing: 20, common: { service: "branch" } })), "--json");
  expect(worse.code).toBe(1);
  expect(JSON.parse(worse.stdout).regressions).toEqual([
    "candidate scores lower on default",
    "candidate has 900% more tool errors",
    "in candidate, grep fails 20 of 40 calls, against 2 of 40",
  ]);
});

test("variants in one file are compared, and only the flag makes a regression fail", async () => {
  const side = (variant: string, passing: number) =>
    run({ passing, common: { experiments: { prompt: variant } } }).map((event) => ({
      ...event,
      sessionId: variant + event.sessionId,
    }));
  const { code, stdout } = await runCli([
    "compare",
    "--experiment",
    "prompt",
    file([...side("control", 30), ...side("on", 10)]),
  ]);
  expect(code).toBe(0);
  expect(stdout).toContain("Worse: 25.0% against 75.0% on 40 tasks");
});

test("a gate with nothing to go on, or with results that were refused, does not pass", async () => {
  const result = (task: string, score = 1) => ({ type: "eval_result", task, score });
  const baseline = file([result("a")]);
  expect(await gate(baseline, file([result("a", 0)]))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("nothing to compare"),
  });
  expect(await gate(baseline, file([result("a"), result("b", 70)]))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("1 invalid entry"),
  });
});

test("a candidate that died halfway, or skipped a suite, does not pass on the tasks that it finished", async () => {
  const results = (suite: string, count: number) =>
    times(count, (n) => ({ type: "eval_result", suite, task: `t${n}`, passed: true }));
  const baseline = file([...results("halved", 20), ...results("skipped", 5), ...results("trimmed", 20)]);
  const { code, stdout } = await gate(baseline, file([...results("halved", 10), ...results("trimmed", 18)]), "--json");
  expect(code).toBe(1);
  expect(JSON.parse(stdout).regressions).toEqual([
    "candidate has no result for 10 of 20 tasks in halved",
    "candidate has no result for 5 of 5 tasks in skipped",
  ]);
});

test("replay and spend tell of the same files, and users' names cannot drive the terminal", async () => {
  const common = { model: "gpt-4o", experiments: { "x\u001b[2J": "control" } };
  const path = file(inSession("s", [request(1e6), ok("grep")], common));
  const { stdout } = await runCli(["replay", path]);
  expect(stdout).toContain("Spend: $2.50 for 1M tokens");
  expect(stdout).toContain("Experiment x [2J");
  expect(JSON.parse((await runCli(["spend", path, "--json"])).stdout)).toMatchObject({ costUsd: 2.5, calls: 1 });
  expect(JSON.parse((await runCli(["spend", path, "--label", "os=plan9", "--json"])).stdout).calls).toBe(0);
});
