import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import type { AgentRun } from "../../src/model/repair.ts";
import { claude } from "../../src/repair/agents/github-agents.ts";
import { repairSettings } from "../../src/repair/settings.ts";
import { iso } from "../../src/shared/time.ts";
import { anIssue } from "../support/example-repair.ts";
import { gitHubStandIn } from "../support/github.ts";
import { findProgram } from "../support/programs.ts";
import { START, scratchFolder } from "../support/runtime.ts";

const WORKFLOW = join(import.meta.dirname, "../../deploy/claude-workflow.yaml");
const text = readFileSync(WORKFLOW, "utf8");
const { jobs } = parse(text);
const script: string = jobs["pull-request"].steps[0].run;

test.skipIf(!findProgram("actionlint"))("actionlint passes the workflow", () => {
  expect(spawnSync("actionlint", [WORKFLOW], { encoding: "utf8" })).toMatchObject({ status: 0, stdout: "" });
});

test("the workflow starts on the agent's label alone, and takes no text from the issue", () => {
  const { label } = repairSettings.repair.parse({}).agent;
  expect(jobs.fix.if).toBe(`github.event.label.name == (vars.TOOLNINES_AGENT_LABEL || '${label}')`);
  expect(jobs.fix.steps.at(-1).with).toMatchObject({ label_trigger: expect.stringContaining("event.label.name") });
  expect(jobs.fix.steps.at(-1).with).not.toHaveProperty("prompt");
  expect(new Set(text.match(/github\.event\.[\w.]+/g))).toEqual(
    new Set(["github.event.label.name", "github.event.issue.number"]),
  );
  expect(script).not.toContain("${{");
});

test.each([
  ["pushed a fix", { RESULT: "success", BRANCH: "claude/issue-1" }, "https://github.example/acme/harness/pull/2"],
  ["pushed nothing", { RESULT: "success", BRANCH: "claude/never-pushed" }, null],
  ["failed", { RESULT: "failure", BRANCH: "claude/issue-1" }, null],
])("when Claude has %s, toolnines sees that it is done", async (_, outcome, pullRequestUrl) => {
  const github = await gitHubStandIn(() => START);
  const { html_url: url, timeline } = github.add({});
  const agent = claude(repairSettings.repair.parse({ github: github.settings, agent: { label: "fix it" } }));
  const [issue, run] = [anIssue({ url }), { startedAt: START, pullRequestUrl: null } as AgentRun];
  await agent.launch({ issue, round: 0 } as never);
  expect((await agent.progress(run, issue)).state).toBe("running");

  // This gh prints the arguments of each call that would succeed.
  const folder = scratchFolder();
  writeFileSync(join(folder, "gh"), `#!/bin/sh\n[ "$4" != claude/never-pushed ] && printf '%s\\n' "$@"\n`, {
    mode: 0o755,
  });
  const env = { PATH: `${folder}:${process.env.PATH}`, ISSUE: "1", LABEL: "fix it", ...outcome };
  const { stdout, status } = spawnSync("bash", ["-e", "-c", script], { env, encoding: "utf8" });
  const flag = (name: string) => new RegExp(`^--${name}\\n(.*)`, "m").exec(stdout)?.[1];
  const created_at = iso(START);
  if (flag("body")?.startsWith("Closes #1.")) {
    const source = { issue: { html_url: pullRequestUrl, title: flag("title"), pull_request: {} } };
    timeline.push({ event: "cross-referenced", created_at, source });
  }
  if (flag("remove-label")) timeline.push({ event: "unlabeled", created_at, label: { name: flag("remove-label") } });

  expect(status).toBe(pullRequestUrl ? 0 : 1);
  expect(await agent.progress(run, issue)).toEqual({ state: "finished", pullRequestUrl });
});
