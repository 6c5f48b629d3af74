import { expect, test } from "vitest";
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
  ["aborted", "aborted"],
  ["aborted runs: 0", undefined],
])("the result %j fails with %j", (text, failure) => {
  expect(readCodexOutput(text).failure).toBe(failure);
});

test("each call has the model of its turn, and the events that repeat it are not counted", async () => {
  const { calls, messages } = await readOne(lines(PARENT));
  expect(calls).toMatchObject([
    { model: "gpt-a", error: { message: "Exit code 2\nno such file" }, arguments: { cmd: "ls" }, durationMs: 2000 },
    { model: "gpt-b", status: "ok", time: at(32), sessionId: "parent", harnessVersion: "0.130.0", service: "codex" },
  ]);
  expect(messages).toMatchObject([{ text: "Fix it", opening: true }]);
});

test("usage is how much the totals grew: a repeated total is no request, and a total that starts again is one", async () => {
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
