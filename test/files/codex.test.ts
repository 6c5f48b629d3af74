import { describe, expect, test } from "vitest";
import { readCodexOutput } from "../../src/intake/files/formats/codex-output.ts";
import { digestChange } from "../../src/sdk/code-change.ts";
import { at, lines, readFolder, readOne } from "./support.ts";

const record = (second: number, type: string, payload: object) => ({ timestamp: at(second), type, payload });
const meta = (second: number, id: string, more = {}) =>
  record(second, "session_meta", { id, timestamp: at(second), cli_version: "0.130.0", cwd: "/src/shop", ...more });
function turn(second: number, model: string) {
  const hex = Date.parse(at(second)).toString(16).padStart(12, "0");
  return record(second, "turn_context", { model, turn_id: `${hex.slice(0, 8)}-${hex.slice(8)}-7000-8000-0` });
}
const said = (second: number, text: string) =>
  record(second, "response_item", { type: "message", role: "user", content: [{ type: "input_text", text }] });
function call(second: number, output: unknown, fields = {}) {
  const id = { call_id: `call_${`${second}`.padStart(24, "0")}` };
  return [
    record(second, "response_item", {
      type: "function_call",
      name: "exec_command",
      arguments: '{"cmd":"ls"}',
      ...id,
      ...fields,
    }),
    record(second, "event_msg", { type: "exec_command_end", ...id }),
    record(second + 2, "response_item", { type: "function_call_output", output, ...id }),
  ];
}
const tokens = (second: number, total: number, last = total) =>
  record(second, "event_msg", {
    type: "token_count",
    info: { total_token_usage: { input_tokens: total }, last_token_usage: { input_tokens: last } },
  });
const exited = (code: number, output = "") =>
  `Chunk ID: ab12\nWall time: 0.5 seconds\nProcess exited with code ${code}\nOriginal token count: 3\nOutput:\n${output}`;

const PARENT = [
  meta(0, "parent"),
  said(1, "<environment_context>…</environment_context>"),
  turn(2, "gpt-a"),
  said(3, "Fix it"),
  ...call(10, exited(2, "no such file")),
  tokens(13, 100),
  turn(20, "gpt-b"),
  ...call(30, [{ type: "input_text", text: exited(0) }]),
  tokens(33, 250, 150),
];
const FORK = [
  meta(600, "fork", { source: { subagent: { thread_spawn: { parent_thread_id: "parent" } } } }),
  ...PARENT.map((copied) => ({ ...copied, timestamp: at(600) })),
  turn(600, "gpt-b"),
  said(600, "The subagent's task"),
  ...call(601, exited(0)),
  tokens(604, 450, 200),
];

test.each([
  [exited(0, "Process exited with code 1"), undefined],
  [exited(1, "boom"), "Exit code 1\nboom"],
  [`Command: sh -c 'a\nProcess exited with code 9'\n${exited(0)}`, undefined],
  [`Command: sh -c 'a\nb'\n${exited(-1)}`, "Exit code -1"],
  ["Chunk ID: a\nWall time: 1 seconds\nProcess running with session ID 4\nOutput:\nExit code: 1", undefined],
  ["Exit code: 127\nWall time: 0 seconds\nOutput:\nnot found", "Exit code 127\nnot found"],
  ['{"output":"boom","metadata":{"exit_code":1,"duration_seconds":0.1}}', "Exit code 1\nboom"],
  ['{"output":"fine","metadata":{"exit_code":0}}', undefined],
  ["apply_patch verification failed: no such line", "apply_patch verification failed: no such line"],
  ["Wall time: 3 seconds\naborted by user", "Wall time: 3 seconds\naborted by user"],
  ["Wall time: 1 seconds\nOutput:\ntool call error: gone", "tool call error: gone"],
  ["aborted", "aborted"],
  ["aborted runs: 0", undefined],
])("the result %j fails with %j", (text, failure) => {
  expect(readCodexOutput(text).failure).toBe(failure);
});

test("each call has the model of its turn, and the events that repeat it are not counted", async () => {
  const { calls, messages } = await readOne(lines(PARENT));
  expect(calls).toMatchObject([
    {
      model: "gpt-a",
      error: { message: "Exit code 2\nno such file" },
      arguments: { cmd: "ls" },
      durationMs: 2000,
      timeIsEnd: true,
    },
    { model: "gpt-b", status: "ok", time: at(32), sessionId: "parent", harnessVersion: "0.130.0", service: "codex" },
  ]);
  expect(messages).toMatchObject([{ text: "Fix it", opening: true }]);
});

