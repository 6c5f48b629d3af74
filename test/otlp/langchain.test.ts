import { LangChainInstrumentation } from "@arizeai/openinference-instrumentation-langchain";
import * as callbackManager from "@langchain/core/callbacks/manager";
import { awaitAllCallbacks } from "@langchain/core/callbacks/promises";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, ToolMessage } from "@langchain/core/messages";
import { DynamicStructuredTool } from "@langchain/core/tools";
import { Command, interrupt, MemorySaver, MessagesAnnotation, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { JsonTraceSerializer } from "@opentelemetry/otlp-transformer";
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import {
  createAgent,
  createMiddleware,
  humanInTheLoopMiddleware,
  tool,
  toolCallLimitMiddleware,
  toolRetryMiddleware,
} from "langchain";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { testApp } from "../support/runtime.ts";
import { post, read, storedCalls } from "./support.ts";

// With these set, LangChain would also send every run to LangSmith.
for (const name of ["LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"]) {
  vi.stubEnv(name, undefined);
}

const exporter = new InMemorySpanExporter();
const tracerProvider = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
new LangChainInstrumentation({ tracerProvider }).manuallyInstrument({ ...callbackManager });

/** Answers with each step's calls in turn. Arguments given as text are ones that did not parse. */
class ScriptedModel extends BaseChatModel {
  steps;
  idOf;

  constructor(steps, idOf) {
    super({});
    this.steps = [...steps];
    this.idOf = idOf;
  }

  _llmType() {
    return "scripted";
  }

  bindTools = () => this;
  getLsParams = () => ({ ls_model_name: "gpt", ls_model_type: "chat" as const });

  async _generate() {
    const calls = (this.steps.shift() ?? []).map(([name, args = {}], index) => ({ name, args, id: this.idOf(index) }));
    const message = new AIMessage({
      content: "",
      tool_calls: calls.filter(({ args }) => typeof args !== "string"),
      invalid_tool_calls: calls.filter(({ args }) => typeof args === "string"),
    });
    return { generations: [{ text: "", message }] };
  }
}

const NO_ARGUMENTS = z.object({});
const define = (name, run, options = {}) => tool(run, { name, description: name, schema: NO_ARGUMENTS, ...options });
const answer = (content, { toolCall }) => new ToolMessage({ content, status: "error", tool_call_id: toolCall.id });

let stop = new AbortController();
const stopWith = (name, message) => () => {
  setImmediate(() => stop.abort(new DOMException(message, name)));
  return new Promise<string>(() => {});
};

const readFile = define("read", ({ path }) => (path === "gone" ? Promise.reject(new Error("ENOENT: gone")) : "text"), {
  schema: z.object({ path: z.string() }),
});
const tools = [
  readFile,
  define("crash", () => undefined.length),
  define("throw_text", () => Promise.reject("429 Too Many Requests")),
  define("locked", (_, config) => answer("EACCES: permission denied", config)),
  define("command", (_, config) => new Command({ update: { messages: [answer("ENOENT: no such file", config)] } })),
  define("shell", () => ({ exitCode: 2, stderr: "no such target" })),
  define("mcp", () => ({ isError: true, content: [{ type: "text", text: "503 Service Unavailable" }] })),
  define("artifact", () => "not a pair", { responseFormat: "content_and_artifact" }),
  define("quote", () => 'The log says: Tool "quote" not found. "status": "error"'),
  define("misuse", () => readFile.invoke({ path: 7 })),
  define("ask", () => interrupt("May I?")),
  define("slow", stopWith("TimeoutError", "The operation was aborted due to timeout")),
  define("stopped", stopWith("AbortError", "This operation was aborted")),
  new DynamicStructuredTool({
    name: "deaf",
    description: "Ignores the signal, so its span never ends",
    schema: NO_ARGUMENTS,
    func: stopWith("TimeoutError", "The operation was aborted due to timeout"),
  }),
];

const graph = (model, options = {}) =>
  new StateGraph(MessagesAnnotation)
    .addNode("model", async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
    .addNode("tools", new ToolNode(tools, options))
    .addEdge("__start__", "model")
    .addConditionalEdges("model", toolsCondition)
    .addEdge("tools", "model")
    .compile({ checkpointer: new MemorySaver() });
const agent = (model, ...middleware) => createAgent({ model, tools, middleware, checkpointer: new MemorySaver() });

let callsMade = 0;
const randomLooking = () => `call_9fQ2mXv81LpZ${callsMade++}`;
const numbered = (index) => `call_${index}`;
const ASK = { messages: [{ role: "user", content: "Go" }] };

async function spansOf(build, steps, { idOf = randomLooking, inputs = [ASK] } = {}) {
  exporter.reset();
  stop = new AbortController();
  const runnable = build(new ScriptedModel(steps, idOf));
  for (const input of inputs) {
    await runnable.invoke(input, { configurable: { thread_id: "t1" }, signal: stop.signal }).catch(() => {});
  }
  await new Promise(setImmediate);
  await awaitAllCallbacks();
  await tracerProvider.forceFlush();
  return [...exporter.getFinishedSpans()];
}

const toRequest = (spans) => JSON.parse(new TextDecoder().decode(JsonTraceSerializer.serializeRequest(spans)));

/** Checks the calls, as a tool's name or as "name: error", however the spans are batched, ordered and resent. */
function expectCalls(spans, expected) {
  const singly = spans.map((span) => toRequest([span]));
  for (const requests of [[toRequest(spans)], [...singly, ...singly], singly.toReversed()]) {
    const calls = read(...requests).tools;
    const lines = calls.map(({ tool, error }) => (error ? `${tool}: ${error.message}` : tool));
    expect(lines.sort()).toEqual(
      expected.toSorted().map((line) => (line.includes(":") ? expect.stringContaining(line) : line)),
    );
    for (const call of calls) expect(call).toMatchObject({ model: "gpt", sessionId: "t1" });
  }
}

const MISMATCH = "read: Received tool input did not match expected schema";
const EVERY_OUTCOME = [
  [["read", { path: 7 }], ["read", { path: "gone" }], ["read", { path: "a" }], ["crash"], ["crash"], ["fly"]],
  [["read", { path: 7 }], ["read", '{"path":'], ["locked"], ["command"], ["shell"], ["mcp"]],
  [["throw_text"], ["artifact"], ["quote"], ["misuse"]],
];

describe.each([
  ["LangGraph's ToolNode", graph, randomLooking],
  ["createAgent", agent, randomLooking],
  // LangGraph's own node does not run a call whose id it has seen before.
  ["createAgent, with ids that repeat in each step,", agent, numbered],
])("%s through OpenInference", (_, build, idOf) => {
  test("every call counts once with its own error", async () => {
    expectCalls(await spansOf(build, EVERY_OUTCOME, { idOf }), [
      "read",
      "quote",
      MISMATCH,
      MISMATCH,
      "read: ENOENT: gone",
      "read: The arguments are not valid JSON",
      "crash: Cannot read properties of undefined",
      "crash: Cannot read properties of undefined",
      "fly: Error: ",
      "locked: EACCES",
      "command: ENOENT",
      "shell: Exit code 2",
      "mcp: 503",
      "throw_text: 429",
      "artifact: Error: Tool response format",
      "misuse: Received tool input",
    ]);
  });

  test.each([
    ["slow", "slow: The operation was aborted due to timeout"],
    ["deaf", "deaf: The operation was aborted due to timeout"],
    ["stopped", "stopped: This operation was aborted"],
  ])("a run that is stopped during the tool %s fails that call", async (name, line) => {
    expectCalls(await spansOf(build, [[[name]]]), [line]);
  });

  test("a call that waits for a person counts only when it resumes", async () => {
    expectCalls(await spansOf(build, [[["ask"]]]), []);
    const spans = await spansOf(build, [[["ask"]]], { inputs: [ASK, new Command({ resume: "yes" })] });
    expect(read(toRequest(spans)).tools).toMatchObject([{ tool: "ask", status: "ok" }]);
  });

  test("a later turn of the conversation does not count the failures in its history", async () => {
    const steps = [[["fly"], ["crash"]], [], [["quote"], ["quote"]]];
    const spans = await spansOf(build, steps, { idOf, inputs: [ASK, ASK] });
    expectCalls(spans, ["fly: Error: ", "crash: Cannot read", "quote", "quote"]);
  });
});

describe("other ways to handle errors", () => {
  const catching = createMiddleware({
    name: "catching",
    wrapToolCall: (request, run) =>
      Promise.resolve(run(request)).catch(
        (error) => new ToolMessage({ content: `Oops (${error})`, tool_call_id: request.toolCall.id }),
      ),
  });
  const guard = createMiddleware({
    name: "guard",
    wrapToolCall: (request, run) => (request.toolCall.name === "shell" ? answer("Not allowed", request) : run(request)),
  });
  const strict = (model) => graph(model, { handleToolErrors: false });

  test.each([
    ["a node that throws for bad arguments", strict, [["read", { path: 7 }]], [MISMATCH]],
    ["a node that throws for an unknown tool", strict, [["fly"]], ['fly: Tool "fly" not found']],
    ["a node that throws the tool's error", strict, [["crash"]], ["crash: Cannot read"]],
    [
      "a middleware that catches",
      (model) => agent(model, catching),
      [["read", { path: 7 }], ["crash"]],
      [MISMATCH, "crash: Cannot read"],
    ],
    [
      "a middleware that refuses",
      (model) => agent(model, guard),
      [["shell"], ["quote"]],
      ["shell: Not allowed", "quote"],
    ],
    [
      "a limit on calls",
      (model) => agent(model, toolCallLimitMiddleware({ runLimit: 1 })),
      [["quote"], ["shell"]],
      ["quote", "shell: Tool call limit exceeded"],
    ],
    [
      "retries, of which each run of the tool is a call",
      (model) => agent(model, toolRetryMiddleware({ maxRetries: 1, initialDelayMs: 0 })),
      [["crash"], ["read", { path: 7 }]],
      ["crash: Cannot read", "crash: Cannot read", "read: Tool 'read' failed after 2 attempts"],
    ],
  ])("%s", async (_, build, calls, expected) => {
    expectCalls(await spansOf(build, [calls]), expected);
  });

  test("a call that a person rejects is the user's doing", async () => {
    const build = (model) => agent(model, humanInTheLoopMiddleware({ interruptOn: { shell: true } }));
    const inputs = [ASK, new Command({ resume: { decisions: [{ type: "reject" }] } })];
    const spans = await spansOf(build, [[["shell"]]], { inputs });
    expect(read(toRequest(spans)).tools).toMatchObject([{ tool: "shell", error: { class: "UserAborted" } }]);
  });
});

test("a process that is sent only the node's span does not count a failure that has a span of its own", async () => {
  const spans = await spansOf(graph, [[["crash"], ["locked"], ["fly"]]]);
  const { tools } = read(toRequest(spans.filter(({ name }) => name === "tools")));
  expect(tools.map((call) => call.tool)).toEqual(["fly"]);
});

test("each failure is stored with its class, and a thrown one with its stack", async () => {
  const spans = await spansOf(agent, [[["read", { path: 7 }], ["fly"], ["crash"], ["locked"], ["mcp"]], [["slow"]]]);
  const { app, runtime } = await testApp({ now: Date.now() });
  await post(app, toRequest(spans));
  expect(await storedCalls(runtime)).toEqual([
    ["crash", "gpt", "Unknown"],
    ["fly", "gpt", "InvalidArguments"],
    ["locked", "gpt", "UnexpectedEnvironment"],
    ["mcp", "gpt", "ProviderError"],
    ["read", "gpt", "InvalidArguments"],
    ["slow", "gpt", "Timeout"],
  ]);
  expect(read(toRequest(spans)).tools.find((call) => call.tool === "crash").error).toMatchObject({
    type: "TypeError",
    message: "Cannot read properties of undefined (reading 'length')",
    stack: expect.stringContaining("langchain.test.ts"),
  });
});
