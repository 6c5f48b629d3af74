import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { digestChange } from "../../src/sdk/code-change.ts";
import { at, claude, lines, readFolder, readOne } from "./support.ts";

const { user, assistant, use, result } = claude;
const usage = (output: number) => ({
  id: "msg_0123456789abcdefgh",
  usage: { input_tokens: 3, cache_creation_input_tokens: 20, cache_read_input_tokens: 100, output_tokens: output },
});

const SESSION = [
  { type: "some-new-record" },
  user(0, "Fix the build"),
  assistant(1, use("1", "Bash", { command: "make" }), usage(5)),
  assistant(2, use("2", "Read"), usage(40)),
  user(3, result("2", [{ type: "text", text: "12345" }])),
  user(7, result("1", "Exit code 2\nno rule", true)),
  assistant(8, use("3", "Grep"), { model: "sonnet" }),
];

test("calls are paired with their results by id, and one without a result is no event", async () => {
  const { calls, rejected, warnings } = await readOne(lines(SESSION));
  expect([rejected, warnings]).toEqual([[], []]);
  expect(calls).toMatchObject([
    { tool: "Read", status: "ok", resultSize: 5, durationMs: 1000, timeIsEnd: true },
    {
      tool: "Bash",
      status: "error",
      error: { message: "Exit code 2\nno rule" },
      arguments: { command: "make" },
      time: at(7),
      durationMs: 6000,
      model: "opus",
      sessionId: "main",
      harnessVersion: "2.1.0",
      service: "claude-code",
    },
  ]);
});

test("a response that is split over records is one model call, with its last usage and the context before it", async () => {
  const { modelCalls } = await readOne(lines(SESSION));
  expect(modelCalls).toMatchObject([
    {
      usage: { inputTokens: 123, cachedInputTokens: 100, cacheWriteTokens: 20, outputTokens: 40 },
      toolsCalled: ["Bash", "Read"],
    },
    { model: "sonnet", context: { user: 13, assistant: 19, toolResults: { Read: 5, Bash: 19 } } },
  ]);
  expect(modelCalls[0]?.context).toEqual({ user: 13, toolResults: {} });
});

test("compaction empties the context, and a message that Claude Code made up is no model call", async () => {
  const { modelCalls } = await readOne(
    lines([
      ...SESSION,
      { type: "system", subtype: "compact_boundary" },
      user(9, "Summary", { isCompactSummary: true }),
      assistant(10, { type: "text", text: "" }, { model: "<synthetic>" }),
      assistant(11, { type: "text", text: "Done" }),
    ]),
  );
  expect(modelCalls).toHaveLength(3);
  expect(modelCalls[2]?.context).toEqual({ user: 7, toolResults: {} });
  expect(modelCalls[2]?.toolsCalled).toEqual([]);
});

test("only what a person typed is a user message", async () => {
  const reminder = { type: "text", text: "<system-reminder>Be brief</system-reminder>" };
  const { messages } = await readOne(
    lines([
      ...SESSION,
      user(9, "[Request interrupted by user]"),
      user(10, "<command-name>/exit</command-name>"),
      user(11, "A skill's text", { isMeta: true }),
      user(12, "A subagent's task", { isSidechain: true, agentId: "x" }),
      user(13, [reminder, { type: "text", text: "<div> is still broken" }]),
    ]),
  );
  expect(messages).toMatchObject([
    { text: "Fix the build", opening: true },
    { text: "<div> is still broken", opening: false, model: "sonnet" },
  ]);
});

test("repeats, checkpoints and a resumed session's copy of the history count once", async () => {
  const resumed = SESSION.map((record) => ({ ...record, sessionId: "resumed" }));
  const once = await readOne(lines(SESSION));
  const { events } = await readFolder({
    "a.jsonl": lines([...SESSION, ...SESSION]),
    "b.jsonl": lines(SESSION.slice(0, 5)),
    "c.jsonl": lines(resumed),
  });
  expect(events).toEqual(once.events);
});

test("calls whose ids start again in every turn are all counted", async () => {
  const turn = (second: number) => [
    assistant(second, { type: "tool_use", id: "call_0", name: "Bash" }),
    user(second + 1, [{ type: "tool_result", tool_use_id: "call_0", content: "" }]),
  ];
  expect((await readOne(lines([...turn(0), ...turn(2)]))).calls).toHaveLength(2);
});

test("a subagent is a session of its own under its parent, whether it is named or interleaved", async () => {
  const named = { isSidechain: true, agentId: "a1" };
  const inline = (uuid: string, parentUuid: string | null) => ({ isSidechain: true, uuid, parentUuid });
  const { calls } = await readOne(
    lines([
      assistant(0, use("1", "Read"), {}, named),
      user(1, result("1", ""), named),
      assistant(2, use("2", "Read"), {}, inline("x", null)),
      assistant(3, use("3", "Read"), {}, inline("y", null)),
      user(4, result("2", ""), inline("x2", "x")),
      user(5, result("3", ""), inline("y2", "y")),
    ]),
  );
  expect(calls.map(({ sessionId }) => sessionId)).toEqual(["main:a1", "main:x", "main:y"]);
  expect(calls.every(({ parentSessionId }) => parentSessionId === "main")).toBe(true);
});

test("a broken line is skipped with a warning, and the rest is read", async () => {
  const { calls, rejected, warnings } = await readOne(`{"type":"user",\n${lines(SESSION)}`);
  expect([calls.length, rejected]).toEqual([2, []]);
  expect(warnings).toEqual([expect.stringMatching(/^file:1: skipped: not valid JSON/)]);
});

