import { expect, test } from "vitest";
import { statedDurations } from "../../src/proxy/reader/outcome.ts";
import { ALL_APIS, harness } from "./harness.ts";
import { testReader } from "./support.ts";

const [CLAUDE, CODEX] = ["claude-cli/2.1.358", "codex_exec/0.177.3"];
const blocks = (...texts) => texts.map((text) => ({ type: "input_text", text }));
const SCRIPT = "Script completed\nWall time 0.1 seconds\nOutput:\n";
const shell = (output) => ({
  output: `<untrusted_context>\nOutput: ${output}\nProcess Group PGID: 77\n</untrusted_context>`,
});

/** The event for one call, whose result has these fields in place of the usual ones. */
async function eventOf(api, agent, tool, fields) {
  const reader = testReader();
  const run = harness(reader, api, { headers: agent ? { "user-agent": agent } : {} });
  await run.ask([{ tool, input: { command: "make all" } }]);
  run.answer("fine");
  const last = run.history.at(-1);
  Object.assign(last.parts?.[0].functionResponse ?? (api === "anthropic-messages" ? last.content[0] : last), fields);
  await run.ask();
  const [{ error, hiddenError, durationMs }] = reader.events("tool_call");
  return [error ? `error: ${error.message}` : hiddenError ? "hidden" : "ok", durationMs].filter(Boolean).join(" in ");
}

test.each([
  ["anthropic-messages", "", "run", { is_error: true, content: [{ type: "text", text: "gone" }] }, "error: gone"],
  ["anthropic-messages", "", "run", { content: "Error: gone" }, "hidden"],
  ["anthropic-messages", CLAUDE, "Bash", { content: "Error: only printed" }, "ok"],
  ["chat-completions", "", "run", { content: "Error: gone" }, "error: Error: gone"],
  ["chat-completions", "", "run", { content: "Errors found: 0" }, "ok"],
  ["chat-completions", "", "run", { content: '{"exit_code":2,"stderr":"gone"}' }, "error: Exit code 2\ngone"],
  ["chat-completions", "", "run", { content: '{"error":"gone"}' }, "hidden"],
  ["chat-completions", "", "run", { content: "aborted" }, "ok"],
  [
    "openai-responses",
    "",
    "run",
    { output: "An error occurred while running the tool." },
    "error: An error occurred while running the tool.",
  ],
  [
    "openai-responses",
    "",
    "apply_patch",
    { type: "apply_patch_call_output", status: "failed", output: "gone" },
    "error: gone",
  ],
  [
    "openai-responses",
    "",
    "shell",
    { type: "shell_call_output", output: [{ outcome: { type: "timeout" } }] },
    "error: Command timed out",
  ],
  [
    "openai-responses",
    "",
    "shell",
    { type: "shell_call_output", output: [{ stderr: "gone", outcome: { exit_code: 1 } }] },
    "error: Exit code 1\ngone",
  ],
  [
    "openai-responses",
    "",
    "shell",
    { output: "Exit code: 1\nWall time: 1.5 seconds\nOutput:\ngone" },
    "error: Exit code 1\ngone in 1500",
  ],
  [
    "openai-responses",
    CODEX,
    "shell",
    { output: "Exit code: 0\nWall time: 1 seconds\nOutput:\nError: printed" },
    "ok in 1000",
  ],
  [
    "openai-responses",
    CODEX,
    "exec_command",
    { output: "Wall time: 10 seconds\nProcess running with session ID 3\nOutput:\n" },
    "ok",
  ],
  ["openai-responses", CODEX, "nope", { output: "unsupported call: nope" }, "error: unsupported call: nope"],
  ["openai-responses", CODEX, "exec", { output: blocks(SCRIPT, '{"exit_code":0,"output":"Error: printed"}') }, "ok"],
  [
    "openai-responses",
    CODEX,
    "exec",
    { output: blocks(SCRIPT, "a", '{"exit_code":2,"output":"gone"}') },
    "error: Exit code 2\ngone",
  ],
  [
    "openai-responses",
    CODEX,
    "exec",
    { output: blocks("Script failed\n", "printed", "Script error:\ngone") },
    "error: gone",
  ],
  ["gemini", "", "run", { response: { error: "gone" } }, "error: gone"],
  ["gemini", "", "run", { response: { error: { code: 404, message: "gone" } } }, "error: gone"],
  ["gemini", "", "run", { response: { error: null, rows: [] } }, "ok"],
  ["gemini", "", "run", { response: { error: {}, rows: [] } }, "ok"],
  ["gemini", "", "run", { response: { result: "Error: gone" } }, "error: Error: gone"],
  ["gemini", "", "run_shell_command", { response: shell("gone\nExit Code: 2") }, "error: Exit code 2\ngone"],
  ["gemini", "", "run_shell_command", { response: shell("a log\nExit Code: 2\nthe log goes on") }, "ok"],
])("%s %s: %s with %j is %j", async (api, agent, tool, fields, expected) => {
  expect(await eventOf(api, agent, tool, fields)).toBe(expected);
});

