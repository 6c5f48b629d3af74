import { expect, test } from "vitest";
import { identify } from "../../src/proxy/reader/identify.ts";
import { StepMemory } from "../../src/proxy/reader/step-memory.ts";
import { ALL_APIS, harness, withoutReasoning } from "./harness.ts";
import { testReader } from "./support.ts";
import { geminiResponse, serverSent } from "./wire.ts";

const CLAUDE = { "x-claude-code-session-id": "c1" };

test.each([
  ["nothing", {}, {}, undefined],
  ["our headers", { "x-toolnines-session": " s1 ", "x-toolnines-parent-session": "p1" }, {}, ["s1", "p1"]],
  ["Claude Code", CLAUDE, {}, ["c1"]],
  ["its subagent", { ...CLAUDE, "x-claude-code-agent-id": "a1" }, {}, ["c1:a1", "c1"]],
  [
    "its subagent under our header",
    { ...CLAUDE, "x-claude-code-agent-id": "a1", "x-toolnines-session": "s1" },
    {},
    ["s1:a1", "s1"],
  ],
  ["its body", {}, { metadata: { user_id: '{"session_id":"c1"}' } }, ["c1"]],
  ["its older body", {}, { metadata: { user_id: "user_9f_account__session_c1" } }, ["c1"]],
  ["another client's user", {}, { metadata: { user_id: "ada" } }, undefined],
  ["Codex", { "session-id": "t1", "thread-id": "t1" }, {}, ["t1"]],
  ["its older header", { session_id: "t1" }, {}, ["t1"]],
  [
    "its subagent's subagent",
    { "session-id": "t1", "thread-id": "t3", "x-codex-parent-thread-id": "t2" },
    {},
    ["t3", "t1"],
  ],
  ["its older subagent", { session_id: "t2", "x-codex-parent-thread-id": "t1" }, {}, ["t2", "t1"]],
  ["its WebSocket", { "session-id": "t1" }, { client_metadata: { session_id: "t9", thread_id: "t9" } }, ["t9"]],
  ["Gemini CLI with a Google login", {}, { request: { session_id: "g1" } }, ["g1"]],
  ["a key for the cache, which many sessions share", {}, { prompt_cache_key: "shop" }, undefined],
])("the session of %s", (_, headers, request, expected) => {
  expect(identify(headers, request, {}).session).toEqual(expected && { id: expected[0], parentSessionId: expected[1] });
});

test("long names are cut to what the service takes, and stay apart", () => {
  const [a, b] = ["a", "b"].map((end) => identify({ "x-toolnines-session": "s".repeat(300) + end }, {}, {}).session.id);
  expect([a.length, a === b]).toEqual([256, false]);
});

test.each([
  ["claude-cli/2.1.358 (external, sdk-cli)", "claude-code", "2.1.358"],
  ["codex_exec/0.177.3 (Debian 12.0.0; x86_64) unknown", "codex", "0.177.3"],
  ["GeminiCLI-tui/0.72.0/gemini-3.1-pro-preview (linux; x64; terminal)", "gemini-cli", "0.72.0"],
  ["OpenAI/Python 2.9.0", undefined, undefined],
])("%s names the service and the version", (agent, service, harnessVersion) => {
  expect(identify({ "user-agent": agent }, {}, {}).fields).toEqual({ service, harnessVersion });
});

test("a header wins over a flag, and a flag over the user agent", () => {
  const headers = {
    "user-agent": "claude-cli/2.1.358",
    "x-toolnines-environment": "evals",
    "x-toolnines-labels": "os=linux, query=a=b,junk,=x",
  };
  expect(identify(headers, {}, { service: "shop", environment: "production" }).fields).toEqual({
    service: "shop",
    environment: "evals",
    harnessVersion: "2.1.358",
    labels: { os: "linux", query: "a=b" },
  });
});

const TASK = "Find every place where the cart's total is rounded.";
const SUBAGENT = { system: "You search.", tools: ["grep"] };

test.each(ALL_APIS)("%s: subagents at any depth are known by the task that they were given", async (api) => {
  const reader = testReader();
  await harness(reader, api).ask([{ tool: "delegate", input: { tasks: [{ prompt: TASK }] } }]);
  await harness(reader, api, { ...SUBAGENT, opening: `<task>${TASK}</task>` }).ask([
    { tool: "delegate", input: { prompt: "Look in src/cart" } },
  ]);
  await harness(reader, api, { opening: "Look in src/cart" }).ask();
  const [{ sessionId }, ...subagents] = reader.events();
  expect([reader.sessions(), subagents.map(({ parentSessionId }) => parentSessionId)]).toEqual([
    3,
    [sessionId, sessionId],
  ]);
});

