import { describe, expect, test } from "vitest";
import { agent, chat, read, span, TRACE, tool, traces } from "./support.ts";

const json = JSON.stringify;
const only = (attributes, options = {}) => read(traces([span(1, attributes, options)]));

describe("tool spans", () => {
  test.each([
    ["GenAI", tool("grep", { "gen_ai.tool.call.arguments": '{"pattern":"a"}', "gen_ai.tool.call.result": "found" })],
    [
      "structured GenAI",
      tool("grep", { "gen_ai.tool.call.arguments": { pattern: "a" }, "gen_ai.tool.call.result": "found" }),
    ],
    [
      "MCP",
      {
        "mcp.method.name": "tools/call",
        "gen_ai.tool.name": "grep",
        "gen_ai.tool.call.arguments": '{"pattern":"a"}',
        "gen_ai.tool.call.result": "found",
      },
    ],
    [
      "OpenInference",
      {
        "openinference.span.kind": "TOOL",
        "tool.name": "grep",
        "input.value": '{"pattern":"a"}',
        "output.value": "found",
      },
    ],
    [
      "AI SDK",
      {
        "ai.operationId": "ai.toolCall",
        "ai.toolCall.name": "grep",
        "ai.toolCall.args": '{"pattern":"a"}',
        "ai.toolCall.result": "found",
      },
    ],
    [
      "OpenLLMetry",
      {
        "traceloop.span.kind": "tool",
        "traceloop.entity.name": "grep",
        "traceloop.entity.input": '{"args":[],"kwargs":{"pattern":"a"}}',
        "traceloop.entity.output": '"found"',
      },
    ],
    [
      "two conventions at once",
      tool("grep", { "openinference.span.kind": "TOOL", "input.value": '{"pattern":"a"}', "output.value": "found" }),
    ],
  ])("a span in %s gives one call", (_, attributes) => {
    expect(only(attributes).tools).toMatchObject([
      {
        tool: "grep",
        status: "ok",
        arguments: { pattern: "a" },
        resultSize: 5,
        durationMs: 5,
        timeIsEnd: true,
        time: "2026-03-02T10:00:00.015Z",
      },
    ]);
  });

  test("a recorded exception gives the error's type, message and stack", () => {
    const exception = {
      "exception.type": "KeyError",
      "exception.message": "'path'",
      "exception.stacktrace": "Traceback",
    };
    expect(only(tool("read"), { error: "KeyError: 'path'", exception }).tools).toMatchObject([
      { status: "error", error: { type: "KeyError", message: "'path'", stack: "Traceback" } },
    ]);
  });

  test.each([2, "2", "STATUS_CODE_ERROR"])("the status code %j is a failure", (code) => {
    expect(read(traces([{ ...span(1, tool("read")), status: { code } }])).tools[0].status).toBe("error");
  });

  test("an exception that the tool recovered from is no failure", () => {
    expect(only(tool("read"), { exception: { "exception.type": "Retry" } }).tools[0].status).toBe("ok");
  });

  test("a numeric error type is a JSON-RPC code, and fails the call whatever its status", () => {
    const { tools } = only({ "mcp.method.name": "tools/call", "error.type": "-32602" }, { name: "tools/call lookup" });
    expect(tools).toMatchObject([{ tool: "lookup", status: "error", error: { code: "-32602" } }]);
  });

  test("a tool can state its error's class", () => {
    const { tools } = only(tool("pay", { "toolnines.error.class": "ProviderError" }), { error: "declined" });
    expect(tools[0].error).toMatchObject({ class: "ProviderError", message: "declined" });
  });

  test.each([
    [json({ isError: true, content: [{ type: "text", text: "quota" }] }), "quota"],
    [json(json({ is_error: true, content: "quota" })), "quota"],
    [json({ exitCode: 2, stdout: "", stderr: "no such file" }), "Exit code 2\nno such file"],
    [json({ type: "tool", data: { tool_call_id: "c", status: "error", content: "bad" } }), "bad"],
    [json({ isError: false, content: [] }), undefined],
    [json({ exitCode: 0, stderr: "warning" }), undefined],
    [json({ build: { isError: true }, status: "error" }), undefined],
    [json('a file that says "isError": true'), undefined],
  ])("the result %s gives the error %s", (result, message) => {
    const [call] = only(tool("run", { "gen_ai.tool.call.result": result })).tools;
    expect([call.status, call.error?.message]).toEqual([message ? "error" : "ok", message]);
  });

  test.each([
    [{ error: "", exception: { "exception.type": "langgraph.errors.GraphInterrupt" } }, []],
    [{ error: "", exception: { "exception.type": "ApprovalRequired" } }, []],
    [{ error: "GraphInterrupt((Interrupt(value='May I?'),))" }, []],
    [{ error: "", exception: { "exception.type": "langgraph.errors.ParentCommand" } }, ["ok"]],
    [{ error: "GraphInterrupt: x", exception: { "exception.type": "TypeError" } }, ["error"]],
    [{ error: "cannot import GraphInterrupt: gone" }, ["error"]],
  ])("a pause is not counted and a hand-off succeeds: %j", (options, statuses) => {
    expect(only(tool("ask"), options).tools.map(({ status }) => status)).toEqual(statuses);
  });

  test("an endless tool name is cut, and arguments nested too deep are kept as text", () => {
    const deep = "[".repeat(500) + "]".repeat(500);
    const { tools } = only(tool("x".repeat(5000), { "gen_ai.tool.call.arguments": deep }));
    expect(tools).toMatchObject([{ tool: "x".repeat(256), arguments: deep }]);
  });
});

