import {
  Agent,
  applyPatchTool,
  hostedMcpTool,
  Runner,
  RunState,
  setTraceProcessors,
  setTracingDisabled,
  shellTool,
  tool,
  Usage,
} from "@openai/agents-core";
import { expect, test } from "vitest";
import { z } from "zod";
import { ProviderError } from "../../../src/sdk/index.ts";
import { outcomes, testClient } from "../stand-ins.ts";

// Only a trace that is recorded has a groupId. With no processor, it goes nowhere.
setTracingDisabled(false);
setTraceProcessors([]);

const DONE = {
  type: "message",
  role: "assistant",
  status: "completed",
  content: [{ type: "output_text", text: "done" }],
};
const call = (callId, name, input = {}) => ({
  type: "function_call",
  callId,
  name,
  status: "completed",
  arguments: typeof input === "string" ? input : JSON.stringify(input),
});

function scriptedModel(...steps) {
  const requests = [];
  async function getResponse({ input, tools }) {
    requests.push(structuredClone({ input, tools }));
    return { usage: new Usage(), output: steps.shift() ?? [DONE] };
  }
  return { requests, getResponse };
}

const named = (name, execute, fields = {}) =>
  tool({ name, description: name, parameters: z.object({}), execute, ...fields });
const run = (agent, input = "go", options = {}) => new Runner({ groupId: "t1" }).run(agent, input, options);

const someTools = () => [
  named("grep", ({ pattern }) => `found ${pattern}`, { parameters: z.object({ pattern: z.string() }) }),
  named("search", () => Promise.reject(new ProviderError("out of quota"))),
  named("edit", ({ edits }) => edits.length, { errorFunction: () => "Try something else." }),
  named("wait", () => new Promise(() => undefined), { timeoutMs: 1 }),
  named("mend", async () => await Promise.reject(new Error("handled")).catch(() => "mended")),
];
const CALLS = [
  call("a", "grep", { pattern: "x" }),
  call("b", "grep", { pattern: 1 }),
  call("c", "search"),
  call("d", "edit"),
  call("e", "wait"),
  call("f", "mend"),
  call("g", "grep", '{"pattern'),
  call("h", "nothing"),
];

test.each([
  ["the tools", (wrap, fields) => new Agent({ ...fields, tools: wrap(fields.tools) })],
  ["the agent", (wrap, fields) => wrap(new Agent(fields))],
  ["both, twice", (wrap, fields) => wrap(wrap(new Agent({ ...fields, tools: wrap(wrap(fields.tools)) })))],
])(
  "wrapping %s reports each call once with its real error, and the model sees what it did before",
  async (_, build) => {
    const { toolnines, sent, problems } = await testClient();
    const [bare, model] = [scriptedModel(CALLS), scriptedModel(CALLS)];
    const options = { toolNotFoundBehavior: "return_error_to_model" };
    await run(
      build((same) => same, { name: "a", model: bare, tools: someTools() }),
      "go",
      options,
    );
    const agent = build((tools) => toolnines.wrapTools(tools), { name: "a", model, tools: someTools() });
    const result = await run(agent, "go", options);

    expect(model.requests).toEqual(bare.requests);
    const events = await sent();
    expect(outcomes(events)).toEqual([
      "a grep ok",
      "b grep InvalidArguments",
      "c search ProviderError",
      "d edit TypeError",
      "e wait Timeout",
      "f mend ok",
    ]);
    expect(events.find(({ id }) => id === "a")).toMatchObject({ sessionId: "t1", arguments: { pattern: "x" } });
    expect(events.find(({ id }) => id === "d").error.stack).toContain("openai-agents.test.ts");

    toolnines.reportRefusedCalls(result);
    toolnines.reportRefusedCalls(result);
    expect(outcomes(await sent()).slice(6)).toEqual(["g grep InvalidArguments", "h nothing InvalidArguments"]);
    expect(problems).toEqual([]);
  },
);

