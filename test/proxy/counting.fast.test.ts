import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ALL_APIS, harness, withoutReasoning } from "./harness.ts";
import { testReader } from "./support.ts";
import { geminiResponse, openaiResponse } from "./wire.ts";

const FAILED = { failed: "no such file" };
const read = (path = "cart.ts", id?) => ({ tool: "read", input: { path }, id });
const named = (session) => ({ headers: { "x-toolnines-session": session } });

// With counters for ids, and with none as in Gemini, only a call's content and its place can tell it from another.
const CASES = ALL_APIS.flatMap((api) => [
  { api, ids: api === "gemini" ? "no" : "unique", id: () => undefined },
  { api, ids: "counted", id: (index = 0) => `call_${index}` },
]);

describe.each(CASES)("$api with $ids ids", ({ api, id }) => {
  const call = (path = "cart.ts", index = 0) => read(path, id(index));

  test.each([{}, named("s1")])("each call counts once, however often the history repeats it: %j", async (options) => {
    const reader = testReader();
    const agent = harness(reader, api, options);
    for (const result of ["fine", FAILED, "fine", "fine"]) {
      await agent.ask([call()]);
      agent.answer(result);
    }
    await agent.ask();
    agent.say("Thanks.");
    await agent.ask();
    expect(reader.calls()).toEqual(["read ok", "read error", "read ok", "read ok"]);
    expect([reader.sessions(), reader.losses(), reader.counts]).toEqual([1, [], { modelCalls: 6, toolCalls: 4 }]);
  });

  test("parallel calls get their own results, also when two are the same", async () => {
    const reader = testReader();
    const agent = harness(reader, api);
    await agent.ask([call("a", 0), call("b", 1), call("a", 2)]);
    agent.answer("fine", FAILED, "fine");
    await agent.ask();
    const seen = reader.events("tool_call").map((event) => `${event.arguments.path} ${event.status}`);
    expect(seen).toEqual(["a ok", "b error", "a ok"]);
  });

  test.each([true, false])("retries and discarded responses add nothing (reasoning: %s)", async (reasons) => {
    const reader = testReader();
    const agent = harness(reader, api);
    await agent.fail();
    for (const result of [FAILED, "fine"]) {
      await agent.ask([call()], { keep: false, reasons });
      await agent.ask([call()], { reasons });
      agent.answer(result);
      await agent.fail();
    }
    await agent.ask([], { keep: false, reasons });
    await agent.ask([], { reasons });
    expect([reader.calls(), reader.losses()]).toEqual([["read error", "read ok"], []]);
  });

  test("a first request that failed and its retry are one session", async () => {
    const reader = testReader();
    const agent = harness(reader, api);
    await agent.fail();
    await agent.fail();
    await agent.ask();
    expect(reader.sessions()).toBe(1);
  });

  test("after a restart, nothing from before it counts again, and the gap is told", async () => {
    const reader = testReader();
    const agent = harness(reader, api);
    await agent.ask([call()]);
    agent.answer(FAILED);
    await agent.fail();
    reader.restart();
    await agent.ask([call()]);
    agent.answer("fine");
    await agent.ask();
    expect([reader.calls(), reader.losses(), reader.counts.unmatchedResults]).toEqual([
      ["read error", "read ok"],
      [],
      1,
    ]);
  });

  test.each([
    [{}, {}],
    [named("s1"), named("s2")],
  ])("a fork counts only what it does itself: %j", async (own, forked) => {
    const reader = testReader();
    const agent = harness(reader, api, own);
    await agent.ask([call()]);
    agent.answer(FAILED);
    const fork = agent.fork(forked);
    await agent.ask([call("a")]);
    await fork.ask([call("b")]);
    agent.answer("fine");
    fork.answer("fine");
    await fork.ask();
    await agent.ask();
    expect([reader.calls(), reader.losses()]).toEqual([["read error", "read ok", "read ok"], []]);
  });

  test("a result that a subagent makes up for its parent's open call is not the call's", async () => {
    const reader = testReader();
    const agent = harness(reader, api, named("parent"));
    await agent.ask([call()]);
    const child = agent.fork(named("child"));
    child.answer({ failed: "aborted" });
    await child.ask();
    agent.answer("fine");
    await agent.ask();
    expect(reader.calls()).toEqual(["read ok"]);
  });

  test("compaction that keeps the last steps loses no call, repeats none and keeps the session", async () => {
    const reader = testReader();
    const agent = harness(reader, api);
    let kept = 0;
    for (const [index, result] of ["fine", FAILED, "fine"].entries()) {
      if (index === 1) kept = agent.history.length;
      await agent.ask([call()]);
      agent.answer(result);
    }
    agent.history = [...harness(reader, api, { opening: "A summary." }).history, ...agent.history.slice(kept)];
    await agent.ask([call()]);
    agent.answer(FAILED);
    await agent.ask();
    expect([reader.calls(), reader.sessions()]).toEqual([["read ok", "read error", "read ok", "read error"], 1]);
  });

  test("users who start alike stay apart, and one whose model did not reason has lost nothing", async () => {
    const reader = testReader();
    const users = [harness(reader, api), harness(reader, api), harness(reader, api)];
    for (const [index, user] of users.entries()) await user.ask([call()], { reasons: index !== 1 });
    for (const [index, user] of users.entries()) {
      user.answer(index === 0 ? FAILED : "fine");
      await user.ask();
    }
    expect([reader.calls(), reader.sessions(), reader.losses()]).toEqual([["read error", "read ok", "read ok"], 3, []]);
  });

  test("dropped reasoning is found with no header to name the session", async () => {
    const reader = testReader();
    const agent = harness(reader, api);
    await agent.ask([call()]);
    agent.answer("fine");
    agent.history = withoutReasoning(agent.history);
    await agent.ask();
    expect([reader.calls(), reader.losses()]).toEqual([["read ok"], ["dropped"]]);
  });

  test.each([{}, named("s1")])("a request for a title owes no reasoning: %j", async (options) => {
    const reader = testReader();
    const agent = harness(reader, api, options);
    await agent.ask([call()]);
    agent.answer("fine");
    const title = agent.fork({ system: "Write a title.", tools: [] });
    title.history = withoutReasoning(title.history);
    await title.ask();
    await agent.ask();
    const [first, aside, last] = reader.events("model_call");
    expect([reader.calls(), reader.losses()]).toEqual([["read ok"], []]);
    expect([aside.parentSessionId, last.sessionId]).toEqual([first.sessionId, first.sessionId]);
  });

  test("any mix of conversations, retries and failed requests counts each result once", async () => {
    const move = fc.record({
      who: fc.nat(2),
      calls: fc.integer({ min: 1, max: 2 }),
      fails: fc.boolean(),
      retry: fc.nat(3),
    });
    const property = fc.asyncProperty(fc.array(move, { maxLength: 8 }), async (moves) => {
      const reader = testReader();
      const agents = [harness(reader, api), harness(reader, api), harness(reader, api, named("s1"))];
      const expected = [];
      for (const { who, calls, fails, retry } of moves) {
        const made = Array.from({ length: calls }, (_, index) => call("cart.ts", index));
        if (retry === 1) await agents[who].fail();
        if (retry === 2) await agents[who].ask(made, { keep: false });
        await agents[who].ask(made);
        agents[who].answer(...made.map(() => (fails ? FAILED : "fine")));
        expected.push(...made.map(() => (fails ? "read error" : "read ok")));
      }
      for (const agent of agents) await agent.ask();
      expect([reader.calls().sort(), reader.losses()]).toEqual([expected.sort(), []]);
    });
    await fc.assert(property, { seed: 7, numRuns: 15 });
  });
});

