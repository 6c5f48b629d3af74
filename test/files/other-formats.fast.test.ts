import { expect, test } from "vitest";
import { at, lines, readFolder, readOne } from "./support.ts";

const step = (id: string, content: string | undefined, more = {}) => ({
  source: "agent",
  message: "",
  tool_calls: [{ tool_call_id: id, function_name: "bash", arguments: { command: "ls" } }],
  observation: content === undefined ? undefined : { results: [{ source_call_id: id, content }] },
  ...more,
});
const trajectory = (task: string) =>
  JSON.stringify(
    {
      schema_version: "ATIF-v1.6",
      session_id: "same-in-every-file",
      agent: { name: "pilot", version: "3", model_name: "m1", tool_definitions: [{ function: { name: "bash" } }] },
      steps: [
        { source: "user", message: task },
        step("1", "a.txt", { metrics: { prompt_tokens: 90, cached_tokens: 10, completion_tokens: 5, cost_usd: 0.01 } }),
        step("2", "no such file\n[error] tool reported failure", { model_name: "m2" }),
        step("3", "Exit code: 1\nWall time: 1 seconds\nOutput:\nboom"),
        step("4", undefined),
      ],
    },
    null,
    2,
  );

test("an ATIF trajectory gives its answered calls, their failures, usage and tools on offer, in order", async () => {
  const { events, calls, modelCalls } = await readOne(trajectory("List"));
  expect(calls).toMatchObject([
    { status: "ok", model: "m1", service: "pilot", harnessVersion: "3" },
    { error: { message: "no such file" }, model: "m2" },
    { error: { message: "Exit code 1\nboom" } },
  ]);
  expect(modelCalls[0]).toMatchObject({
    usage: { inputTokens: 90, cachedInputTokens: 10, outputTokens: 5 },
    costUsd: 0.01,
    toolsOffered: { bash: expect.any(Number) },
  });
  const times = events.map(({ time }) => time);
  expect(times).toEqual([...new Set(times)].sort());
});

test("trajectories that share a session id and call ids stay apart, and a copy of one does not", async () => {
  const { calls } = await readFolder({
    "a.json": trajectory("A"),
    "b.json": trajectory("B"),
    "c.json": trajectory("A"),
  });
  expect(calls).toHaveLength(6);
});

const exchange = (name: string, content: string) => [
  { role: "assistant", content: null, tool_calls: [{ id: "call_1", function: { name, arguments: '{"id":7}' } }] },
  { role: "tool", tool_call_id: "call_1", content },
];
const CHAT = [{ role: "user", content: "Hi" }, ...exchange("find", "{}"), ...exchange("book", "Error: no seat")];

test("tau-bench's repeated ids and identical trials are all counted, and its rewards are eval results", async () => {
  const runs = [0, 1].map((trial) => ({ task_id: 0, trial, reward: trial, traj: CHAT }));
  const { events, calls } = await readOne(JSON.stringify(runs), { model: "gpt-4o" });
  const trial = [
    { tool: "find", status: "ok", arguments: { id: 7 }, model: "gpt-4o" },
    { tool: "book", error: { message: "Error: no seat" } },
  ];
  expect(calls).toMatchObject([...trial, ...trial]);
  expect(events.filter(({ type }) => type === "eval_result")).toMatchObject([
    { suite: "tau-bench", task: "0", score: 0, sessionId: calls[0]?.sessionId },
    { score: 1, sessionId: calls[2]?.sessionId },
  ]);
});

test("tau2-bench gives times and usage, and a simulated user's calls go to that user's model", async () => {
  const messages = [
    {
      role: "assistant",
      tool_calls: [{ id: "1", name: "find" }],
      timestamp: "2026-03-02T10:00:00.000000",
      usage: { prompt_tokens: 9 },
    },
    { role: "tool", id: "1", content: "no such user", error: true, timestamp: "2026-03-02T10:00:02.000000" },
    { role: "user", tool_calls: [{ id: "2", name: "reboot", requestor: "user" }] },
    { role: "tool", id: "2", content: "done" },
  ];
  const info = { agent_info: { llm: "agent" }, user_info: { llm: "player" } };
  const { calls, modelCalls } = await readOne(JSON.stringify({ info, simulations: [{ id: "x", messages }] }));
  expect(calls).toMatchObject([
    { model: "agent", status: "error", time: at(2), durationMs: 2000 },
    { model: "player", status: "ok", labels: { requestor: "user" } },
  ]);
  expect(modelCalls).toMatchObject([{ model: "agent", usage: { inputTokens: 9 } }]);
});