test.each([
  ["approve", "a remove ok"],
  ["reject", "a remove UserAborted"],
])(
  "an approval policy still gets parsed arguments, and the call counts once a person says %s",
  async (answer, outcome) => {
    const { session, sent } = await testClient();
    const remove = named("remove", () => "done", {
      parameters: z.object({ path: z.string().trim() }),
      needsApproval: (_context, { path }) => path === "/",
    });
    const tools = session.wrapTools(session.wrapTools([remove]));
    const agent = new Agent({ name: "a", model: scriptedModel([call("a", "remove", { path: " / " })]), tools });
    const { state, interruptions } = await run(agent);
    expect([interruptions.length, await sent()]).toEqual([1, []]);
    state[answer](interruptions[0]);
    session.reportRefusedCalls(await run(agent, state));
    expect(outcomes(await sent())).toEqual([outcome]);

    await { ...tools[0] }.invoke({}, '{"path":"a"}');
    expect(await sent()).toHaveLength(2);
  },
);

test("an agent as a tool pauses for an approval inside it, and resumes from a saved state", async () => {
  const { session, sent } = await testClient();
  const inner = new Agent({
    name: "inner",
    model: scriptedModel([call("b", "remove")]),
    tools: session.wrapTools([named("remove", () => "done", { needsApproval: true })]),
  });
  const tools = session.wrapTools([inner.asTool({ toolName: "delegate", toolDescription: "Delegates" })]);
  const agent = new Agent({ name: "outer", model: scriptedModel([call("a", "delegate", { input: "go" })]), tools });
  const state = await RunState.fromString(agent, (await run(agent)).state.toString());
  expect(await sent()).toEqual([]);
  state.approve(state.getInterruptions()[0]);
  expect((await run(agent, state)).finalOutput).toBe("done");
  expect(outcomes(await sent())).toEqual(["a delegate ok", "b remove ok"]);
});

test("a cancelled call is UserAborted, and a function that was wrapped before its tool counts once", async () => {
  const { session, sent } = await testClient();
  const controller = new AbortController();
  const wait = session.wrapTool("wait", (_input, _context, { signal }) => {
    controller.abort();
    signal.throwIfAborted();
  });
  const tools = session.wrapTools([named("wait", wait)]);
  const agent = new Agent({ name: "a", model: scriptedModel([call("a", "wait")]), tools });
  await expect(run(agent, "go", { signal: controller.signal })).rejects.toThrow();
  expect(outcomes(await sent())).toEqual(["a wait UserAborted"]);
});

test("the local shell and patch tools are seen, and a hosted tool is named at once", async () => {
  const { session, sent, problems } = await testClient();
  class Shell {
    #exitCode = 2;
    async run() {
      return { output: [{ stdout: "", stderr: "no tests", outcome: { type: "exit", exitCode: this.#exitCode } }] };
    }
  }
  const refuse = async () => ({ status: "failed", output: "No such line" });
  const hosted = hostedMcpTool({ serverLabel: "docs", serverUrl: "https://example.com" });
  const editor = { createFile: async () => undefined, updateFile: refuse, deleteFile: refuse };
  const tools = session.wrapTools([shellTool({ shell: new Shell() }), applyPatchTool({ editor }), hosted]);
  expect([tools[2], problems]).toEqual([
    hosted,
    ['wrapTools cannot see the calls of "hosted_mcp" (the provider runs it)'],
  ]);

  const patch = (callId, type) => [
    { type: "apply_patch_call", callId, status: "completed", operation: { type, path: "a.ts", diff: "+a" } },
  ];
  const shell = [{ type: "shell_call", callId: "a", status: "completed", action: { commands: ["npm test"] } }];
  await run(
    new Agent({ name: "a", model: scriptedModel(shell, patch("b", "create_file"), patch("c", "update_file")), tools }),
  );
  expect(await sent()).toMatchObject([
    { tool: "shell", arguments: { commands: ["npm test"] }, error: { message: "Exit code 2\nno tests" } },
    { tool: "apply_patch", status: "ok" },
    { tool: "apply_patch", error: { message: "No such line" } },
  ]);
});

test("an error that a tool's own `invoke` recovers from is no failure", async () => {
  const { session, sent } = await testClient();
  const grep = named("grep", () => "found");
  async function invoke(...parameters) {
    try {
      return await Promise.reject(new Error("not in the cache"));
    } catch {
      return grep.invoke(...parameters);
    }
  }
  const tools = session.wrapTools([{ ...grep, invoke }]);
  await run(new Agent({ name: "a", model: scriptedModel([call("a", "grep")]), tools }));
  expect(outcomes(await sent())).toEqual(["a grep ok"]);
});
