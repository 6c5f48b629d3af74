import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { splitError } from "../../src/intake/otlp/dialects/langchain.ts";
import { isOtlpJson } from "../../src/intake/otlp/records.ts";
import { chat, read, span, tool, traces } from "./support.ts";

const json = JSON.stringify;
const only = (attributes, options = {}) => read(traces([span(1, attributes, options)]));
const CALL_ID = "call_9fQ2mXv81LpZ0aKt";

describe("Sentry's MCP spans", () => {
  const call = (more) => ({ "mcp.method.name": "tools/call", "mcp.tool.name": "quote", ...more });
  const isError = { "mcp.tool.result.is_error": true };

  test("give the tool, its arguments and the size of its result", () => {
    const attributes = call({
      "mcp.request.argument.symbol": '"ACME"',
      "mcp.request.argument.days": "3",
      "mcp.request.argument.fields": '["bid"]',
      "mcp.request.argument.note": "as Python sends text",
      "mcp.tool.result.is_error": false,
      "mcp.tool.result.content": "12.50",
    });
    expect(only(attributes).tools).toMatchObject([
      {
        tool: "quote",
        status: "ok",
        resultSize: 5,
        arguments: { symbol: "ACME", days: 3, fields: ["bid"], note: "as Python sends text" },
      },
    ]);
  });

  test.each([
    ["a flag and text", { ...isError, "mcp.tool.result.content": "quota" }, undefined, { message: "quota" }],
    ["a flag alone", { "mcp.tool.result.is_error": "true" }, undefined, {}],
    [
      "several blocks, under a status that says nothing",
      { ...isError, "error.type": "tool_error", "mcp.tool.result.0.content": "a", "mcp.tool.result.1.content": "b" },
      "internal_error",
      { message: "a\nb" },
    ],
    [
      "the caller's fault, which sets no status",
      { "rpc.response.status_code": "-32602" },
      undefined,
      { code: "-32602" },
    ],
  ])("fail with %s", (_, more, status, error) => {
    expect(only(call(more), { error: status }).tools).toMatchObject([{ status: "error", error }]);
  });
});

describe("Pydantic AI", () => {
  const refund = (more) => tool("refund", { "gen_ai.tool.call.id": CALL_ID, "gen_ai.conversation.id": "c", ...more });

  test.each(["ApprovalRequired", "CallDeferred"])("%s counts as nothing, and hides no later failure", (name) => {
    const paused = traces([span(1, refund({ "pydantic_ai.tool.deferral.name": name }))]);
    const resumed = traces([span(2, refund({}), { trace: "ff".repeat(16), error: "declined" })]);
    expect(read(paused).tools).toEqual([]);
    expect(read(paused, resumed).tools).toMatchObject([{ status: "error" }]);
  });

  test("a failure at validation is the model's", () => {
    const { tools } = only(refund({ "pydantic_ai.tool.failure_stage": "validation" }), { error: "Too large" });
    expect(tools).toMatchObject([{ error: { class: "InvalidArguments", message: "Too large" } }]);
  });

  test("the older names of a tool's span are read", () => {
    const attributes = { "gen_ai.tool.name": "refund", tool_arguments: '{"order":1}', tool_response: "done" };
    expect(only(attributes, { name: "running tool" }).tools).toMatchObject([
      { arguments: { order: 1 }, resultSize: 4 },
    ]);
  });

  test.each([
    ["Unknown tool name: 'fly'. Available tools: 'walk'", ["InvalidArguments"]],
    ["The tool call was denied.", ["UserAborted"]],
    ["Unknown tool name: 'another'.", []],
  ])("the next prompt's %j gives %j", (result, classes) => {
    const messages = [
      { role: "assistant", parts: [{ type: "tool_call", id: CALL_ID, name: "fly" }] },
      { role: "user", parts: [{ type: "tool_call_response", id: CALL_ID, result }] },
    ];
    const { tools } = only(chat("m", { "gen_ai.input.messages": json(messages) }));
    expect(tools.map(({ error }) => error.class)).toEqual(classes);
  });
});