describe("model spans", () => {
  const usage = { inputTokens: 1000, cachedInputTokens: 800, cacheWriteTokens: 100, outputTokens: 50 };
  const prefixed = (prefix, names, values = Object.values(usage)) =>
    Object.fromEntries(names.map((name, index) => [prefix + name, values[index]]));
  const genAiNames = ["input_tokens", "cache_read.input_tokens", "cache_creation.input_tokens", "output_tokens"];
  const aiSdk = { "ai.operationId": "ai.streamText.doStream", "ai.model.id": "m" };

  test.each([
    ["GenAI", chat("m", prefixed("gen_ai.usage.", genAiNames))],
    [
      "GenAI with the cache left out of the input",
      chat("m", prefixed("gen_ai.usage.", genAiNames, [100, 800, 100, 50])),
    ],
    [
      "OpenInference",
      {
        "openinference.span.kind": "LLM",
        "llm.model_name": "m",
        ...prefixed("llm.token_count.", [
          "prompt",
          "prompt_details.cache_read",
          "prompt_details.cache_write",
          "completion",
        ]),
      },
    ],
    [
      "OpenLLMetry",
      {
        "llm.request.type": "chat",
        "gen_ai.request.model": "m",
        ...prefixed("gen_ai.usage.", [
          "prompt_tokens",
          "cache_read_input_tokens",
          "cache_creation_input_tokens",
          "completion_tokens",
        ]),
      },
    ],
    [
      "AI SDK 6",
      {
        ...aiSdk,
        ...prefixed("ai.usage.", [
          "inputTokens",
          "cachedInputTokens",
          "inputTokenDetails.cacheWriteTokens",
          "outputTokens",
        ]),
      },
    ],
    [
      "AI SDK 5 on Anthropic",
      {
        ...aiSdk,
        "ai.response.providerMetadata": json({
          anthropic: { usage: { input_tokens: 100, cache_creation_input_tokens: 100 } },
        }),
        ...prefixed("ai.usage.", ["inputTokens", "cachedInputTokens", "outputTokens"], [100, 800, 50]),
      },
    ],
  ])("%s counts cached tokens once", (_, attributes) => {
    expect(only(attributes).models).toMatchObject([{ model: "m", usage }]);
  });

  test("cache writes for an hour, which cost more, are kept apart", () => {
    const split = { ephemeral_5m_input_tokens: 30, ephemeral_1h_input_tokens: 70 };
    const stated = { input_tokens: 5, cache_creation_input_tokens: 100, cache_creation: split };
    for (const attributes of [
      { ...aiSdk, "ai.usage.inputTokens": 5, "ai.response.providerMetadata": json({ anthropic: { usage: stated } }) },
      {
        "langsmith.span.kind": "llm",
        "gen_ai.usage.input_tokens": 105,
        "gen_ai.usage.input_token_details": json({ cache_creation: 0, ...split }),
      },
    ]) {
      expect(only(attributes).models[0].usage).toEqual({
        inputTokens: 105,
        cacheWriteTokens: 100,
        cacheWrite1hTokens: 70,
      });
    }
  });

  test("an agent's totals, a failed request and a client's copy of a request are not counted", () => {
    const tokens = { "gen_ai.usage.input_tokens": 10, "gen_ai.usage.output_tokens": 2 };
    const { models } = read(
      traces([
        span(2, chat("m"), { parent: 1, error: "overloaded" }),
        span(4, chat("m", tokens), { parent: 3 }),
        span(3, chat("m", tokens), { parent: 1 }),
        span(1, agent("m", tokens)),
      ]),
    );
    expect(models).toMatchObject([{ usage: { inputTokens: 10 } }]);
  });
});

