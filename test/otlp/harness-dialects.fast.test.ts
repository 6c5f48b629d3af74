import { describe, expect, test } from "vitest";
import { log, logs, read, span, tool, traces } from "./support.ts";

describe("Claude Code", () => {
  const resource = { "service.name": "claude-code", "service.version": "2.1.0" };
  const event = (at, name, more) => log(at, { "event.name": name, "session.id": "s1", "prompt.id": "p1", ...more });
  const request = (at, model, more = {}) => event(at, "api_request", { model, duration_ms: 100, ...more });
  const result = (at, more = {}) =>
    event(at, "tool_result", { tool_name: "Read", tool_use_id: "t1", success: "true", duration_ms: "5", ...more });
  const ofLogs = (...batches) => read(...batches.map((records) => logs(records, resource)));
  const toolSpans = (verdict, name = "claude_code.tool.execution") => {
    const ids = { "session.id": "s1", tool_use_id: "t1", tool_name: "mcp__tickets__lookup" };
    return traces(
      [
        span(3, { ...ids, ...verdict }, { name, parent: 2, to: 59_999 }),
        span(2, tool("lookup", ids), { name: "claude_code.tool", parent: 9 }),
        span(
          1,
          { "session.id": "s1", model: "sonnet", request_id: "r1", input_tokens: 1 },
          { name: "claude_code.llm_request", parent: 9 },
        ),
      ],
      resource,
    );
  };

  test("a result finds its model by request id, though the request is logged in the next batch", () => {
    const { tools } = ofLogs(
      [request(10, "opus"), result(200, { request_id: "r2" })],
      [request(400, "sonnet", { request_id: "r2" })],
    );
    expect(tools).toMatchObject([
      { id: "t1", sessionId: "s1", tool: "Read", model: "sonnet", durationMs: 5, timeIsEnd: true },
    ]);
  });

  test("a result takes the model that its permission decision named", () => {
    const decision = event(198, "tool_decision", { decision: "accept", tool_use_id: "t1", model: "sonnet" });
    expect(ofLogs([decision, result(200)])).toMatchObject({ tools: [{ model: "sonnet" }], models: [] });
  });

  test("without ids, a result takes the latest request that is no side request", () => {
    const side = request(250, "haiku", { query_source: "compact" });
    const { tools } = ofLogs([request(100, "sonnet", { query_source: "repl_main_thread" }), side, result(300)]);
    expect(tools).toMatchObject([{ model: "sonnet" }]);
  });

  test("a refused call and a failed command are expected failures", () => {
    const refused = event(10, "tool_decision", {
      decision: "reject",
      source: "hook",
      tool_name: "Write",
      tool_use_id: "t0",
    });
    const { tools } = ofLogs([refused, result(20, { tool_name: "Bash", success: "false", error_type: "ShellError" })]);
    expect(tools.map(({ error }) => error.class)).toEqual(["UserAborted", "UnexpectedEnvironment"]);
  });

  test("an MCP tool gets its real name from the details", () => {
    const details = {
      tool_name: "mcp_tool",
      tool_parameters: '{"mcp_server_name":"tickets","mcp_tool_name":"lookup"}',
    };
    expect(ofLogs([result(1, details)]).tools[0].tool).toBe("mcp__tickets__lookup");
  });

  test("the cache is added to its input tokens", () => {
    const tokens = { input_tokens: 100, cache_read_tokens: 800, cache_creation_tokens: 100, cost_usd: 0.25 };
    expect(ofLogs([request(100, "sonnet", tokens)]).models).toMatchObject([
      { usage: { inputTokens: 1000 }, costUsd: 0.25 },
    ]);
  });

  test("logs and spans of one call make one call with the best of each, in either order", () => {
    const failed = result(60_001, { tool_name: "mcp_tool", success: "false", error: "quota", tool_input: '{"id":1}' });
    const both = [
      logs([request(100, "sonnet", { request_id: "r1" }), failed], resource),
      toolSpans({ success: false, error: "quota" }),
    ];
    for (const requests of [both, both.toReversed()]) {
      expect(read(...requests)).toMatchObject({
        tools: [{ tool: "mcp__tickets__lookup", model: "sonnet", arguments: { id: 1 }, error: { message: "quota" } }],
        models: [{ id: "r1" }],
      });
    }
  });

  test("spans alone show a refusal", () => {
    const { tools } = read(toolSpans({ decision: "reject" }, "claude_code.tool.blocked_on_user"));
    expect(tools).toMatchObject([{ model: "sonnet", error: { class: "UserAborted" } }]);
  });
});