test.each([undefined, "call_0"])("a chain of previous_response_id is one session (ids: %s)", async (id) => {
  const reader = testReader();
  let request = { model: "gpt-5.5", input: "Tidy the cart." };
  for (const output of ["fine", "Error: no such file", undefined]) {
    const response = openaiResponse(output ? [read("cart.ts", id)] : []);
    await reader.exchange("openai-responses", request, { error: { message: "Overloaded" } });
    await reader.exchange("openai-responses", request, response);
    const result = { type: "function_call_output", call_id: response.output[1].call_id, output };
    request = { model: "gpt-5.5", previous_response_id: response.id, input: [result] };
  }
  expect([reader.calls(), reader.sessions(), reader.losses()]).toEqual([["read ok", "read error"], 1, []]);
  expect(reader.events("tool_call")[0]).toMatchObject({ arguments: { path: "cart.ts" }, model: "gpt-5.5" });
});

test("a stored conversation names the session, and its results need no call beside them", async () => {
  const reader = testReader();
  const ask = (input, calls) =>
    reader.exchange("openai-responses", { conversation: "conv_1", input }, openaiResponse(calls));
  await ask("Tidy the cart.", [read("a", "call_0")]);
  await ask([{ type: "function_call_output", call_id: "call_0", output: "fine" }], []);
  expect(reader.events("tool_call")).toMatchObject([{ sessionId: "conv_1", status: "ok" }]);
});

test("results that only a request for compaction carries are counted", async () => {
  const reader = testReader();
  const agent = harness(reader, "openai-responses");
  await agent.ask([read()]);
  agent.answer(FAILED);
  await reader.exchange("openai-responses", agent.request(), { output: [] }, { form: "compaction" });
  expect(reader.counts).toEqual({ modelCalls: 1, toolCalls: 1 });
});

test("a result that comes steps later counts then", async () => {
  const reader = testReader();
  const agent = harness(reader, "openai-responses");
  await agent.ask([read("quick"), read("slow")]);
  const [, slow] = agent.calls;
  agent.answer("fine");
  await agent.ask();
  agent.calls = [slow];
  agent.answer(FAILED);
  await agent.ask();
  await agent.ask();
  expect(reader.calls()).toEqual(["read ok", "read error"]);
});