test("whatever value stands in a field of a record, the rest of the file is still read", async () => {
  const junk = fc.sample(fc.jsonValue({ maxDepth: 2 }), { seed: 1, numRuns: 20 });
  const spoilt = junk.flatMap((value, n) => [
    ...Object.keys(user(0, "")).map((key) => ({ ...user(100 + n, "Hi"), [key]: value })),
    ...["id", "model", "usage", "content"].map((key) => assistant(200 + n, use("8", "Edit"), { [key]: value })),
    ...["name", "input"].map((key) => assistant(300 + n, { ...use("9", "Edit"), [key]: value })),
    user(400 + n, result("9", value)),
  ]);
  const { calls } = await readOne(lines([SESSION[1], ...spoilt, ...SESSION]), { withCodeChanges: true });
  expect(calls.slice(-2).map(({ tool }) => tool)).toEqual(["Read", "Bash"]);
});

test("an edit that succeeded inside the repository is a code change", async () => {
  const edit = (id: string, path: string, failed = false) => [
    assistant(Number(id), use(id, "Edit", { file_path: path, old_string: "let total", new_string: "const total = 1" })),
    user(Number(id) + 1, result(id, "", failed)),
  ];
  const records = [
    ...edit("2", "/home/dev/shop/src/a.ts"),
    ...edit("4", "/home/dev/shopping/b.ts"),
    ...edit("6", "c.ts", true),
  ];
  const { events } = await readOne(lines(records), { withCodeChanges: true });
  expect(events.filter(({ type }) => type === "code_change")).toMatchObject([
    digestChange({ repository: "shop", files: [{ path: "src/a.ts", after: "const total = 1" }] }),
  ]);
});

test.each([
  [{ toolUseResult: { backgroundTaskId: "b", timedOutAfterMs: 120_000 } }, "error"],
  [{ tool_use_result: { timedOutAfterMs: 500 } }, "error"],
  [{ toolUseResult: { backgroundTaskId: "b" } }, "ok"],
])("a command in the background with %j is %s", async (details, status) => {
  const moved = user(2, result("1", "Command did not complete within its 120s timeout"), details);
  const { calls } = await readOne(lines([assistant(1, use("1", "Bash")), moved]));
  expect(calls).toMatchObject([
    status === "ok" ? { status } : { error: { message: expect.stringMatching(/timed out/) } },
  ]);
});

test("an advisor is a model call of its own, once however many blocks repeat it, and a declined attempt is none", async () => {
  const iterations = [
    { type: "message", model: "declined", input_tokens: 7 },
    { type: "advisor_message", model: "advisor", input_tokens: 500, output_tokens: 9 },
    { type: "fallback_message", cache_creation: { ephemeral_1h_input_tokens: 15 } },
  ];
  const message = { ...usage(5), usage: { ...usage(5).usage, iterations } };
  const session = [assistant(1, { type: "text" }, message), assistant(2, { type: "text" }, message)];
  const resumed = session.map((record) => ({ ...record, sessionId: "resumed" }));
  const { modelCalls, warnings } = await readFolder({ "a.jsonl": lines(session), "b.jsonl": lines(resumed) });
  expect(warnings).toEqual([]);
  expect(modelCalls).toMatchObject([
    { id: "transcript:msg_0123456789abcdefgh", usage: { inputTokens: 123, cacheWrite1hTokens: 15 } },
    { model: "advisor", usage: { inputTokens: 500, outputTokens: 9 } },
  ]);
});

describe.each(["relay", "msg_0123456789abcdefgh"])("behind a gateway that calls every message %s", (id) => {
  const step = (second: number, input: number, more = {}) => [
    assistant(second, use(`${second}`, "Read"), { id, usage: { input_tokens: input } }, more),
    user(second + 1, result(`${second}`, "")),
  ];
  const inputs = ({ modelCalls }) => modelCalls.map(({ usage }) => usage.inputTokens);

  test.each([
    ["the prompt grows", [step(0, 10), step(2, 20), step(4, 30)], [10, 20, 30]],
    ["a result comes between two blocks", [step(0, 10), step(2, 10), step(4, 30)], [10, 30]],
    ["only the requests' ids differ", [step(0, 10, { requestId: "a" }), step(2, 10, { requestId: "b" })], [10, 10]],
    ["the records are repeated", [step(0, 10), step(2, 20), step(0, 10), step(2, 20)], [10, 20]],
  ])("each response counts once when %s", async (_, steps, expected) => {
    expect(inputs(await readOne(lines(steps.flat())))).toEqual(expected);
  });

  test("another session's responses count, and a copy's do not", async () => {
    const first = [...step(0, 10), ...step(2, 20)];
    const other = step(10, 50).map((record) => ({ ...record, sessionId: "other" }));
    const read = await readFolder({ "a.jsonl": lines(first), "b.jsonl": lines(other), "c.jsonl": lines(first) });
    expect(inputs(read)).toEqual([10, 20, 50]);
  });
});

test.each([
  ["a tool call", [assistant(1, { type: "tool_call", name: "Bash" })]],
  [
    "a response's usage",
    [assistant(1, { type: "text" }, { usage: { prompt: 5, cache_read_input_tokens: 1, output_tokens: 1 } })],
  ],
  [
    "a response's usage",
    [assistant(1, { type: "text" }, { usage: { input_tokens: 1, output_tokens: 1, iterations: [{ type: "new" }] } })],
  ],
  ["a result's outcome", [assistant(1, use("1", "Bash")), user(2, result("1", "no"), { toolUseResult: "Error: no" })]],
  [
    "could not be paired",
    [assistant(1, use("1", "Bash")), user(2, [{ type: "output" }]), assistant(3, { type: "text" })],
  ],
])("what cannot be counted right gives a warning: %s", async (words, records) => {
  expect((await readOne(lines(records))).warnings).toEqual([expect.stringContaining(words)]);
});
