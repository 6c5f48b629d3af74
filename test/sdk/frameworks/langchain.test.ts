import { setTimeout } from "node:timers/promises";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, ToolMessage } from "@langchain/core/messages";
import { BaseToolkit, DynamicStructuredTool, StructuredTool, tool } from "@langchain/core/tools";
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import { Command, interrupt, MemorySaver, MessagesAnnotation, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { createAgent, humanInTheLoopMiddleware, toolRetryMiddleware } from "langchain";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { ProviderError } from "../../../src/sdk/index.ts";
import { outcomes, testClient } from "../stand-ins.ts";

/** Asks for each step's calls in turn, and keeps what it was shown. */
class ScriptedModel extends BaseChatModel {
  shown = [];
  constructor(...steps) {
    super({});
    this.steps = steps;
  }
  _llmType() {
    return "scripted";
  }
  bindTools(tools) {
    this.offered = tools.map((one) => convertToOpenAITool(one));
    return this;
  }
  async _generate(messages) {
    // A stack names the wrapper's frames.
    this.shown = messages.map(({ content, status }) => [String(content).replace(/\n +at .*/g, ""), status]);
    const tool_calls = (this.steps.shift() ?? []).map(([id, name, args = {}]) => ({ id, name, args }));
    return { generations: [{ text: "", message: new AIMessage({ content: "", tool_calls }) }] };
  }
}

const named = (name, run, fields = {}) => tool(run, { name, description: name, schema: z.object({}), ...fields });
const START = { messages: [{ role: "user", content: "go" }] };

class Counter extends StructuredTool {
  name = "count";
  schema = z.object({});
  #count = 0;
  get description() {
    return `Counts from ${this.#count && 0}`;
  }
  total() {
    return this.#count;
  }
  async _call() {
    return `${++this.#count}`;
  }
}

const someTools = () => [
  named("grep", ({ pattern }) => `found ${pattern}`, { schema: z.object({ pattern: z.string() }) }),
  named("search", () => Promise.reject(new ProviderError("out of quota"))),
  named("tail", async function* () {
    yield "one";
    throw new RangeError("gone");
  }),
  named("page", () => ["text", { private: "artifact" }], { responseFormat: "content_and_artifact" }),
  named("post", (_, { toolCall }) => new ToolMessage({ status: "error", content: "No", tool_call_id: toolCall.id })),
  new Counter(),
];

const CALLS = [
  ["a", "grep", { pattern: "x" }],
  ["b", "grep", { pattern: 1 }],
  ["c", "search"],
  ["d", "tail"],
  ["e", "page"],
  ["f", "post"],
  ["g", "count"],
  ["h", "nothing"],
];
const SEEN_BY_TOOLS = [
  "a grep ok",
  "b grep InvalidArguments",
  "c search ProviderError",
  "d tail RangeError",
  "e page ok",
  "f post error",
  "g count ok",
];
const SEEN_BY_NODE = [...SEEN_BY_TOOLS, "h nothing InvalidArguments"];

function graphOf(model, node, nodeOptions = {}) {
  return new StateGraph(MessagesAnnotation)
    .addNode("model", async ({ messages }) => ({ messages: [await model.bindTools(node.tools).invoke(messages)] }))
    .addNode("tools", node, nodeOptions)
    .addEdge("__start__", "model")
    .addConditionalEdges("model", toolsCondition)
    .addEdge("tools", "model")
    .compile({ checkpointer: new MemorySaver() });
}

const thread = { configurable: { thread_id: "t1" } };

test.each([
  ["createAgent's tools", (wrap, model, tools) => createAgent({ model, tools: wrap(tools) }), SEEN_BY_TOOLS],
  ["the agent", (wrap, model, tools) => wrap(createAgent({ model, tools })), SEEN_BY_NODE],
  ["both, twice", (wrap, model, tools) => wrap(wrap(createAgent({ model, tools: wrap(wrap(tools)) }))), SEEN_BY_NODE],
  ["a ToolNode's tools", (wrap, model, tools) => graphOf(model, new ToolNode(wrap(tools))), SEEN_BY_TOOLS],
  ["the ToolNode", (wrap, model, tools) => graphOf(model, wrap(new ToolNode(tools))), SEEN_BY_NODE],
  ["the graph", (wrap, model, tools) => wrap(graphOf(model, new ToolNode(tools))), SEEN_BY_NODE],
])("wrapping %s reports each call once, and the model sees what it did before", async (_, build, expected) => {
  const { toolnines, sent, problems } = await testClient({ model: "gpt-5.5" });
  const [bare, model] = [new ScriptedModel(CALLS), new ScriptedModel(CALLS)];
  await build((same) => same, bare, someTools()).invoke(START, thread);
  await build((tools) => toolnines.wrapTools(tools), model, someTools()).invoke(START, thread);

  expect([model.offered, model.shown]).toEqual([bare.offered, bare.shown]);
  const events = await sent();
  expect(outcomes(events)).toEqual(expected);
  expect(events.find(({ id }) => id === "a")).toMatchObject({
    sessionId: "t1",
    model: "gpt-5.5",
    arguments: { pattern: "x" },
    resultSize: 7,
  });
  expect(events.find(({ id }) => id === "d").error.stack).toContain("langchain.test.ts");
  expect(problems).toEqual([]);
});

test("a wrapped tool is a copy of the same class, with the original's private state", async () => {
  const { session, sent } = await testClient();
  const [counter, grep] = [new Counter(), someTools()[0]];
  const wrapped = session.wrapTools({ counter, grep });
  expect([wrapped.counter instanceof Counter, wrapped.grep instanceof DynamicStructuredTool]).toEqual([true, true]);
  expect([Object.keys(wrapped.grep), wrapped.grep.schema]).toEqual([Object.keys(grep), grep.schema]);
  await wrapped.counter.batch([{}, {}]);
  await counter.invoke({});
  expect([wrapped.counter.total(), wrapped.counter.description]).toEqual([3, "Counts from 0"]);
  expect(await sent()).toMatchObject([{ tool: "count" }, { tool: "count" }]);
});

test("a toolkit, and a tool on its own, stay what they are", async () => {
  class Kit extends BaseToolkit {
    tools = [new Counter()];
  }
  class PrivateKit {
    #tools = [new Counter()];
    async getTools() {
      return this.#tools;
    }
  }
  const { session, sent } = await testClient();
  const [kit, privateKit, alone] = [new Kit(), new PrivateKit(), new Counter()].map((one) => session.wrapTools(one));
  expect(kit).toBeInstanceOf(Kit);
  for (const one of [kit.tools[0], ...kit.getTools(), ...(await privateKit.getTools()), alone]) await one.invoke({});
  expect((await sent()).map(({ tool }) => tool)).toEqual(Array(4).fill("count"));
});

test("failureOf is given the tool's value, and an error returned as text is a hidden failure", async () => {
  const { session, sent } = await testClient();
  const tools = [named("deploy", () => ({ refused: "frozen" })), named("read", () => "Error: no such page")];
  const failureOf = ({ refused }) => refused && { message: refused };
  const model = new ScriptedModel([["a", "deploy"]], [["b", "read"]]);
  await createAgent({ model, tools: session.wrapTools(tools, { failureOf }) }).invoke(START, thread);
  expect((await sent()).toSorted((a, b) => a.id.localeCompare(b.id))).toMatchObject([
    { sessionId: "s1", error: { message: "frozen" } },
    { status: "ok", hiddenError: { message: "Error: no such page" } },
  ]);
});

describe("a pause is no failure", () => {
  test("an interrupted tool counts when it has been resumed, and its sibling, which runs again, once", async () => {
    const { toolnines, sent } = await testClient();
    const tools = toolnines.wrapTools([
      named("ask", () => interrupt("May I?")),
      named("list", () => setTimeout(20, "a.ts")),
    ]);
    const model = new ScriptedModel([
      ["a", "ask"],
      ["b", "list"],
    ]);
    const graph = graphOf(model, new ToolNode(tools));
    expect((await graph.invoke(START, thread)).__interrupt__).toMatchObject([{ value: "May I?" }]);
    await expect.poll(async () => outcomes(await sent())).toEqual(["b list ok"]);
    await graph.invoke(new Command({ resume: "yes" }), thread);
    expect(outcomes(await sent())).toEqual(["a ask ok", "b list ok"]);
  });

  test.each([
    ["approve", "a remove ok"],
    ["reject", "a remove UserAborted"],
  ])("a call that waits for a person, who says %s", async (type, outcome) => {
    const { toolnines, sent } = await testClient();
    const agent = createAgent({
      model: new ScriptedModel([["a", "remove"]]),
      tools: [named("remove", () => "done")],
      middleware: [humanInTheLoopMiddleware({ interruptOn: { remove: true }, interruptMode: "per_call" })],
      checkpointer: new MemorySaver(),
    });
    await toolnines.wrapTools(agent).invoke(START, thread);
    expect(await sent()).toEqual([]);
    await agent.invoke(new Command({ resume: { type } }), thread);
    expect(outcomes(await sent())).toEqual([outcome]);
  });
});

describe("a call that is retried counts once, as its last attempt ended", () => {
  const flaky = (failures) => named("fetch", () => (failures-- > 0 ? Promise.reject(new TypeError("reset")) : "page"));
  const middleware = [toolRetryMiddleware({ maxRetries: 2, initialDelayMs: 0, jitter: false })];
  const retryPolicy = { initialInterval: 1, jitter: false, retryOn: () => true, logWarning: false };
  const model = () => new ScriptedModel([["a", "fetch"]]);
  const call = { type: "tool_call", id: "a", name: "fetch", args: {} };

  test.each([
    ["by middleware", (wrap, one) => createAgent({ model: model(), tools: wrap([one]), middleware }).invoke(START)],
    [
      "inside a wrapped agent",
      (wrap, one) => wrap(createAgent({ model: model(), tools: [one], middleware })).invoke(START),
    ],
    [
      "with its node",
      (wrap, one) =>
        graphOf(model(), new ToolNode(wrap([one]), { handleToolErrors: false }), { retryPolicy }).invoke(START, thread),
    ],
  ])("%s", async (_, run) => {
    for (const [failures, outcome] of [
      [2, "a fetch ok"],
      [9, "a fetch TypeError"],
    ]) {
      const { session, sent } = await testClient();
      await run((tools) => session.wrapTools(tools), flaky(failures)).catch(() => undefined);
      expect(outcomes(await sent())).toEqual([outcome]);
    }
  });

  test("or as its first did, if that had been sent", async () => {
    const { session, sent } = await testClient();
    const one = session.wrapTools(flaky(1));
    await expect(one.invoke(call)).rejects.toThrow("reset");
    await sent();
    await one.invoke(call);
    expect(outcomes(await sent())).toEqual(["a fetch TypeError"]);
  });
});

test("calls are not lost when the model gives them all one id", async () => {
  const { session, sent } = await testClient();
  const call = ["call_0", "count"];
  await graphOf(new ScriptedModel([call, call]), session.wrapTools(new ToolNode([new Counter()]))).invoke(
    START,
    thread,
  );
  await createAgent({ model: new ScriptedModel([call]), tools: session.wrapTools([new Counter()]) }).invoke(START);
  expect(new Set((await sent()).map(({ id }) => id)).size).toBe(3);
});

test("a cancelled call is UserAborted, and a subagent's calls are calls of their own", async () => {
  const { session, sent } = await testClient();
  const controller = new AbortController();
  const wait = named("wait", () => new Promise(() => controller.abort()));
  const model = new ScriptedModel([["b", "count"]], [["c", "wait"]]);
  const subagent = createAgent({ model, tools: session.wrapTools([new Counter(), wait]) });
  const tools = session.wrapTools([named("delegate", (_, config) => subagent.invoke(START, config))]);
  const agent = createAgent({ model: new ScriptedModel([["a", "delegate"]]), tools });
  await expect(agent.invoke(START, { signal: controller.signal })).rejects.toThrow();
  expect(outcomes(await sent())).toEqual(["a delegate UserAborted", "b count ok", "c wait UserAborted"]);
});
