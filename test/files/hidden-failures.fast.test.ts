import { describe, expect, test } from "vitest";
import { log, logs, span, tool, traces } from "../otlp/support.ts";
import { at, lines, readOne } from "./support.ts";

const claudeCode = (content, toolUseResult?) => [
  {
    ...{ type: "assistant", uuid: "a", sessionId: "s", timestamp: at(0) },
    message: {
      id: "m",
      role: "assistant",
      model: "m",
      content: [{ type: "tool_use", id: "c", name: "find", input: {} }],
    },
  },
  {
    ...{ type: "user", uuid: "b", sessionId: "s", timestamp: at(1), toolUseResult },
    message: { role: "user", content: [{ type: "tool_result", tool_use_id: "c", content, is_error: false }] },
  },
];
const codex = (output) => [
  { timestamp: at(0), type: "session_meta", payload: { id: "s", cli_version: "0.1", originator: "codex" } },
  {
    timestamp: at(1),
    type: "response_item",
    payload: { type: "function_call", call_id: "c", name: "find", arguments: "{}" },
  },
  { timestamp: at(2), type: "response_item", payload: { type: "function_call_output", call_id: "c", output } },
];
const chat = (content) => [
  { role: "assistant", tool_calls: [{ id: "c", function: { name: "find", arguments: "{}" } }] },
  { role: "tool", tool_call_id: "c", content },
];

const SOURCES = {
  events: (result) => [{ tool: "find", status: "ok", result }],
  "Claude Code": claudeCode,
  Codex: (result) => codex(`Wall time: 0.1 seconds\nOutput:\n${JSON.stringify([{ type: "text", text: result }])}`),
  pi: (text) => [
    { type: "session", version: 3, id: "s", timestamp: at(0), cwd: "/repo" },
    {
      ...{ type: "message", id: "a", parentId: null, timestamp: at(1) },
      message: { role: "assistant", model: "m", content: [{ type: "toolCall", id: "c", name: "find", arguments: {} }] },
    },
    {
      ...{ type: "message", id: "b", parentId: "a", timestamp: at(2) },
      message: { role: "toolResult", toolCallId: "c", isError: false, content: [{ type: "text", text }] },
    },
  ],
  ATIF: (content) => [
    {
      schema_version: "ATIF-v1.2",
      steps: [
        {
          source: "agent",
          tool_calls: [{ tool_call_id: "c", function_name: "find", arguments: {} }],
          observation: { results: [{ source_call_id: "c", content }] },
        },
      ],
    },
  ],
  "a chat log": (content) => [{ messages: chat(content) }],
  "OTLP spans": (result) => [traces([span(1, tool("find", { "gen_ai.tool.call.result": result }))])],
  "Codex's OTLP logs": (output) => [
    logs([
      log(0, {
        "event.name": "codex.tool_result",
        "conversation.id": "s",
        call_id: "c",
        tool_name: "find",
        success: "true",
        output,
      }),
    ]),
  ],
};

async function callIn(records, resultRules?) {
  const { calls } = await readOne(lines(records), { resultRules });
  expect(calls).toHaveLength(1);
  expect(calls[0]).not.toHaveProperty("result", expect.anything());
  return calls[0];
}

describe.each(Object.entries(SOURCES))("in %s", (_, recordsOf) => {
  const swallowed = '{"success": false, "message": "no cart"}';

  test("an error that is returned is a hidden failure, and one that is mentioned is not", async () => {
    expect(await callIn(recordsOf(swallowed))).toMatchObject({ status: "ok", hiddenError: { message: "no cart" } });
    expect((await callIn(recordsOf("cart.ts:4: Error: no cart"))).hiddenError).toBeUndefined();
  });

  test("users' rules apply", async () => {
    expect((await callIn(recordsOf(swallowed), { ignoreTools: ["fi*"] })).hiddenError).toBeUndefined();
    const found = await callIn(recordsOf("Sorry, no"), { shapes: [{ matches: "Sorry*" }] });
    expect(found.hiddenError).toEqual({ message: "Sorry, no" });
  });
});

test.each([
  ["Claude Code", claudeCode("Error: as the test expects", { stdout: "Error: as the test expects" })],
  ["Codex", codex("Exit code: 0\nWall time: 1 seconds\nOutput:\nError: as the test expects")],
  ["a chat log", [{ messages: chat("Error handling in Go: a guide") }]],
])("in %s, output that only starts like an error is a success", async (_, records) => {
  const { status, hiddenError } = await callIn(records);
  expect([status, hiddenError]).toEqual(["ok", undefined]);
});