test("chat messages are read from a bare list, or a conversation a line, also in Anthropic's blocks", async () => {
  expect((await readOne(JSON.stringify(CHAT))).calls).toHaveLength(2);
  const blocks = [
    { role: "assistant", content: [{ type: "tool_use", id: "t", name: "edit", input: { line: 1 } }] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "t", content: "no match", is_error: true }] },
  ];
  const { calls } = await readOne(lines([{ messages: CHAT }, { model: "opus", messages: blocks }]));
  expect(calls).toHaveLength(3);
  expect(calls[2]).toMatchObject({
    tool: "edit",
    model: "opus",
    arguments: { line: 1 },
    error: { message: "no match" },
  });
});

function otlp(spanId: string, attributes: Record<string, string>, more = {}) {
  const nanos = (second: number) => `${Date.parse(at(second))}000000`;
  const span = {
    traceId: "1".repeat(32),
    spanId: spanId.repeat(16),
    parentSpanId: "f".repeat(16),
    name: "span",
    startTimeUnixNano: nanos(Number(spanId)),
    endTimeUnixNano: nanos(Number(spanId) + 1),
    attributes: Object.entries(attributes).map(([key, stringValue]) => ({ key, value: { stringValue } })),
    ...more,
  };
  return { resourceSpans: [{ scopeSpans: [{ spans: [span] }] }] };
}

test("in OTLP files a call finds its model in a later file, and a misshapen request is refused alone", async () => {
  const tool = { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "grep" };
  const { calls, rejected } = await readFolder({
    "1.json": lines([otlp("3", tool, { status: { code: 2, message: "boom" } }), { resourceSpans: 7 }]),
    "2.json": JSON.stringify(otlp("1", { "gen_ai.operation.name": "chat", "gen_ai.request.model": "m1" }), null, 2),
  });
  expect(calls).toMatchObject([{ tool: "grep", model: "m1", status: "error" }]);
  expect(rejected).toEqual([expect.stringMatching(/^1\.json:2: /)]);
});

test("a trace from Tempo is read, and each OTLP file with no call in it is named", async () => {
  const tool = { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "grep" };
  const { calls, warnings } = await readFolder({
    "1.json": JSON.stringify({ batches: otlp("3", tool).resourceSpans }, null, 2),
    "2.json": lines([otlp("1", { "http.method": "GET" }), otlp("2", {})]),
    "3.json": lines([{ resourceMetrics: [] }]),
  });
  expect(calls).toMatchObject([{ tool: "grep" }]);
  expect(warnings).toEqual([
    expect.stringMatching(/^2\.json.*2 spans, but no tool call or model call/),
    expect.stringMatching(/^3\.json.*no spans or log records/),
  ]);
});

test.each([
  [{ output: "no rule", exit_code: 2, error: null }, "Exit code 2\nno rule"],
  [{ stdout: "", stderr: "denied", returncode: -9 }, "Exit code -9\ndenied"],
  [{ stdout: "", stderr: "denied", code: 2 }, "Exit code 2\ndenied"],
  [{ ExitCode: 3 }, "Exit code 3"],
  [{ code: 200, output: "fine" }, undefined],
  [{ exitCode: "1" }, "Exit code 1"],
  [{ output: "boom", metadata: { exit_code: 1 } }, "Exit code 1\nboom"],
  [{ content: [{ type: "text", text: "HTTP 503" }], isError: true }, "HTTP 503"],
  [{ is_error: true, code: 7 }, '{"is_error":true,"code":7}'],
  [{ output: '{"exit_code":1}', exit_code: 0, isError: false }, undefined],
  [{ exit_code: null, failed: 0 }, undefined],
  [{ jobs: [{ exit_code: 1 }] }, undefined],
])("in a chat log, the result %j fails with %j", async (result, message) => {
  const asked = { role: "assistant", tool_calls: ["a", "b", "c"].map((id) => ({ id, function: { name: "run" } })) };
  const messages = [
    asked,
    { role: "tool", tool_call_id: "a", content: JSON.stringify(result) },
    { role: "tool", tool_call_id: "b", content: result },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "c", content: JSON.stringify(result) }] },
  ];
  const { calls } = await readOne(lines([{ messages }]));
  expect(calls.map(({ error }) => error?.message)).toEqual([message, message, message]);
});

test.each([
  { prompt_tokens: 100, prompt_tokens_details: { cached_tokens: 60 }, completion_tokens: 5 },
  { input_tokens: 100, input_tokens_details: { cached_tokens: 60 }, output_tokens: 5 },
  { input_tokens: 40, cache_read_input_tokens: 60, output_tokens: 5 },
])("a chat message's usage may be %j", async (usage) => {
  const messages = [
    { role: "user", content: "Hi" },
    { role: "assistant", content: "Hello", usage },
  ];
  const { modelCalls } = await readOne(lines([{ messages }]));
  expect(modelCalls).toMatchObject([{ usage: { inputTokens: 100, cachedInputTokens: 60, outputTokens: 5 } }]);
});
