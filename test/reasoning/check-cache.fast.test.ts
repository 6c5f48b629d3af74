import { expect, test } from "vitest";
import { call, exchange, judge, judgeCalls, say, thought } from "./conversations.ts";

const TASK = "Mend the job.";
const MINUTE = 60_000;
const first = [thought("a"), call("a")];
const second = [thought("b"), call("b")];

function verdictAfter(changes, { before = {}, api = "anthropic-messages", entries = [TASK, first, second] } = {}) {
  return judge(
    exchange(api, [TASK], first, { ...before, input: 5000, cached: 0 }),
    exchange(api, [TASK, first], second, { input: 6000, cached: 5000, ...before }),
    exchange(api, entries, [say("Done.")], { ...before, input: 7000, cached: 0, ...changes }),
  )[2].cache;
}

const edited = [TASK, [thought("a"), { ...call("a"), result: "(cleared)" }], second];
const forAnHour = { request: { cache_control: { type: "ephemeral", ttl: "1h" } } };

test.each([
  ["tools_changed", { tools: ["read"] }, {}],
  ["tools_reordered", { tools: ["grep", "read"] }, {}],
  ["system_changed", { system: "It is 10:05." }, {}],
  ["settings_changed", { request: { tool_choice: { type: "any" } } }, {}],
  ["history_edited", {}, { entries: edited }],
  ["history_edited", {}, { entries: ["Mend the job, at 10:05.", first, second], api: "gemini" }],
  ["history_edited", {}, { entries: [TASK, second] }],
  ["history_edited", {}, { entries: [TASK, second], api: "openai-responses" }],
  ["history_edited", {}, { entries: [TASK, second], api: "chat-completions" }],
  ["model_switched", { model: "claude-sonnet-4-6" }, {}],
  ["idle", { time: 6 * MINUTE }, {}],
  ["unexplained", { time: 6 * MINUTE }, { before: forAnHour }],
  ["no_breakpoint", {}, { before: { request: { cache_control: undefined } } }],
  ["no_breakpoint", {}, { api: "chat-completions", before: { model: "anthropic/claude-opus-4.6" } }],
  ["unexplained", {}, { api: "openai-responses" }],
])("a miss is put down to %s: %j", (cause, changes, options) => {
  expect(verdictAfter(changes, options)).toEqual({ previousId: "x1", broken: { cause, lostTokens: 6000 } });
});

test("a prompt under the model's own minimum could not have been cached", () => {
  expect(verdictAfter({}, { before: { input: 3000, cached: 0 } }).broken.cause).toBe("below_minimum");
  expect(verdictAfter({}, { before: { input: 3000, cached: 0 }, api: "openai-responses" }).broken.cause).toBe(
    "unexplained",
  );
});

test("a hit that falls a block short is a hit, and a partial one loses the rest", () => {
  expect(verdictAfter({ cached: 5888 })).toEqual({ previousId: "x1" });
  expect(verdictAfter({ cached: 2000 }, { entries: edited }).broken).toEqual({
    cause: "history_edited",
    lostTokens: 4000,
  });
});

test("a breakpoint that moves is no edit of the history", () => {
  const api = "anthropic-messages";
  const marked = [{ role: "user", content: [{ type: "text", text: TASK, cache_control: { type: "ephemeral" } }] }];
  const opening = exchange(api, [], first, { request: { messages: marked } });
  expect(judge(opening, exchange(api, [TASK, first], second, { cached: 0 }))[1].cache.broken.cause).toBe("unexplained");
});

test("a subagent's first call is not expected to hit, and its parent's next call is compared with the parent's last", () => {
  const api = "openai-responses";
  const verdicts = judge(
    exchange(api, [TASK], first, { cached: 0 }),
    exchange(api, ["Find the file."], second, { cached: 0, system: "You search.", tools: ["grep"] }),
    exchange(api, [TASK, first], [say("Done.")]),
  );
  expect(verdicts.map(({ cache }) => cache)).toEqual([undefined, undefined, { previousId: "x0" }]);
});

test("token counts alone show a miss after a pause, and none after a compaction or a side call", () => {
  const calls = [
    [0, "claude-opus-4-6", 20_000, 0],
    [1, "claude-haiku-4-5", 500, 0],
    [2, "claude-opus-4-6", 21_000, 20_000],
    [30, "claude-opus-4-6", 22_000, 0],
    [31, "claude-opus-4-6", 8000, 0],
  ].map(([minute, model, inputTokens, cachedInputTokens], id) => {
    return { id: `x${id}`, time: minute * MINUTE, model, inputTokens, cachedInputTokens };
  });
  expect(judgeCalls(calls).map(({ cache }) => cache)).toEqual([
    undefined,
    undefined,
    { previousId: "x0" },
    { previousId: "x2", broken: { cause: "idle", lostTokens: 21_000 } },
    undefined,
  ]);
});

test("token counts that were logged as text are read", () => {
  const response = { usageMetadata: { promptTokenCount: "348", cachedContentTokenCount: "" } };
  const [{ call: stored }] = judge(exchange("gemini", [TASK], first, { response }));
  expect(stored).toMatchObject({ inputTokens: 348, cachedInputTokens: 0 });
});