test.each([
  ["cache_read_tokens", "cache_write_tokens", "details.reasoning_tokens"],
  ["details.cache_read_tokens", "details.cache_write_tokens", "details.thoughts_tokens"],
  ["details.cache_read_input_tokens", "details.cache_creation_input_tokens", "reasoning_tokens"],
  ["input_tokens.cached", "input_tokens.cache_write", "output_tokens.reasoning"],
])("tokens are read from gen_ai.usage.%s, .%s and .%s", (cached, written, reasoning) => {
  const counts = Object.entries({ input_tokens: 1000, [cached]: 800, [written]: 100, [reasoning]: 7 });
  const { models } = only(chat("m", Object.fromEntries(counts.map(([name, n]) => [`gen_ai.usage.${name}`, n]))));
  expect(models[0].usage).toEqual({
    inputTokens: 1000,
    cachedInputTokens: 800,
    cacheWriteTokens: 100,
    reasoningTokens: 7,
  });
});

describe("LangSmith", () => {
  const OPERATIONS = { tool: "execute_tool", llm: "chat", prompt: "chat", chain: "chain" };
  const run = (kind, more = {}) => ({
    "langsmith.span.kind": kind,
    "langsmith.trace.name": "lookup",
    "langsmith.metadata.thread_id": "thread-9",
    "gen_ai.operation.name": OPERATIONS[kind],
    ...more,
  });
  const raised = (message) => ({
    exception: {
      "exception.type": "Exception",
      "exception.message": message,
      "exception.stacktrace": "the exporter's",
    },
  });
  const toolMessage = (status, content) => ({ type: "tool", tool_call_id: CALL_ID, status, content });

  test.each([
    ["text", json],
    ["bytes", (value) => Buffer.from(json(value))],
  ])("a tool's run gives its arguments, result, thread and user, from %s", (_, encode) => {
    const attributes = run("tool", {
      "gen_ai.prompt": encode({ id: 4 }),
      "gen_ai.completion": encode({ output: toolMessage("success", "found") }),
      "langsmith.metadata.user_id": "u1",
    });
    expect(only(attributes).tools).toMatchObject([
      { tool: "lookup", status: "ok", arguments: { id: 4 }, resultSize: 5, sessionId: "thread-9", userId: "u1" },
    ]);
  });

  test.each([
    [{ output: toolMessage("error", "locked") }, "locked"],
    [{ outputs: json({ isError: true, content: "quota" }) }, "quota"],
    [{ exitCode: 2, output: "no rule" }, "Exit code 2\nno rule"],
    [{ output: { messages: [toolMessage("error", "a subagent's")] } }, undefined],
  ])("the output %j gives the error %j", (output, message) => {
    expect(only(run("tool", { "gen_ai.completion": json(output) })).tools[0].error?.message).toBe(message);
  });

  test("an exception fails a run whose status stayed OK, and is parted from its traceback", () => {
    const stack = `Traceback (most recent call last):\n\n\n  File "t.py", line 2, in f\n    d["id"]\n\n\nKeyError: 'id'`;
    const [call] = only(run("tool"), raised(`KeyError('id')${stack}`)).tools;
    expect([call.status, call.error]).toEqual(["error", { message: "KeyError: 'id'", stack }]);
  });

  test("an interrupt is a pause", () => {
    const text = "GraphInterrupt(())Traceback (most recent call last):\n\nlanggraph.errors.GraphInterrupt: ()";
    expect(only(run("tool"), raised(text)).tools).toEqual([]);
  });

  test("neither a prompt template's run nor a request that failed is a model call", () => {
    expect([only(run("prompt")).models, only(run("llm"), raised("Overloaded")).models]).toEqual([[], []]);
  });

  test.each([
    { "gen_ai.usage.input_token_details": "{'cache_read': 80}" },
    { "langsmith.usage_metadata": json({ input_token_details: { cache_read: 80 } }) },
    {
      "gen_ai.completion": json({
        generations: [
          [{ message: { kwargs: { content: "", usage_metadata: { input_token_details: { cache_read: 80 } } } } }],
        ],
      }),
    },
  ])("cached tokens are read from %j", (more) => {
    const { models } = only(run("llm", { "gen_ai.usage.input_tokens": 100, ...more }));
    expect(models).toMatchObject([{ usage: { inputTokens: 100, cachedInputTokens: 80 } }]);
  });

  test("a node's report of an unknown tool is a failed call", () => {
    const attributes = run("chain", {
      "gen_ai.prompt": json({
        messages: [{ type: "ai", content: "", tool_calls: [{ id: CALL_ID, name: "fly", args: {} }] }],
      }),
      "gen_ai.completion": json({
        messages: [toolMessage("error", "Error: fly is not a valid tool, try one of [walk].")],
      }),
    });
    expect(only(attributes).tools).toMatchObject([
      { tool: "fly", sessionId: "thread-9", error: { class: "InvalidArguments" } },
    ]);
  });
});