test("a repeated total is no request, and a total that starts again is one", async () => {
  const noInfo = record(34, "event_msg", { type: "token_count", info: null });
  const { modelCalls } = await readOne(lines([...PARENT, noInfo, tokens(35, 250, 150), tokens(40, 70)]));
  expect(modelCalls.map(({ usage }) => usage?.inputTokens)).toEqual([100, 150, 70]);
  expect(modelCalls[1]).toMatchObject({
    toolsCalled: ["exec_command"],
    context: { toolResults: { exec_command: exited(2, "no such file").length } },
  });
});

test("a fork adds only its own events, and the parent's keep their times whichever folder comes first", async () => {
  const parent = await readOne(lines(PARENT));
  const { events } = await readFolder({ "a/rollout-2.jsonl": lines(FORK), "b/rollout-1.jsonl": lines(PARENT) });
  expect(events.slice(0, -2)).toEqual(parent.events);
  expect(events.slice(-2)).toMatchObject([
    { type: "tool_call", sessionId: "fork", parentSessionId: "parent", time: at(603) },
    { type: "model_call", usage: { inputTokens: 200 } },
  ]);
});

test("without its parent, a fork's copied history goes back to the parent's session and turns", async () => {
  const { calls } = await readOne(lines(FORK));
  expect(calls.map(({ sessionId, time }) => [sessionId, time?.slice(0, 19)])).toEqual([
    ["parent", at(2).slice(0, 19)],
    ["parent", at(20).slice(0, 19)],
    ["fork", at(603).slice(0, 19)],
  ]);
});

test("the format without envelopes is read, in order from the session's start", async () => {
  const items = call(1, '{"output":"","metadata":{"exit_code":1,"duration_seconds":0.25}}').map(
    ({ payload }) => payload,
  );
  const { calls } = await readOne(
    lines([{ id: "old", timestamp: at(0), instructions: null }, { record_type: "state" }, ...items]),
  );
  expect(calls).toMatchObject([{ sessionId: "old", status: "error", durationMs: 250, time: at(0.004) }]);
});

test("a patch that applied is a code change", async () => {
  const input = "*** Begin Patch\n*** Update File: a.go\n@@\n kept line\n-old line\n+fresh line\n*** End Patch";
  const patch = call(1, "Success.", { type: "custom_tool_call", name: "apply_patch", arguments: undefined, input });
  const { events } = await readOne(lines([meta(0, "s"), ...patch]), { withCodeChanges: true });
  expect(events.at(-1)).toMatchObject(
    digestChange({ repository: "shop", files: [{ path: "a.go", after: "fresh line" }] }),
  );
});

const event = (second: number, payload: object) => record(second, "event_msg", payload);
const completed = (second: number, item: object) => event(second, { type: "item_completed", item });
const callId = (second: number) => `call_${`${second}`.padStart(24, "0")}`;
const nestedId = (second: number) => `exec-00000000-0000-4000-8000-${`${second}`.padStart(12, "0")}`;
const ran = (second: number, cmd: string, code: number, more = {}) =>
  completed(second, {
    type: "CommandExecution",
    id: nestedId(second),
    command: ["/bin/bash", "-lc", cmd],
    source: "unified_exec_startup",
    status: code ? "failed" : "completed",
    aggregated_output: "out",
    exit_code: code,
    duration: { secs: 1, nanos: 5e8 },
    ...more,
  });
/** A call with these records between it and its result. */
function around(second: number, output: string, between: object[], fields = {}) {
  const [made, , result] = call(second, output, fields);
  return [made, ...between, result];
}
const script = (second: number, output: string, between: object[] = [], input = "text(1)") =>
  around(second, output, between, { type: "custom_tool_call", name: "exec", arguments: undefined, input });
const [DONE, FAILED] = ["Script completed\nOutput:\n", "Script failed\nOutput:\nprinted\nScript error:\n"];
const outcomes = (calls) => calls.map(({ tool, error }) => (error ? `${tool}: ${error.message}` : tool));
const session = (...records: object[]) => readOne(lines([meta(0, "s"), turn(1, "gpt-a"), ...records]));
const mcpResult = (text: string, isError: boolean) => ({ content: [{ type: "text", text }], isError });

