import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { evaluatorJobs } from "../../src/service/jobs.ts";
import { testApp } from "../support/runtime.ts";

const ROOT = join(import.meta.dirname, "../..");
const CLOCK_AHEAD = pathToFileURL(join(import.meta.dirname, "clock-ahead.mjs"));

/** Each line of the page's `sh` blocks, with the lines that a `text` block after it says it prints. */
function stepsOf(page: string) {
  const steps: { command: string; prints: string[] }[] = [];
  for (const [, language, body] of page.matchAll(/^```(\w*)\n(.*?)\n```$/gms)) {
    expect(["sh", "text"]).toContain(language);
    if (language === "sh") steps.push(...body.split("\n").map((command) => ({ command, prints: [] })));
    else steps.at(-1)?.prints.push(...body.split("\n"));
  }
  return steps;
}

const patternOf = (line: string) =>
  new RegExp(`^${line.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll("…", ".*")}$`, "m");

/**
 * The reader's second terminal. So that nothing waits, the service runs in this process, and `sleep` moves its clock and
 * that of later commands and runs its jobs. Every other command runs as written.
 */
async function openTerminal(start: string) {
  const [, settingsFile] = /^npm start -- --config (\S+) --data \S+$/.exec(start) ?? [];
  const settings = parse(readFileSync(join(ROOT, settingsFile), "utf8"));
  const { app, runtime } = await testApp({ settings, now: Date.now() });
  let aheadMs = 0;
  Object.defineProperty(runtime.time, "now", { get: () => Date.now() + aheadMs });
  const url = await app.listen({ port: 0, host: "127.0.0.1" });
  const jobs = evaluatorJobs(runtime);
  const aliases = ["shopt -s expand_aliases"];
  let id = "";

  async function run(command: string) {
    const [, seconds] = /^sleep (\d+)$/.exec(command) ?? [];
    if (seconds) {
      aheadMs += Number(seconds) * 1000;
      for (const job of jobs) await job.run(runtime.time.now);
      return "";
    }
    if (command.startsWith("alias ")) aliases.push(command);
    const env = {
      ...process.env,
      TOOLNINES_URL: url,
      NODE_OPTIONS: `--import ${CLOCK_AHEAD}`,
      CLOCK_AHEAD_MS: String(aheadMs),
      // Other tests are using the build, so `preexample` must not make a new one.
      npm_config_ignore_scripts: "true",
    };
    const script = [...aliases, command.replace(/\bID\b/, id)].join("\n");
    const { stdout } = await promisify(execFile)("bash", ["-c", script], { cwd: ROOT, env });
    if (command.endsWith("repair list")) id = /^\s*([0-9a-f]{16})\s/m.exec(stdout)?.[1] ?? "";
    return stdout;
  }
  const get = async (path: string) => (await app.inject(`/api/v1/${path}`)).json();
  return { run, get, close: () => Promise.all(jobs.map((job) => job.stop?.())) };
}

test("the tutorial's commands print what it shows, from a bug in the example harness to a verified fix", async () => {
  const [start, ...steps] = stepsOf(readFileSync(join(ROOT, "docs/tutorial.md"), "utf8"));
  const terminal = await openTerminal(start.command);
  let printed = "";
  try {
    for (const { command, prints } of steps) {
      const output = await terminal.run(command);
      for (const line of prints) expect(output, command).toMatch(patternOf(line));
      printed += output;
    }
  } finally {
    await terminal.close();
  }

  expect((await terminal.get("repairs")).repairs).toMatchObject([{ state: "verified" }]);
  // Every session fixed its project, with the bug and without.
  expect(printed.match(/^ {2}shell: ok$/gm)).toHaveLength(20);
  const { alerts } = await terminal.get("alerts");
  expect(alerts.map(({ kind }) => kind).sort()).toEqual(["objective_burn", "unknown_error_rate"]);
  const { tools } = await terminal.get("tools?harnessVersion=1.1.0");
  expect(Object.fromEntries(tools.map(({ tool, model, byClass }) => [`${model} ${tool}`, byClass]))).toEqual({
    "gpt-5.5 apply_patch": {},
    "gpt-5.5 read_file": { UnexpectedEnvironment: 5 },
    "gpt-5.5 search": { Unknown: 5 },
    "gpt-5.5 shell": { UnexpectedEnvironment: 5 },
    "claude-opus-4-6 str_replace": {},
    "claude-opus-4-6 read_file": { UnexpectedEnvironment: 5 },
    "claude-opus-4-6 search": { Unknown: 5 },
    "claude-opus-4-6 shell": { UnexpectedEnvironment: 5 },
  });
  const sound = { calls: 35, lost: 0, cannotTell: 0 };
  expect((await terminal.get("reasoning/preserved?harnessVersion=1.1.0")).preserved).toMatchObject([sound, sound]);
});