test("a JavaScript error's message, whatever it holds, is parted from its stack", () => {
  const text = fc.array(fc.constantFrom("a", " ", "\n", "\n\n", "Error: ", ": ", "    at "), { maxLength: 8 });
  fc.assert(
    fc.property(text, (parts) => {
      const message = `failed ${parts.join("")}`;
      const stack = `RangeError: ${message}\n    at run (tool.js:1:1)`;
      expect(splitError(`${message}\n\n${stack}`)).toEqual({ message, type: "RangeError", stack });
    }),
    { seed: 5 },
  );
});

describe("the OpenAI Agents SDK through OpenInference", () => {
  const kind = (name, more = {}) => ({ "openinference.span.kind": name, ...more });
  const called = (more) => kind("TOOL", { "tool.name": "lookup", ...more });

  test.each([
    ["handoff to Billing", {}, 0],
    ["handoff to Billing", { "tool.name": "handoff_to_Billing" }, 0],
    ["handoff", {}, 0],
    ["handoff", { "tool.name": "handoff" }, 1],
    ["handoff_to_human", { "tool.name": "handoff_to_human" }, 1],
  ])("the span %j with %j is %i calls", (name, more, count) => {
    expect(only(kind("TOOL", more), { name }).tools).toHaveLength(count);
  });

  test.each([
    ["Tool 'lookup' timed out after 10ms.", "Timeout"],
    ["Tool 'another' timed out after 10ms.", undefined],
  ])("the result %j has the class %s", (output, errorClass) => {
    expect(only(called({ "output.value": output }), { name: "lookup" }).tools[0].error?.class).toBe(errorClass);
  });

  test.each([
    [{ "output.value": "An error occurred." }, "InvalidArguments"],
    [{ "output.value": "An error occurred.", "input.value": "{}" }, undefined],
    [{}, undefined],
  ])("a redacted error with %j has the class %s", (more, errorClass) => {
    const error = 'Error running tool (non-fatal): {"error":"Tool execution failed. Error details are redacted."}';
    const [call] = only(called(more), { error }).tools;
    expect([call.status, call.error.class]).toEqual(["error", errorClass]);
  });

  test.each([
    'Error in agent run: {"error":"ModelBehaviorError: Tool fly not found in agent Shop."}',
    "Tool not found: {'tool_name': 'fly'}",
  ])("an unknown tool counts once, though each span around it says %s", (error) => {
    const { tools } = read(
      traces([span(3, kind("LLM", { "llm.model_name": "m" }), { parent: 2 })]),
      traces([span(2, kind("CHAIN"), { parent: 1, to: 40, error })]),
      traces([span(1, kind("AGENT"), { to: 41, error })]),
    );
    expect(tools).toMatchObject([{ tool: "fly", model: "m", error: { class: "InvalidArguments" } }]);
  });
});

describe("a trace from a backend", () => {
  const request = traces([span(0xfbff, chat("m")), span(0xfc00, tool("grep"), { parent: 0xfbff, error: "timed out" })]);
  const inBase64 = JSON.parse(json(request), (key, value) => {
    if (key === "code") return "STATUS_CODE_ERROR";
    return key.endsWith("Id") ? Buffer.from(value, "hex").toString("base64") : value;
  });
  const [{ resource, scopeSpans }] = request.resourceSpans;

  test.each([
    ["Tempo's first API", { batches: inBase64.resourceSpans }],
    ["Tempo's second API", { trace: inBase64, metrics: { inspectedBytes: "1" } }],
    ["Grafana's download", { batches: [{ resource, instrumentationLibrarySpans: scopeSpans }] }],
    ["Jaeger's third API", { result: request }],
  ])("in the form of %s gives the same events as its export did", (_, body) => {
    expect(isOtlpJson(body)).toBe(true);
    expect(read(body).tools).toMatchObject([{ tool: "grep", model: "m", status: "error" }]);
    expect(read(body)).toEqual(read(request));
  });

  test("a record that only has such a key is not taken for one", () => {
    expect([{ batches: [{ size: 3 }] }, { trace: { id: "a" } }, { result: "ok" }].some(isOtlpJson)).toBe(false);
  });
});