test.each([
  ["mcp_tool_call_end", { result: { Ok: mcpResult("dry", false) } }, undefined],
  ["mcp_tool_call_end", { result: { Ok: mcpResult("HTTP 503", true) } }, "HTTP 503"],
  ["mcp_tool_call_end", { result: { Err: "timed out" } }, "timed out"],
  ["McpToolCall", { status: "completed", result: mcpResult("dry", false) }, undefined],
  ["McpToolCall", { status: "failed", result: mcpResult("HTTP 503", true) }, "HTTP 503"],
  ["McpToolCall", { status: "failed", error: { message: "timed out" } }, "timed out"],
  ["patch_apply_end", { success: false, stderr: "read-only" }, "read-only"],
  ["FileChange", { status: "declined" }, "The call was rejected by user"],
  ["DynamicToolCall", { success: false, content_items: [{ text: "no such row" }] }, "no such row"],
])("a call whose report is %s with %j fails with %j", async (type, fields, message) => {
  const report = type.includes("_")
    ? event(3, { type, call_id: callId(2), ...fields })
    : completed(3, { type, id: callId(2), ...fields });
  const { calls, warnings } = await session(...around(2, "Wall time: 1 seconds\nOutput:\n", [report], { name: "t" }));
  expect([outcomes(calls), warnings]).toEqual([[message ? `t: ${message}` : "t"], []]);
});

test.each([
  [
    "the calls that it made",
    script(2, DONE, [ran(3, "ls", 0), ran(4, "make", 2)]),
    ["exec_command", "exec_command: Exit code 2\nout"],
  ],
  ["once a call that is reported twice", script(2, DONE, Array(2).fill(ran(3, "ls", 0))), ["exec_command"]],
  ["itself, if it made none", script(2, DONE), ["exec"]],
  [
    "both, if it had an error of its own",
    script(2, `${FAILED}x is not defined`, [ran(3, "ls", 0)]),
    ["exec_command", "exec: x is not defined"],
  ],
  [
    "one failure, if it passed a call's on",
    script(2, `${FAILED}Exit code: 2`, [ran(3, "make", 2)]),
    ["exec_command: Exit code 2\nout"],
  ],
  [
    "the tool that refused it",
    script(2, `${FAILED}apply_patch verification failed`),
    ["apply_patch: apply_patch verification failed"],
  ],
  ["none of the user's commands", script(2, DONE, [ran(3, "ls", 1, { source: "user_shell" })]), ["exec"]],
  ["a command that ends after it", [...script(2, DONE), ran(9, "make", 1)], ["exec", "exec_command: Exit code 1\nout"]],
  [
    "its calls, if it never answered",
    [script(2, "")[0], ran(3, "ls", 0), event(4, { type: "turn_aborted" })],
    ["exec_command"],
  ],
  [
    "the calls that it made while it was waited for",
    [...script(2, "Script running with cell ID 1"), ...around(5, DONE, [ran(6, "make", 1)], { name: "wait" })],
    ["exec", "exec_command: Exit code 1\nout"],
  ],
])("a script counts as %s", async (_, records, expected) => {
  expect(outcomes((await session(...records)).calls)).toEqual(expected);
});

test("one call of a script has the script's id, which is how the first release knew it", async () => {
  const { calls } = await session(...script(2, DONE, [ran(3, "ls", 0), ran(4, "make", 0)]));
  expect(calls).toMatchObject([
    { id: `transcript:${callId(2)}`, arguments: { cmd: "ls" }, durationMs: 1500, model: "gpt-a" },
    { id: `transcript:${nestedId(4)}` },
  ]);
});

test("a process that outlives its call fails once, in the call that sees it end", async () => {
  const running = "Wall time: 1 seconds\nProcess running with session ID 4\nOutput:\n";
  const { calls } = await session(
    ...script(2, DONE),
    ...around(5, running, []),
    ...around(10, exited(1), [ran(11, "make", 1, { id: callId(5) })], { name: "write_stdin" }),
  );
  expect(outcomes(calls)).toEqual(["exec", "exec_command", "write_stdin: Exit code 1"]);
});

test("a patch that a script applied is a code change", async () => {
  const changes = { "/src/shop/a.go": { type: "update", unified_diff: "@@\n kept line\n-old line\n+fresh line\n" } };
  const patch = completed(3, { type: "FileChange", id: nestedId(3), status: "completed", changes });
  const { events } = await readOne(lines([meta(0, "s"), ...script(2, DONE, [patch])]), { withCodeChanges: true });
  expect(events.at(-1)).toMatchObject(
    digestChange({ repository: "shop", files: [{ path: "/src/shop/a.go", after: "fresh line" }] }),
  );
});

