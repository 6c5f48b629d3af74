import { once } from "node:events";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { generateText, jsonSchema, stepCountIs, streamText } from "ai";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { judgeCalls } from "../reasoning/conversations.ts";
import { provider } from "./provider.ts";
import { listen, testClient } from "./stand-ins.ts";

const TASK = { role: "user", content: "A private task" };

/** Each makes two calls, and hands back through `keep` what the first one gave. */
const CLIENTS = {
  async "openai, Responses"({ url, fetch, stream, keep }) {
    const { responses } = new OpenAI({ baseURL: `${url}/v1`, apiKey: "k", fetch });
    const ask = (input) => {
      const request = { model: "gpt-5.2", store: false, input };
      return stream ? responses.stream(request).finalResponse() : responses.create(request);
    };
    const { output } = await ask([TASK]);
    await ask([TASK, ...keep(output), { type: "function_call_output", call_id: output[1].call_id, output: "private" }]);
  },

  async "openai, Chat Completions"({ url, fetch, stream, keep }) {
    const { chat } = new OpenAI({ baseURL: `${url}/v1`, apiKey: "k", fetch });
    async function ask(messages) {
      const answer = await chat.completions.create({ model: "kimi-k2.5", stream, messages });
      if (stream) for await (const _ of answer);
    }
    await ask([TASK]);
    const call = { id: "call_1x", type: "function", function: { name: "read", arguments: "{}" } };
    const step = Object.assign(
      { role: "assistant" },
      ...keep([{ reasoning_content: "Read it 1." }, { tool_calls: [call] }]),
    );
    await ask([TASK, step, { role: "tool", tool_call_id: call.id, content: "private" }]);
  },

  async "@anthropic-ai/sdk"({ url, fetch, stream, keep }) {
    const anthropic = new Anthropic({ baseURL: url, apiKey: "k", fetch });
    const ask = (messages) => {
      const request = { model: "claude-opus-4-6", max_tokens: 100, messages };
      return stream ? anthropic.messages.stream(request).finalMessage() : anthropic.messages.create(request);
    };
    const { content } = await ask([TASK]);
    const result = { type: "tool_result", tool_use_id: content[1].id, content: "private" };
    await ask([TASK, { role: "assistant", content: keep(content) }, { role: "user", content: [result] }]);
  },

  "the AI SDK with OpenAI": ({ url, fetch, ...rest }) =>
    withAiSdk(createOpenAI({ baseURL: `${url}/v1`, apiKey: "k", fetch })("gpt-5.2"), rest),

  "the AI SDK with Anthropic": ({ url, fetch, ...rest }) =>
    withAiSdk(createAnthropic({ baseURL: `${url}/v1`, apiKey: "k", fetch })("claude-opus-4-6"), rest),

  async "plain fetch with Gemini"({ url, fetch, stream, keep }) {
    const method = stream ? "streamGenerateContent?alt=sse" : "generateContent";
    async function ask(contents) {
      const body = JSON.stringify({ contents: [{ role: "user", parts: [{ text: TASK.content }] }, ...contents] });
      await (await fetch(new Request(`${url}/v1beta/models/gemini-3-pro:${method}`, { method: "POST", body }))).text();
    }
    await ask([]);
    const part = Object.assign(
      {},
      ...keep([{ thoughtSignature: "signed1" }, { functionCall: { name: "read", args: { path: "é.ts" } } }]),
    );
    const result = { functionResponse: { name: "read", response: "private" } };
    await ask([
      { role: "model", parts: [part] },
      { role: "user", parts: [result] },
    ]);
  },
};

async function withAiSdk(model, { stream, keep }) {
  const options = {
    model,
    messages: [TASK],
    tools: { read: { inputSchema: jsonSchema({ type: "object" }), execute: async () => "private" } },
    stopWhen: stepCountIs(2),
    providerOptions: { openai: { store: false } },
    prepareStep: ({ messages }) => ({
      messages: messages.map((each) => (each.role === "assistant" ? { ...each, content: keep(each.content) } : each)),
    }),
  };
  await (stream ? streamText(options).text : generateText(options));
}

describe.each(Object.keys(CLIENTS))("%s", (name) => {
  test.each([
    [false, "preserved"],
    [false, "lost"],
    [true, "preserved"],
    [true, "lost"],
  ])("reports each call, streamed: %s, and the reasoning is found %s", async (stream, outcome) => {
    const { session, sent, requests } = await testClient();
    const keep = (pieces) => pieces.slice(outcome === "lost" ? 1 : 0);
    await CLIENTS[name]({ url: await provider(), fetch: session.wrapFetch(), stream, keep });

    const events = await sent();
    const reported = { usage: { inputTokens: 100, cachedInputTokens: 60, outputTokens: 20 }, toolsCalled: ["read"] };
    expect(events).toMatchObject([
      reported,
      { ...reported, context: { user: 14, toolResults: { read: expect.any(Number) } } },
    ]);
    const verdicts = judgeCalls(events.map((event) => ({ ...event, ...event.usage, time: Date.parse(event.time) })));
    expect(verdicts.map(({ reasoning }) => reasoning.outcome)).toEqual(["none", outcome]);
    expect(JSON.stringify(requests)).not.toMatch(/private|Read it/);
  });
});