test.each([
  ["Read=9;Bash=742;Bash=5", ["Bash", "Read", "Bash"], [742, 9, 5]],
  // One of the two was refused and never ran, and the header does not say which.
  ["Bash=742;Read=9", ["Bash", "Bash", "Read"], [undefined, undefined, 9]],
  ["Bash=soon", ["Bash"], [undefined]],
  [undefined, ["Bash"], [undefined]],
])("Claude Code's durations %s", (header, tools, expected) => {
  expect(statedDurations(header, tools)).toEqual(expected);
});

const use = (name, id = "srv_1") => ({ type: "server_tool_use", id, name, input: { query: "carts" } });
const result = (kind, content, more = {}) => ({ type: `${kind}_tool_result`, tool_use_id: "srv_1", content, ...more });

test.each([
  ["anthropic-messages", { content: [use("web_search"), result("web_search", [])] }, [["web_search"]]],
  [
    "anthropic-messages",
    { content: [use("web_search"), result("web_search", { error_code: "unavailable" })] },
    [["web_search", "unavailable", "ProviderError"]],
  ],
  ["anthropic-messages", { content: [use("lookup"), result("mcp", "gone", { is_error: true })] }, [["lookup", "gone"]]],
  ["anthropic-messages", { content: [use("web_search")], stop_reason: "pause_turn" }, []],
  [
    "anthropic-messages",
    { content: [result("web_fetch", { error_code: "url_too_long" })] },
    [["web_fetch", "url_too_long", "InvalidArguments"]],
  ],
  ["openai-responses", { output: [{ type: "web_search_call", id: "ws_1", status: "completed" }] }, [["web_search"]]],
  ["openai-responses", { output: [{ type: "web_search_call", id: "ws_1", status: "searching" }] }, []],
  [
    "openai-responses",
    { output: [{ type: "mcp_call", id: "mcp_1", name: "lookup", error: { message: "gone" } }] },
    [["lookup", "gone"]],
  ],
  [
    "gemini",
    { candidates: [{ content: { parts: [{ codeExecutionResult: { outcome: "OUTCOME_OK" } }] } }] },
    [["code_execution"]],
  ],
])("a tool that the provider ran counts from the response, and not again: %s %j", async (api, response, expected) => {
  const reader = testReader();
  await reader.exchange(api, {}, response);
  const { content, output, candidates } = response;
  const contents = [{ role: "model", ...candidates?.[0].content }];
  await reader.exchange(api, { messages: [{ role: "assistant", content }], input: output, contents }, {});
  const calls = reader.events("tool_call");
  expect(calls.map(({ tool, error }) => [tool, error?.message, error?.class].filter(Boolean))).toEqual(expected);
  for (const { labels } of calls) expect(labels).toEqual({ runBy: "provider" });
});

test.each(ALL_APIS)(
  "%s: no prompt, reasoning or good result is in an event, and arguments can be kept out",
  async (api) => {
    for (const sendArguments of [true, false]) {
      const reader = testReader({ sendArguments });
      const agent = harness(reader, api, { opening: "PRIVATE question", system: "PRIVATE rules" });
      await agent.ask([{ tool: "read", input: { path: "ARGUMENT.log" } }]);
      const [, reasoning] = /"(?:signature|encrypted_content|reasoning_content|thoughtSignature)":"(\w+)"/.exec(
        JSON.stringify(agent.history),
      );
      // The arguments show that this is the content of a log, so they are still used to judge it.
      agent.answer("TypeError: PRIVATE line of a log");
      await agent.ask();
      expect(reader.lines.join()).not.toMatch(new RegExp(`PRIVATE|${reasoning}`));
      expect([reader.calls(), reader.lines.join().includes("ARGUMENT")]).toEqual([["read ok"], sendArguments]);
    }
  },
);

test.each([
  "Tool 'run' not found.",
  "Tool execution was not approved.",
  "An error occurred while parsing tool arguments. Please try again with valid JSON.",
  "Tool call execution denied.",
  "Invalid input for tool run: Type validation failed",
  "Model tried to call unavailable tool 'run'. No tools are available.",
  "User rejected the tool call for `run` with id call_1",
  "Tool call limit exceeded. Do not call 'run' again.",
  "The tool call was denied.",
  "Which cart?\n\nFix the errors and try again.",
])("a call that a framework turned down is no success, but text that quotes it is: %j", async (content) => {
  expect(await eventOf("chat-completions", "", "run", { content })).toBe(`error: ${content}`);
  expect(await eventOf("chat-completions", "", "run", { content: `a.log: ${content} (twice)` })).toBe("ok");
});