const recorded = (second: number, input: number) =>
  record(second, "token_usage_record", { response_id: `resp_${second}`, usage: { input_tokens: input } });
const inputs = ({ modelCalls }) => modelCalls.map(({ usage }) => usage.inputTokens);

test.each([
  [
    "two counters alternate",
    [tokens(2, 10), tokens(3, 9020, 20), tokens(4, 40, 30), tokens(5, 9060, 40)],
    [10, 20, 30, 40],
  ],
  [
    "an old count comes again in a later turn",
    [tokens(2, 10), tokens(3, 30, 20), turn(4, "m"), tokens(5, 10)],
    [10, 20],
  ],
  ["two requests are alike", [tokens(2, 10), tokens(3, 20, 10)], [10, 10]],
  ["the total stands still", [tokens(2, 10), tokens(3, 10, 7), tokens(4, 10, 0)], [10, 7]],
  [
    "only totals are given",
    [10, 10, 25].map((total) =>
      event(2, { type: "token_count", info: { total_token_usage: { input_tokens: total } } }),
    ),
    [10, 15],
  ],
  [
    "a compaction has a record and no count",
    [recorded(2, 10), tokens(3, 10), recorded(4, 99), tokens(5, 10), event(6, { type: "task_complete" })],
    [10, 99],
  ],
])("each request counts once when %s", async (_, records, expected) => {
  expect(inputs(await session(...records))).toEqual(expected);
});

describe("a fork with no turn ids and no copy of its parent's header", () => {
  const history = [said(2, "Count"), ...call(4, exited(0)), tokens(7, 100)];
  const copyAt = (second: number, records) => records.map((copied) => ({ ...copied, timestamp: at(second) }));
  const more = [said(610, "Again"), tokens(613, 300, 200)];
  const files = {
    "1.jsonl": lines([meta(0, "a"), ...history]),
    "2.jsonl": lines([meta(600, "b", { forked_from_id: "a" }), ...copyAt(600, history), ...more]),
    "3.jsonl": lines([
      meta(900, "c", { forked_from_id: "b" }),
      ...copyAt(900, [...history, ...more]),
      tokens(910, 700, 400),
    ]),
  };

  test("adds only its own events, and so does a fork of it", async () => {
    const { modelCalls, messages } = await readFolder(files);
    expect(modelCalls.map(({ sessionId, usage }) => [sessionId, usage?.inputTokens])).toEqual([
      ["a", 100],
      ["b", 200],
      ["c", 400],
    ]);
    expect(messages.map(({ text }) => text)).toEqual(["Count", "Again"]);
  });

  test("gives its copy the parent's ids when it is read alone", async () => {
    const [parent, fork] = [await readOne(files["1.jsonl"]), await readOne(files["2.jsonl"])];
    const identities = ({ events }) => events.map(({ id, sessionId }) => [id, sessionId]);
    expect(identities(fork).slice(0, 3)).toEqual(identities(parent));
  });

  test("may leave the copy its own times", async () => {
    const { modelCalls } = await readOne(lines([meta(600, "b", { forked_from_id: "a" }), ...history, ...more]));
    expect(modelCalls).toMatchObject([{ sessionId: "a", time: at(7) }, { sessionId: "b" }]);
  });
});

test("a fork that points into its parent's file has no copy, and does not count the total that it starts from", async () => {
  const start = meta(600, "b", { forked_from_id: "a", history_base: { thread_id: "a" } });
  const read = await readOne(lines([start, tokens(600, 300, 200), ...call(600, exited(0)), tokens(603, 700, 400)]));
  expect([inputs(read), read.calls[0]?.sessionId]).toEqual([[400], "b"]);
});

test.each([
  ["a command's result", around(2, "status=3", [])],
  ["a tool call or result", call(2, "", { type: "new_call" })],
  ["the record of a command", [completed(2, { type: "NewExecution", exit_code: 1 })]],
  ["a token count", [event(2, { type: "token_count", info: { last_token_usage: { prompt: 5 } } })]],
  ["a turn has no token count", [...call(2, exited(0)), event(5, { type: "task_complete" })]],
  ["did not record the commands", script(2, DONE, [], "await tools.exec_command({})")],
])("what cannot be counted right gives a warning: %s", async (words, records) => {
  expect((await session(...records)).warnings).toContainEqual(expect.stringContaining(words));
});