describe("Codex", () => {
  const event = (name, more) => ({
    ...log(0, {
      "event.name": `codex.${name}`,
      "event.timestamp": "2026-03-02T09:00:00.123Z",
      "conversation.id": "s1",
      model: "gpt",
      ...more,
    }),
    timeUnixNano: "0",
  });
  const exited = (code, output) =>
    `Chunk ID: ab\nWall time: 0.1 seconds\nProcess exited with code ${code}\nOutput:\n${output}`;

  test.each([
    ["true", exited(2, "no such file"), "Exit code 2\nno such file"],
    ["true", exited(0, "Process exited with code 1"), undefined],
    ["false", "unsupported call: fly", "unsupported call: fly"],
    ["false", "Wall time: 0.2 seconds\nOutput:\nquota", "quota"],
  ])("success=%s with the output %j gives the error %j", (success, output, message) => {
    const [call] = read(
      logs([event("tool_result", { tool_name: "exec_command", call_id: "c1", success, output })]),
    ).tools;
    expect(call).toMatchObject({ id: "c1", sessionId: "s1", model: "gpt", time: "2026-03-02T09:00:00.123Z" });
    expect(call.error?.message).toBe(message);
  });

  test("of the two completions of a response, the one with counts is taken", () => {
    const completed = { "event.kind": "response.completed" };
    const counts = { input_token_count: "1000", cached_token_count: 800, output_token_count: "50" };
    const { models } = read(logs([event("sse_event", completed), event("sse_event", { ...completed, ...counts })]));
    expect(models).toMatchObject([
      { model: "gpt", usage: { inputTokens: 1000, cachedInputTokens: 800, outputTokens: 50 } },
    ]);
  });

  test("its spans are not counted", () => {
    const resource = { "service.name": "codex_exec", "telemetry.sdk.language": "rust" };
    expect(read(traces([span(1, tool("exec_command"))], resource)).tools).toEqual([]);
  });
});

describe("Gemini CLI", () => {
  const resource = { "service.name": "gemini-cli", "service.version": "v24.1.0" };
  const event = (at, name, more) =>
    log(at, { "event.name": `gemini_cli.${name}`, "session.id": "s1", prompt_id: "p1", ...more });
  const call = (at, more = {}) =>
    event(at, "tool_call", { function_name: "read_file", success: true, duration_ms: 1, ...more });

  test("a call takes its own prompt's latest model, not a utility's or another prompt's", () => {
    const records = [
      event(10, "api_response", { model: "pro", role: "main", output_token_count: 5, thoughts_token_count: 20 }),
      event(20, "api_response", { model: "flash-lite", role: "utility_router" }),
      event(30, "api_response", { model: "flash", prompt_id: "p1#subagent" }),
    ];
    const { tools, models } = read(logs(records, resource), logs([call(40)], resource));
    expect(tools).toMatchObject([{ model: "pro" }]);
    expect(tools[0].harnessVersion).toBeUndefined();
    expect(models[0].usage).toMatchObject({ outputTokens: 25, reasoningTokens: 20 });
  });

  test("two calls that look the same count as two, and their resend as none", () => {
    const failed = call(10, { success: false, error: "bad", error_type: "invalid_tool_params" });
    const batch = logs([failed, failed], resource);
    expect(read(batch, batch).tools.map(({ error }) => error.type)).toEqual([
      "invalid_tool_params",
      "invalid_tool_params",
    ]);
  });

  test("a call that was cancelled is the user's doing", () => {
    expect(read(logs([call(10, { success: false })], resource)).tools[0].error.class).toBe("UserAborted");
  });
});