test("Gemini's parallel calls count when the harness splits them, and gives them ids of its own", async () => {
  const reader = testReader();
  const response = geminiResponse([read("a"), read("b")]);
  const opening = { role: "user", parts: [{ text: "Tidy the cart." }] };
  const steps = response.candidates[0].content.parts.flatMap((part, index) => [
    { role: "model", parts: [{ ...part, functionCall: { ...part.functionCall, id: `read_${index}` } }] },
    {
      role: "user",
      parts: [{ functionResponse: { id: `read_${index}`, name: "read", response: index ? { error: "gone" } : {} } }],
    },
  ]);
  await reader.exchange("gemini", { contents: [opening] }, response);
  await reader.exchange("gemini", { contents: [opening, ...steps] }, geminiResponse([]));
  expect([reader.calls(), reader.sessions()]).toEqual([["read ok", "read error"], 1]);
});

test("a result counts when the harness has put a message of its own after it", async () => {
  const reader = testReader();
  const agent = harness(reader, "chat-completions");
  await agent.ask([read("a", "call_0")], { reasons: false });
  agent.answer(FAILED);
  agent.history.push({ role: "assistant", content: "Interrupted." }, { role: "user", content: "Go on." });
  await agent.ask();
  expect([reader.calls(), reader.sessions()]).toEqual([["read error"], 1]);
});

test("examples in a prompt are not calls, even while a real call like them is open", async () => {
  const reader = testReader();
  const [real, example] = [
    harness(reader, "anthropic-messages"),
    harness({ exchange: async () => undefined }, "anthropic-messages"),
  ];
  await real.ask([read()]);
  await example.ask([read()]);
  example.answer(FAILED);
  await reader.exchange("anthropic-messages", example.request(), {});
  real.answer("fine");
  await real.ask();
  expect([reader.calls(), reader.losses()]).toEqual([["read ok"], []]);
});

test("results do not wait for a slow response, and are not counted again at its end", async () => {
  const reader = testReader();
  const agent = harness(reader, "anthropic-messages");
  await agent.ask([read()]);
  agent.answer("fine");
  const slow = await reader.open("anthropic-messages");
  await slow.data("request", agent.request());
  await slow.take({ kind: "request-end" });
  reader.wait(11_000);
  expect(reader.counts).toEqual({ modelCalls: 1, toolCalls: 1 });
  await slow.end();
  expect(reader.counts).toEqual({ modelCalls: 2, toolCalls: 1 });
});

test("the wait between a response and the next request is not given as the tool's duration", async () => {
  const reader = testReader();
  const agent = harness(reader, "anthropic-messages");
  await agent.ask([read()]);
  reader.wait(600_000);
  agent.answer("fine");
  await agent.ask();
  const [call] = reader.events("tool_call");
  expect([call.durationMs, call.timeIsEnd, call.time]).toEqual([undefined, true, reader.events("model_call")[1].time]);
});

test.each([true, false])("a command that the provider ran counts once (items keep their ids: %s)", async (keepsIds) => {
  const reader = testReader();
  const response = openaiResponse([read()]);
  const command = { call_id: "call_Qm7xT2pLr9VbK4sWz8HdY3cN", status: "completed" };
  response.output.splice(
    1,
    0,
    { type: "shell_call", id: "sh_1", ...command, action: { commands: ["make"] } },
    { type: "shell_call_output", id: "sho_1", ...command, output: [{ outcome: { type: "exit", exit_code: 0 } }] },
  );
  const request = { model: "gpt-5.5", store: false, input: [{ role: "user", content: "Tidy the cart." }] };
  await reader.exchange("openai-responses", request, response);
  request.input.push(...response.output.map((item) => (keepsIds ? item : { ...item, id: undefined })));
  request.input.push({ type: "function_call_output", call_id: response.output.at(-1).call_id, output: "fine" });
  await reader.exchange("openai-responses", request, openaiResponse([]));
  expect([reader.calls(), reader.sessions(), reader.losses()]).toEqual([["shell ok", "read ok"], 1, []]);
  expect(reader.events("tool_call")[0].arguments).toEqual({ commands: ["make"] });
});

test.each([false, true])("a response that the harness cut off loses no reasoning (named: %s)", async (isNamed) => {
  for (const api of ALL_APIS) {
    const reader = testReader();
    const agent = harness(reader, api, isNamed ? named("s1") : {});
    await agent.ask([read()]);
    agent.answer("fine");
    await agent.ask([read()], { keep: false });
    agent.say("Stop, do something else.");
    await agent.ask();
    expect([reader.calls(), reader.sessions(), reader.losses()]).toEqual([["read ok"], 1, []]);
  }
});
