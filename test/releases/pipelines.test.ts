import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { awaitVerdict } from "../../src/cli/commands/gate.ts";
import { UnavailableError, UserError } from "../../src/shared/errors.ts";
import { findProgram } from "../support/programs.ts";
import { scratchFolder } from "../support/runtime.ts";

const WORKFLOW = join(import.meta.dirname, "../../deploy/gate/github-actions.yaml");
const CLI = join(import.meta.dirname, "../../dist/cli/main.js");

test.skipIf(!findProgram("actionlint"))("actionlint passes the workflow", () => {
  expect(spawnSync("actionlint", [WORKFLOW], { encoding: "utf8" })).toMatchObject({ status: 0, stdout: "" });
});

test.each([
  ["echo ok; exit 0", 0, "verdict=promote\n"],
  ["echo bad; exit 1", 0, "verdict=roll_back\n"],
  ["echo wait; exit 2", 0, "verdict=too_early\n"],
  ["exit 3", 3, ""],
  ["exit 1", 3, ""],
])("the workflow's script, when the command does `%s`", (command, status, output) => {
  const folder = scratchFolder();
  writeFileSync(join(folder, "toolnines"), `#!/bin/sh\n${command}\n`, { mode: 0o755 });
  writeFileSync(join(folder, "output"), "");
  const { run } = parse(readFileSync(WORKFLOW, "utf8")).jobs.gate.steps.at(-1);
  const env = { PATH: `${folder}:${process.env.PATH}`, GITHUB_OUTPUT: "output", GITHUB_STEP_SUMMARY: "summary" };
  expect(spawnSync("bash", ["-e", "-c", run], { cwd: folder, env }).status).toBe(status);
  expect(readFileSync(join(folder, "output"), "utf8")).toBe(output);
});

test.each([[["1.1", "--wait", "soon"]], [["1.1", "--url", "nowhere"]]])(
  "gate %j exits with 3, and not as a rollback",
  (args) => {
    expect(spawnSync(process.execPath, [CLI, "gate", ...args]).status).toBe(3);
  },
);

const verdict = (name: string) => ({ verdict: name, reasons: [] });
const [UNKNOWN_VERSION, DOWN] = [new UserError("unknown", 404), new UnavailableError("down", 503)];

test.each([
  ["waits through all that may pass", [UNKNOWN_VERSION, DOWN, verdict("too_early"), verdict("promote")], "promote", 45],
  ["stops at a rollback", [verdict("roll_back")], "roll_back", 0],
  ["gives too_early when its time is up", [verdict("too_early")], "too_early", 50],
  ["fails if the version never comes", [UNKNOWN_VERSION], "unknown", 50],
  ["does not wait for a wrong token", [new UserError("refused", 401)], "refused", 0],
])("--wait %s", async (_, answers, outcome, seconds) => {
  let [now, asked] = [0, 0];
  async function ask() {
    const answer = answers[asked++] ?? answers.at(-1);
    if (answer instanceof Error) throw answer;
    return answer;
  }
  const io = { clock: () => now, sleep: async (ms: number) => (now += ms), tell() {} };
  const result = await awaitVerdict(ask, 50_000, io).catch((error) => ({ verdict: error.message }));
  expect([result.verdict, now / 1000]).toEqual([outcome, seconds]);
});
