import { generateText, stepCountIs, streamText, ToolLoopAgent, tool } from "ai";
import { expect, test } from "vitest";
import { z } from "zod";
import { ProviderError } from "../../../src/sdk/index.ts";
import { outcomes, testClient } from "../stand-ins.ts";
import { scriptedModel } from "./language-model.ts";

const named = (execute, fields = {}) => tool({ description: "A tool", inputSchema: z.object({}), execute, ...fields });
const loop = { prompt: "go", stopWhen: stepCountIs(5) };

class Counter {
  inputSchema = z.object({});
  #count = 0;
  get description() {
    return `Counts from ${this.#count && 0}`;
  }
  execute() {
    return ++this.#count;
  }
  toModelOutput() {
    return { type: "text", value: `counted ${this.#count}` };
  }
}

const someTools = () => ({
  grep: named(({ pattern }) => `found ${pattern}`, { inputSchema: z.object({ pattern: z.string() }) }),
  search: named(() => Promise.reject(new ProviderError("out of quota"))),
  tail: named(async function* () {
    yield "one";
    yield "two";
  }),
  download: named(() => new ReadableStream({ pull: (stream) => stream.error(new RangeError("gone")) })),
  count: new Counter(),
});
const CALLS = [
  ["a", "grep", { pattern: "x" }],
  ["b", "grep", { pattern: 1 }],
  ["c", "search"],
  ["d", "tail"],
  ["e", "download"],
  ["f", "count"],
  ["g", "grep", '{"pattern'],
  ["h", "nothing"],
];

async function streamed(settings) {
  const results = [];
  for await (const { type, toolCallId, output } of streamText({ ...settings, ...loop }).fullStream) {
    if (type === "tool-result") results.push(`${toolCallId} ${output}`);
  }
  return results.sort();
}

test.each([
  ["generateText", async (settings) => (await generateText({ ...settings, ...loop })).steps.length],
  ["streamText", streamed],
  ["ToolLoopAgent", async (settings) => (await new ToolLoopAgent(settings).generate({ prompt: "go" })).steps.length],
])("%s reports each call once, and gives and shows the model what it did before", async (_, run) => {
  const { session, sent, problems } = await testClient();
  const [bare, model] = [scriptedModel(CALLS), scriptedModel(CALLS)];
  const tools = session.wrapTools(session.wrapTools(someTools()));
  const before = await run({ model: bare, tools: someTools() });
  expect(await run({ model, tools, onStepFinish: session.reportRefusedCalls })).toEqual(before);

  expect(model.requests).toEqual(bare.requests);
  const events = await sent();
  expect(outcomes(events)).toEqual([
    "a grep ok",
    "b grep InvalidArguments",
    "c search ProviderError",
    "d tail ok",
    "e download RangeError",
    "f count ok",
    "g grep InvalidArguments",
    "h nothing InvalidArguments",
  ]);
  expect(events.find(({ id }) => id === "b")).toMatchObject({ arguments: { pattern: 1 } });
  expect(problems).toEqual([]);
});

test.each([
  [true, "a remove ok"],
  [false, "a remove UserAborted"],
])("a call that needs approval counts once it has an answer: %s", async (approved, outcome) => {
  const { toolnines, sent } = await testClient();
  const settings = {
    model: scriptedModel([["a", "remove"]], [["b", "list"]]),
    tools: toolnines.wrapTools({ remove: named(() => "done", { needsApproval: true }), list: named(() => "") }),
    onStepFinish: toolnines.reportRefusedCalls,
    stopWhen: loop.stopWhen,
  };
  const { content, response } = await generateText({ ...settings, prompt: "go" });
  expect(await sent()).toEqual([]);
  const { approvalId } = content.find(({ type }) => type === "tool-approval-request");
  const answer = { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved }] };
  await generateText({ ...settings, messages: [{ role: "user", content: "go" }, ...response.messages, answer] });
  expect(outcomes(await sent())).toEqual([outcome, "b list ok"]);
});

test.each([
  [undefined, "a wait UserAborted"],
  [new DOMException("It took too long", "TimeoutError"), "a wait Timeout"],
])("an aborted call is classed by the signal's reason, whatever the tool throws: %s", async (reason, outcome) => {
  const { session, sent } = await testClient();
  const controller = new AbortController();
  const wait = named(async (_, { abortSignal }) => {
    controller.abort(reason);
    if (abortSignal.aborted) throw new Error("socket hang up");
  });
  const settings = { model: scriptedModel([["a", "wait"]]), tools: session.wrapTools({ wait }) };
  await generateText({ ...settings, prompt: "go", abortSignal: controller.signal }).catch(() => undefined);
  expect(outcomes(await sent())).toEqual([outcome]);
});

test("what cannot be wrapped is handed back, and named at once and once", async () => {
  const { toolnines, problems } = await testClient();
  const tools = { confirm: named(undefined), web: { type: "provider", id: "openai.web_search", args: {} } };
  const agent = new ToolLoopAgent({ model: scriptedModel(), tools });
  const promise = Promise.resolve(tools);
  for (const session of [toolnines.session(), toolnines.session()]) expect(session.wrapTools(tools)).toEqual(tools);
  for (const same of [agent, promise]) expect(toolnines.wrapTools(same)).toBe(same);
  toolnines.reportRefusedCalls({});
  expect(problems).toEqual([
    'wrapTools cannot see the calls of "confirm" (it has no function to wrap), "web" (the provider runs it)',
    "wrapTools cannot see the calls of an agent (wrap the tools that it is given)",
    "wrapTools cannot see the calls of a promise (await it first)",
    "reportRefusedCalls was given neither a step nor the result of a run",
  ]);
});
