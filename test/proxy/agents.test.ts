import { execFile, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { scratchFolder, testApp } from "../support/runtime.ts";
import { checksOf, parseAll } from "./support.ts";

const installed = process.env.CODING_AGENTS ?? join(tmpdir(), "toolnines-coding-agents");
/** A network with loopback alone, and processes that all end with the first. */
const ISOLATED = ["-rnpf", "--mount-proc", "--kill-child", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];

function canRun() {
  const lack = !existsSync(join(installed, "node_modules"))
    ? "test/proxy/agents/install has not been run"
    : spawnSync("unshare", [...ISOLATED, "true"]).status !== 0 && "`unshare -rn` or `ip` does not work here";
  if (lack && process.env.CI === "true") throw new Error(`CI must run the coding agents, but ${lack}`);
  if (lack) process.stderr.write(`\nSKIPPED: the coding agents through the proxy, since ${lack}\n`);
  return !lack;
}

const CODEX = {
  form: "websocket",
  main: ["exec error", "exec ok", "spawn_agent ok", "wait_agent ok"],
  subagent: ["exec error"],
  service: "codex",
};
const GEMINI = {
  form: "plain",
  main: ["invoke_agent ok", "read_file error", "run_shell_command error", "run_shell_command ok"],
  // The result of its `complete_task` is never sent to the model.
  subagent: ["run_shell_command error"],
  service: "gemini-cli",
};
const EXPECTED = {
  claude: {
    form: "plain",
    main: ["Agent ok", "Bash error", "Bash ok", "NoSuchTool error", "Read error"],
    subagent: ["Bash error"],
    service: "claude-code",
  },
  codex: CODEX,
  codexOverHttp: { ...CODEX, form: "zstd" },
  gemini: GEMINI,
  geminiWithLogin: GEMINI,
};

test.runIf(canRun())(
  "Claude Code, Codex and Gemini CLI are counted right with the settings that connect prints",
  async () => {
    const runner = [process.execPath, "--import", "tsx", join(import.meta.dirname, "agents/run.ts")];
    const { stdout } = await promisify(execFile)("unshare", [...ISOLATED, ...runner, installed, scratchFolder()], {
      maxBuffer: 2 ** 26,
    });
    const runs = JSON.parse(stdout);
    const { app, runtime } = await testApp({ now: Date.now() });

    for (const [name, { form, main, subagent, service }] of Object.entries(EXPECTED)) {
      const { code, said, proxySaid, lines, modelCalls } = runs[name];
      expect({ name, code, said }).toMatchObject({ code: 0, said: expect.stringContaining("Done.") });
      expect(proxySaid).not.toContain("toolnines:");
      expect(lines.join()).not.toMatch(/heliotropes|fake-key/);
      expect(new Set(modelCalls)).toEqual(new Set([form]));

      const events = parseAll(lines.map((line) => JSON.parse(line)));
      const calls = events.filter(({ type }) => type === "tool_call");
      const root = calls.find(({ parentSessionId }) => !parentSessionId).sessionId;
      const outcomes = (field) =>
        calls.filter((call) => call[field] === root).map(({ tool, status }) => `${tool} ${status}`);
      expect([outcomes("sessionId").sort(), outcomes("parentSessionId"), calls.length]).toEqual([
        main,
        subagent,
        main.length + 1,
      ]);
      expect(events.length - calls.length).toBe(modelCalls.length);
      for (const event of events)
        expect(event).toMatchObject({ service, harnessVersion: expect.stringMatching(/^\d+\./) });

      const reasoning = checksOf(events).map(({ reasoning }) => reasoning.outcome);
      // With this login Gemini CLI picks a 2.5 model, which is owed nothing.
      expect(reasoning).toContain(name === "geminiWithLogin" ? "none" : "preserved");
      expect(reasoning).not.toContain("lost");
      await runtime.send(events);
    }

    const { tools } = (await app.inject("/api/v1/tools?from=2000-01-01")).json();
    const classes = {};
    for (const { tool, byClass } of tools.filter(({ failures }) => failures)) {
      classes[tool] ??= {};
      for (const name in byClass) classes[tool][name] = (classes[tool][name] ?? 0) + byClass[name];
    }
    expect(classes).toEqual({
      Bash: { UnexpectedEnvironment: 2 },
      Read: { UnexpectedEnvironment: 1 },
      NoSuchTool: { InvalidArguments: 1 },
      exec: { UnexpectedEnvironment: 4 },
      run_shell_command: { UnexpectedEnvironment: 4 },
      read_file: { UnexpectedEnvironment: 2 },
    });
  },
);