test("a user who says what the model passed to a tool for another user is no subagent", async () => {
  const reader = testReader();
  await harness(reader, "gemini", { opening: TASK }).ask([{ tool: "search", input: { query: TASK } }]);
  await harness(reader, "gemini", { opening: TASK }).ask();
  expect(reader.events().map(({ parentSessionId }) => parentSessionId)).toEqual([undefined, undefined]);
});

test("a call that has its result starts no subagent", async () => {
  const reader = testReader();
  const parent = harness(reader, "gemini");
  await parent.ask([{ tool: "delegate", input: { prompt: TASK } }]);
  parent.answer("fine");
  await parent.ask();
  await harness(reader, "gemini", { ...SUBAGENT, opening: TASK }).ask();
  expect(reader.events().at(-1).parentSessionId).toBeUndefined();
});

test("what Claude Code calls auxiliary neither answers a call nor owes reasoning", async () => {
  const reader = testReader();
  const agent = harness(reader, "anthropic-messages", { headers: CLAUDE });
  await agent.ask([{ tool: "Bash", input: {} }]);
  const aside = agent.fork({ headers: { ...CLAUDE, "x-claude-code-request-class": "auxiliary" } });
  aside.answer({ failed: "[Tool result missing]" });
  aside.history = withoutReasoning(aside.history);
  await aside.ask();
  agent.answer("fine");
  await agent.ask();
  expect([reader.calls(), reader.losses()]).toEqual([["Bash ok"], []]);
});

test("Code Assist's wrapped bodies are read as Gemini's", async () => {
  const reader = testReader();
  const inner = {
    exchange: (api, request, stream) => {
      const response = JSON.parse(stream.slice("data:".length));
      return reader.exchange(
        api,
        { model: "gemini-3-pro", request: { ...request, session_id: "g1" } },
        serverSent([{ response }]),
      );
    },
  };
  const agent = harness(inner, "gemini");
  await agent.ask([{ tool: "read", input: {} }]);
  agent.answer("fine");
  await agent.ask();
  const { promptTokenCount: inputTokens } = geminiResponse([]).usageMetadata;
  const common = { sessionId: "g1", model: "gemini-3-pro" };
  expect(reader.events()).toMatchObject([{ ...common, usage: { inputTokens } }, { ...common, tool: "read" }, common]);
});

test("past its bound, the memory forgets the oldest steps under all their keys", () => {
  const memory = new StepMemory(20_000);
  for (let index = 0; index < 100; index++) {
    const calls = [{ id: `call_${index}`, tool: "read", input: "same", arguments: "x".repeat(1000) }];
    memory.add("scope", { calls, items: [], prefix: { history: `h${index}` } });
  }
  const kept = memory.find("scope", ["input same"]).map(({ calls }) => calls[0].id);
  expect([kept.length < 10, kept.at(-1), memory.find("scope", ["call call_0", "history h0"])]).toEqual([
    true,
    "call_99",
    [],
  ]);
});

test("under the one session that Gemini CLI names, its subagent is told apart, and another user is not taken for it", async () => {
  const reader = testReader();
  const as = (session) => ({ headers: { "user-agent": "GeminiCLI/0.72.0", "x-toolnines-session": session } });
  await harness(reader, "gemini", as("g1")).ask([{ tool: "invoke_agent", input: { prompt: TASK } }]);
  await harness(reader, "gemini", { ...as("g2"), ...SUBAGENT, opening: TASK }).ask();
  await harness(reader, "gemini", { ...as("g1"), ...SUBAGENT, opening: TASK }).ask();
  expect(
    reader.events().map(({ sessionId, parentSessionId }) => (parentSessionId ? `under ${parentSessionId}` : sessionId)),
  ).toEqual(["g1", "g2", "under g1"]);
});

test("Claude Code's billing block is no part of the system prompt", async () => {
  const reader = testReader();
  for (const stamp of ["cch=1a2b3", "cch=4c5d6"]) {
    const system = [{ text: `x-anthropic-billing-header: ${stamp};` }, { text: "Be brief." }];
    await reader.exchange("anthropic-messages", { system }, {});
  }
  expect(new Set(reader.events().map(({ digests }) => digests.prefix.system)).size).toBe(1);
});
