import { tool } from "ai";
import { Agent } from "mastra-core/agent";
import { Mastra } from "mastra-core/mastra";
import { InMemoryStore } from "mastra-core/storage";
import { createTool, Tool } from "mastra-core/tools";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { ProviderError } from "../../../src/sdk/index.ts";
import { outcomes, testClient } from "../stand-ins.ts";
import { scriptedModel } from "./language-model.ts";

vi.hoisted(() => vi.stubEnv("MASTRA_TELEMETRY_DISABLED", "1"));

const named = (execute, fields = {}) =>
  createTool({ id: "an-id", description: "A tool", inputSchema: z.object({}), execute, ...fields });

function agentOf(model, tools) {
  const agents = { agent: new Agent({ id: "agent", name: "agent", instructions: "Work", model, tools }) };
  return new Mastra({ agents, storage: new InMemoryStore(), logger: false }).getAgent("agent");
}

const someTools = (onOutput) => ({
  grep: named(({ pattern }) => `found ${pattern}`, {
    inputSchema: z.object({ pattern: z.string().transform((text) => `${text}!`) }),
    onOutput,
  }),
  search: named(() => Promise.reject(new ProviderError("out of quota"))),
  total: named(() => ({ total: "a private value" }), { outputSchema: z.object({ total: z.number() }) }),
  plain: tool({ description: "Of the AI SDK", inputSchema: z.object({ path: z.string() }), execute: () => "text" }),
});
const CALLS = [
  ["a", "grep", { pattern: "x" }],
  ["b", "grep", { pattern: 1 }],
  ["c", "search"],
  ["d", "total"],
  ["e", "plain", { path: "a" }],
  ["f", "plain"],
  ["g", "nothing"],
];
const SEEN = ["a grep ok", "b grep InvalidArguments", "c search ProviderError", "d total Unknown", "e plain ok"];

test.each([
  ["generate", false, SEEN],
  ["stream", true, [...SEEN, "f plain InvalidArguments", "g nothing InvalidArguments"]],
])(
  "%s reports each call once, and the model sees what it did before (step hook: %s)",
  async (method, hasHook, expected) => {
    const { toolnines, sent, problems, requests } = await testClient();
    const [bare, model, onOutput] = [scriptedModel(CALLS), scriptedModel(CALLS), vi.fn()];
    const tools = toolnines.wrapTools(toolnines.wrapTools(someTools(onOutput)));
    const memory = { thread: "t1", resource: "u1" };
    await (await agentOf(bare, someTools())[method]("go", { memory })).text;
    const onStepFinish = hasHook ? toolnines.reportRefusedCalls : undefined;
    await (await agentOf(model, tools)[method]("go", { memory, onStepFinish })).text;

    expect(model.requests).toEqual(bare.requests);
    expect([tools.grep instanceof Tool, onOutput.mock.calls.length]).toEqual([true, 2]);
    const events = await sent();
    expect(outcomes(events)).toEqual(expected);
    expect(events.find(({ id }) => id === "a")).toMatchObject({ sessionId: "t1", arguments: { pattern: "x!" } });
    expect(events.find(({ id }) => id === "b")).toMatchObject({ arguments: { pattern: 1 } });
    expect([problems, JSON.stringify(requests).includes("private")]).toEqual([[], false]);
  },
);

test("a tool that suspends, or waits for approval, counts when it has been resumed", async () => {
  const { session, sent } = await testClient();
  const ask = named((_, { agent }) => agent.resumeData?.answer ?? agent.suspend({ question: "May I?" }));
  const tools = session.wrapTools({ ask, remove: named(() => "done", { requireApproval: true }) });
  const agent = agentOf(scriptedModel([["a", "ask"]], [["b", "remove"]]), tools);
  const { runId, finishReason } = await agent.generate("go");
  expect([finishReason, await sent()]).toEqual(["suspended", []]);
  await agent.resumeGenerate({ answer: "yes" }, { runId });
  expect(outcomes(await sent())).toEqual(["a ask ok"]);
  await agent.approveToolCallGenerate({ runId, toolCallId: "b" });
  expect(outcomes(await sent())).toEqual(["a ask ok", "b remove ok"]);
});

test("a cancelled call is UserAborted", async () => {
  const { session, sent } = await testClient();
  const controller = new AbortController();
  const wait = named((_, { abortSignal }) => {
    controller.abort();
    abortSignal.throwIfAborted();
  });
  const agent = agentOf(scriptedModel([["a", "wait"]]), session.wrapTools({ wait }));
  await agent.generate("go", { abortSignal: controller.signal }).catch(() => undefined);
  expect(outcomes(await sent())).toEqual(["a wait UserAborted"]);
});