describe("calls that never ran, in AI SDK 7", () => {
  const call = (id, name) => ({ type: "tool_call", id, name, arguments: { path: 7 } });
  const step = (id, name, response) => [
    { role: "assistant", parts: [call(id, name)] },
    { role: "tool", parts: [{ type: "tool_call_response", id, response }] },
  ];
  const prompt = (...steps) => ({ "gen_ai.input.messages": json(steps.flat()) });
  const invalid = step("c1", "read", "AI_InvalidToolInputError: Invalid input for tool read: expected string");

  test("one counts once, under the model that made it, though retries and later steps repeat it", () => {
    const { tools } = read(
      traces([span(1, chat("first", { "gen_ai.output.messages": json([invalid[0]]) }))]),
      traces([span(2, chat("second", prompt(invalid)), { error: "overloaded" })]),
      traces([span(3, chat("second", prompt(invalid)), { from: 70_000 })]),
      traces([span(4, chat("second", prompt(invalid, step("c2", "read", "fine"))), { from: 80_000 })]),
    );
    expect(tools).toMatchObject([
      { tool: "read", model: "first", arguments: { path: 7 }, error: { type: "AI_InvalidToolInputError" } },
    ]);
  });

  test("a denial is the user's doing", () => {
    const { tools } = only(chat("m", prompt(step("c1", "rm", { denied: true, reason: "Not that one" }))));
    expect(tools).toMatchObject([{ tool: "rm", model: "m", error: { class: "UserAborted" } }]);
  });

  test("a tool that passes on another tool's refusal is left to its own span", () => {
    expect(only(chat("m", prompt(step("c1", "task", "Invalid input for tool read: no")))).tools).toEqual([]);
  });
});

describe("context", () => {
  test("the resource gives the service, environment, version, labels and experiments", () => {
    const resource = {
      "service.name": "coder",
      "service.version": "1.4.2",
      "deployment.environment.name": "staging",
      "os.type": "linux",
      "toolnines.experiment.prompt": "short",
    };
    const own = { "session.id": "s1", "user.id": "u1", "ai.telemetry.metadata.label.plan": "pro" };
    expect(read(traces([span(1, tool("grep", own))], resource)).tools).toMatchObject([
      {
        service: "coder",
        harnessVersion: "1.4.2",
        environment: "staging",
        sessionId: "s1",
        userId: "u1",
        labels: { os: "linux", plan: "pro" },
        experiments: { prompt: "short" },
      },
    ]);
  });

  test("what only the root says reaches its calls later, and its session becomes their parent", () => {
    const root = agent("m", {
      "gen_ai.conversation.id": "s1",
      "user.id": "u1",
      "toolnines.experiment.prompt": "short",
    });
    expect(read(traces([span(2, tool("grep"), { parent: 1 })]), traces([span(1, root)])).tools).toMatchObject([
      { sessionId: TRACE, parentSessionId: "s1", userId: "u1", experiments: { prompt: "short" } },
    ]);
  });

  test("labels past the limit are dropped and the call is kept", () => {
    const many = (prefix) =>
      Object.fromEntries(Array.from({ length: 70 }, (_, n) => [`toolnines.label.${prefix}${n}`, "x"]));
    const [call] = read(traces([span(1, tool("grep", many("a")))], many("b"))).tools;
    expect(Object.keys(call.labels)).toHaveLength(64);
  });
});
