import { expect, test } from "vitest";
import { digestChange } from "../../src/sdk/code-change.ts";
import { at, lines, readFolder, readOne } from "./support.ts";

const header = (second: number, id: string, more = {}) => ({
  type: "session",
  version: 3,
  id,
  timestamp: at(second),
  cwd: "/src/shop",
  ...more,
});
const entry = (second: number, message: object) => ({
  type: "message",
  id: `${second}`,
  parentId: null,
  timestamp: at(second),
  message,
});
const usage = (total: number) => ({ input: 10, cacheRead: 100, cacheWrite: 20, output: 5, cost: { total } });
const asks = (second: number, name: string, input = {}, more = {}) =>
  entry(second, {
    role: "assistant",
    model: "sonnet",
    content: [{ type: "toolCall", id: "call_0", name, arguments: input }],
    usage: usage(0.5),
    timestamp: Date.parse(at(second - 1)),
    ...more,
  });
const answers = (second: number, text: string, isError?: boolean) =>
  entry(second, { role: "toolResult", toolCallId: "call_0", content: [{ type: "text", text }], isError });

const HISTORY = [
  entry(1, { role: "user", content: "Test it" }),
  asks(3, "bash", { command: "make" }),
  answers(5, "Command exited with code 2", true),
  entry(6, { role: "bashExecution", command: "ls", exitCode: 1 }),
  asks(7, "read", {}, { usage: usage(0) }),
  answers(8, "rows", false),
];

test("calls, responses and messages are read, and a cost of 0 is left to the price list", async () => {
  const { calls, modelCalls, messages, warnings } = await readOne(lines([header(0, "s"), ...HISTORY]));
  expect(warnings).toEqual([]);
  expect(calls).toMatchObject([
    {
      tool: "bash",
      error: { message: "Command exited with code 2" },
      durationMs: 2000,
      timeIsEnd: true,
      model: "sonnet",
    },
    { tool: "read", status: "ok", sessionId: "s", service: "pi" },
  ]);
  expect(modelCalls).toMatchObject([
    { usage: { inputTokens: 130, cachedInputTokens: 100, cacheWriteTokens: 20 }, costUsd: 0.5, durationMs: 1000 },
    { costUsd: undefined, toolsCalled: ["read"] },
  ]);
  expect(messages).toMatchObject([{ text: "Test it", opening: true }]);
});

test("a fork adds only its own events, and alone gives the rest to its parent", async () => {
  const fork = lines([
    header(60, "f", { parentSession: "/x/2026-03-02T10-00-00-000Z_s.jsonl" }),
    ...HISTORY,
    asks(62, "ls"),
  ]);
  const both = await readFolder({ "1.jsonl": lines([header(0, "s"), ...HISTORY]), "2.jsonl": fork });
  expect(both.modelCalls.map(({ sessionId }) => sessionId)).toEqual(["s", "s", "f"]);
  expect((await readOne(fork)).events).toEqual(both.events);
});

test("a compaction costs tokens, and a request that failed before its answer does not", async () => {
  const refused = asks(2, "bash", {}, { stopReason: "error", usage: { input: 0, output: 0 } });
  const compaction = { type: "compaction", timestamp: at(3), summary: "So far", usage: usage(2) };
  const { modelCalls, warnings } = await readOne(lines([header(0, "s"), refused, compaction, asks(5, "ls")]));
  expect([modelCalls.map(({ costUsd }) => costUsd), warnings]).toEqual([[2, 0.5], []]);
});

test("an edit is a code change", async () => {
  const edit = asks(2, "edit", { path: "a.go", edits: [{ oldText: "old line", newText: "fresh line" }] });
  const { events } = await readOne(lines([header(0, "s"), edit, answers(3, "", false)]), { withCodeChanges: true });
  expect(events.at(-1)).toMatchObject(
    digestChange({ repository: "shop", files: [{ path: "a.go", after: "fresh line" }] }),
  );
});

test.each([
  ["its version", [header(0, "s", { version: 4 })]],
  ["a result's outcome", [asks(2, "ls"), answers(3, "")]],
  ["a response's usage", [asks(2, "ls", {}, { usage: { prompt: 5 } })]],
  ["could not be paired", [answers(3, "", false)]],
])("what cannot be counted right gives a warning: %s", async (words, records) => {
  expect((await readOne(lines(records))).warnings).toEqual([expect.stringContaining(words)]);
});