describe("the wrapped fetch", () => {
  const request = { method: "POST", body: JSON.stringify({ model: "gpt-5.2", input: "Hello" }) };

  /** A provider that has sent one event, and sends more only when the test does. */
  async function openStream(signal) {
    const client = await testClient();
    let upstream = null;
    const url = await listen((_request, _body, response) => {
      upstream = response.writeHead(200, "Fine", { "x-request-id": "7" });
      upstream.write("data: {}\n\n");
    });
    const response = await client.session.wrapFetch()(`${url}/v1/responses`, { ...request, signal });
    const reader = response.body.getReader();
    return { ...client, url, upstream, response, reader, first: await reader.read() };
  }

  test("hands on each chunk as it comes, under the same status, headers and address", async () => {
    const { url, upstream, response, reader, first } = await openStream();
    expect(Buffer.from(first.value).toString()).toBe("data: {}\n\n");
    expect(response).toMatchObject({ status: 200, statusText: "Fine", url: `${url}/v1/responses`, type: "basic" });
    expect(response.headers.get("x-request-id")).toBe("7");
    upstream.end(Buffer.from([0xff, 0xfe]));
    expect([...(await reader.read()).value]).toEqual([0xff, 0xfe]);
    expect((await reader.read()).done).toBe(true);
  });

  test("closes the connection when the caller cancels, and still reports the call", async () => {
    const { upstream, reader, sent } = await openStream();
    await Promise.all([once(upstream, "close"), reader.cancel()]);
    expect(await sent()).toMatchObject([{ type: "model_call", model: "gpt-5.2" }]);
  });

  test("fails with the caller's own reason on an abort, and with fetch's own error on a cut", async () => {
    const [controller, reason] = [new AbortController(), new Error("Stop")];
    const aborted = await openStream(controller.signal);
    controller.abort(reason);
    await expect(aborted.reader.read()).rejects.toBe(reason);

    const cut = await openStream();
    cut.upstream.destroy();
    await expect(cut.reader.read()).rejects.toMatchObject({ name: "TypeError", message: "terminated" });
    expect([(await aborted.sent()).length, (await cut.sent()).length]).toEqual([1, 1]);
  });

  test("lets a client raise the provider's error, and reports its kind but not its text", async () => {
    const { session, sent, requests } = await testClient();
    const message =
      "Item 'fc_1' of type 'function_call' was provided without its required 'reasoning' item: 'private'.";
    const url = await listen((_request, _body, response) =>
      response.writeHead(400).end(JSON.stringify({ error: { message } })),
    );
    const openai = new OpenAI({ baseURL: url, apiKey: "k", fetch: session.wrapFetch() });
    await expect(openai.responses.create({ model: "gpt-5.2", input: "Hi" })).rejects.toThrow(`400 ${message}`);
    expect(await sent()).toMatchObject([{ digests: { refusal: "dropped" } }]);
    expect(requests[0].body).not.toContain("private");
  });

  test("throws what the inner fetch threw, and leaves other requests alone", async () => {
    const { session, sent } = await testClient();
    const [failure, answer] = [new TypeError("fetch failed"), new Response("[]")];
    await expect(session.wrapFetch(() => Promise.reject(failure))("/v1/responses", request)).rejects.toBe(failure);
    expect(await session.wrapFetch(async () => answer)("/v1/embeddings", request)).toBe(answer);
    expect(await sent()).toHaveLength(1);
  });

  test("gives a session that names no model the one that called the tools", async () => {
    const { toolnines, session, sent } = await testClient();
    const openai = new OpenAI({ baseURL: await provider(), apiKey: "k", fetch: toolnines.wrapFetch() });
    await session.run(() => openai.responses.create({ model: "gpt-5.2", input: "Hi", tools: [{ type: "shell" }] }));
    await session.run(() => openai.responses.create({ model: "gpt-5-nano", input: "A title, please" }));
    session.wrapTool("read", () => "")();
    expect((await sent()).find(({ tool }) => tool)).toMatchObject({ sessionId: "s1", model: "gpt-5.2" });
  });
});

test("an advisor's answer is a model call of its own, and a stream keeps its writes for an hour", async () => {
  const { session, sent } = await testClient();
  const opening = { cache_creation_input_tokens: 9, cache_creation: { ephemeral_1h_input_tokens: 9 } };
  const iterations = [{ type: "advisor_message", model: "advisor", input_tokens: 500 }];
  const response = [
    { type: "message_start", message: { usage: opening } },
    { type: "message_delta", usage: { output_tokens: 2, iterations } },
  ];
  session.modelExchange({ api: "anthropic-messages", request: { model: "main" }, response });
  const events = await sent();
  expect(events).toMatchObject([
    { model: "main", usage: { inputTokens: 9, cacheWrite1hTokens: 9 } },
    { model: "advisor", sessionId: "s1", usage: { inputTokens: 500 } },
  ]);
  expect(events[1].id).not.toBe(events[0].id);
});
