import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Sender } from "ws";
import { Copies } from "../../src/proxy/copies.ts";
import { PROXY_LIMITS } from "../../src/proxy/limits.ts";
import { ALL_APIS } from "./harness.ts";
import { checksOf, testReader } from "./support.ts";
import { anthropicEvents, anthropicMessage, openaiEvents, openaiResponse, serverSent } from "./wire.ts";

const MIB = 2 ** 20;
const REQUEST = { model: "claude-opus-5", messages: [{ role: "user", content: "Tidy the cart." }] };
const STREAM = serverSent(anthropicEvents(anthropicMessage([{ tool: "read", input: {} }])));

/** Node 20 cannot write zstd. This is a frame with a window of 128 KiB, and blocks that are raw (0) or one byte repeated (1). */
function zstdFrame(blocks: [type: number, size: number, content: Buffer][]) {
  const written = blocks.flatMap(([type, size, content], index) => {
    const header = Buffer.alloc(3);
    header.writeUIntLE((size << 3) | (type << 1) | Number(index === blocks.length - 1), 0, 3);
    return [header, content];
  });
  return Buffer.concat([Buffer.from("28b52ffd0038", "hex"), ...written]);
}

test.each([
  ["gzip", gzipSync],
  ["deflate", deflateSync],
  ["br", brotliCompressSync],
  ["zstd", (bytes) => zstdFrame([[0, bytes.length, bytes]])],
  ["gzip, BR", (bytes) => brotliCompressSync(gzipSync(bytes))],
])("a request and a response in %s are read", async (encoding, encode) => {
  const reader = testReader();
  const [request, response] = [JSON.stringify(REQUEST), STREAM].map((text) => encode(Buffer.from(text)));
  await reader.exchange("anthropic-messages", request, response, {
    encodings: { request: encoding, response: encoding },
  });
  expect(reader.events()).toMatchObject([{ model: "claude-opus-5", toolsCalled: ["read"] }]);
});

test("a compressed stream that was cut off is read as far as it came", async () => {
  const reader = testReader();
  await reader.exchange("anthropic-messages", REQUEST, gzipSync(STREAM).subarray(0, -20), {
    encodings: { response: "gzip" },
  });
  expect(reader.events()).toMatchObject([{ usage: { inputTokens: 100 } }]);
});

const tooLarge = () => Buffer.alloc(PROXY_LIMITS.bodyBytes + 1, " ");

test.each([
  ["a request that is not JSON", () => ["a=b", STREAM], {}, { unreadable: 1 }],
  ["a request in an unknown encoding", () => [REQUEST, STREAM], { request: "lzma" }, { unreadable: 1 }],
  [
    "a response that is not in its encoding",
    () => [REQUEST, STREAM],
    { response: "gzip" },
    { modelCalls: 1, unreadable: 1 },
  ],
  ["a large request", () => [tooLarge(), STREAM], {}, { tooLarge: 1 }],
  ["a large response", () => [REQUEST, tooLarge()], {}, { modelCalls: 1, tooLarge: 1 }],
  [
    "gzip that inflates too far",
    () => [gzipSync(tooLarge(), { level: 1 }), STREAM],
    { request: "gzip" },
    { tooLarge: 1 },
  ],
  [
    "zstd that inflates too far",
    () => [zstdFrame(Array(9000).fill([1, MIB / 8, Buffer.from(" ")])), STREAM],
    { request: "zstd" },
    { tooLarge: 1 },
  ],
  [
    "a request nested without end",
    () => [`{"tools":[{"a":${"[".repeat(50_000)}${"]".repeat(50_000)}}]}`, STREAM],
    {},
    { unreadable: 1 },
  ],
])("%s is counted as unread, and the next is read", async (_, bodies, encodings, counts) => {
  const reader = testReader();
  await reader.exchange("anthropic-messages", ...bodies(), { encodings });
  expect(reader.counts).toEqual(counts);
  await reader.exchange("anthropic-messages", REQUEST, STREAM);
  expect(reader.events().at(-1).toolsCalled).toEqual(["read"]);
});

test("open exchanges share a bound, and give their room back as they end", async () => {
  const reader = testReader();
  const large = Buffer.alloc(PROXY_LIMITS.bodyBytes);
  const copies = [];
  for (let held = 0; held <= PROXY_LIMITS.openBytes; held += large.length) {
    copies.push(await reader.open("gemini"));
    await copies.at(-1).data("request", large);
  }
  expect(reader.counts).toEqual({ overloaded: 1 });
  await copies[0].end();
  await reader.exchange("anthropic-messages", REQUEST, STREAM);
  expect(reader.counts).toEqual({ overloaded: 1, modelCalls: 1 });
});

test("any bodies at all give valid events or are counted as unread", async () => {
  const key = fc.constantFrom(
    ..."messages input contents content parts output role type id name tool_use_id call_id functionCall functionResponse response choices message tool_calls candidates error model".split(
      " ",
    ),
  );
  const word = fc.constantFrom(
    ..."user assistant model tool tool_use tool_result function_call function_call_output mcp_call mcp_tool_result  x".split(
      " ",
    ),
    " ",
    null,
    7,
    true,
  );
  const { object } = fc.letrec((tie) => ({
    object: fc.dictionary(
      key,
      fc.oneof({ maxDepth: 3 }, word, fc.array(tie("object"), { maxLength: 3 }), tie("object")),
      { maxKeys: 5 },
    ),
  }));
  const reader = testReader();
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...ALL_APIS), object, object, (api, request, response) =>
      reader.exchange(api, request, response),
    ),
    { seed: 3, numRuns: 150 },
  );
  expect([reader.events("model_call").length, reader.counts.unreadable]).toEqual([150, undefined]);
});

function copies() {
  const sent = [];
  const overloads = { count: 0 };
  return {
    sent,
    overloads,
    copies: new Copies(
      (pieces) => sent.push(...pieces),
      () => overloads.count++,
    ),
  };
}

test("a copy holds the bytes in their order, however they are cut", () => {
  const property = fc.property(fc.array(fc.tuple(fc.boolean(), fc.nat(20_000)), { maxLength: 12 }), (cuts) => {
    const { sent, copies: all } = copies();
    const copy = all.begin({ form: "http" });
    const chunks = cuts.map(([isRequest, size], index) => ({
      side: isRequest ? "request" : "response",
      bytes: Buffer.alloc(size, index),
    }));
    for (const { side, bytes } of chunks) copy.data(side, bytes);
    copy.end();
    all.flush();
    const joined = (pieces, wanted) =>
      Buffer.concat(pieces.filter(({ side }) => side === wanted).map(({ bytes }) => bytes));
    return ["request", "response"].every((side) => joined(sent, side).equals(joined(chunks, side)));
  });
  fc.assert(property, { seed: 5, numRuns: 50 });
});

test("copies are given up while the reader is behind, and taken again once it has caught up", () => {
  const { sent, overloads, copies: all } = copies();
  const [copy, chunk] = [all.begin({ form: "http" }), Buffer.alloc(MIB)];
  for (let count = 0; count < 1000; count++) copy.data("request", chunk);
  all.flush();
  expect([sent.length, sent.at(-1).hasGap]).toEqual([PROXY_LIMITS.backlogBytes / MIB + 2, true]);
  expect([all.begin({}), overloads.count]).toEqual([undefined, 1]);
  all.release();
  expect(all.begin({})).toBeDefined();
  all.flush();
});

async function webSocket(reader) {
  const copy = await reader.open("openai-responses", { form: "websocket" });
  const frames = (side, messages) =>
    Buffer.concat(
      messages.flatMap((message) =>
        Sender.frame(Buffer.from(JSON.stringify(message)), { fin: true, opcode: 1, mask: side === "request" }),
      ),
    );
  async function send(side, messages) {
    const bytes = frames(side, messages);
    for (let at = 0; at < bytes.length; at += 100) await copy.data(side, bytes.subarray(at, at + 100));
  }
  async function ask(request, response) {
    await send("request", [{ type: "response.create", model: "gpt-6", store: false, ...request }]);
    await send("response", openaiEvents(response));
    return response;
  }
  return { ...copy, send, ask };
}

test("on a WebSocket, a request that holds only what is new is measured and checked whole", async () => {
  const reader = testReader();
  const { ask } = await webSocket(reader);
  const offer = {
    type: "additional_tools",
    role: "developer",
    tools: [{ type: "namespace", name: "all", tools: [{ name: "exec" }] }],
  };
  const warmUp = await ask({ generate: false, input: [offer] }, { ...openaiResponse([]), output: [] });
  const first = await ask(
    { previous_response_id: warmUp.id, input: "Tidy the cart." },
    openaiResponse([{ tool: "exec", input: "1 + 1" }]),
  );
  const results = ["Error: gone", "a notice"].map((output) => ({
    type: "custom_tool_call_output",
    call_id: first.output[1].call_id,
    output,
  }));
  await ask({ previous_response_id: first.id, input: results }, openaiResponse([]));
  expect([reader.counts, reader.calls(), reader.sessions()]).toEqual([
    { modelCalls: 2, toolCalls: 1 },
    ["exec error"],
    1,
  ]);
  const measured = { toolsOffered: { exec: expect.any(Number) }, context: { user: "Tidy the cart.".length } };
  expect(reader.events("model_call")).toMatchObject([measured, measured]);
  expect(checksOf(reader.events()).at(-1).reasoning.outcome).toBe("preserved");
});

test("a WebSocket that closes in mid-response reports the call, and one that makes no sense is counted as unread", async () => {
  const reader = testReader();
  const [cut, garbled] = [await webSocket(reader), await webSocket(reader)];
  await cut.send("request", [{ type: "response.create", input: "Tidy the cart." }]);
  await cut.end();
  await garbled.data("response", Buffer.from("ffffffff", "hex"));
  await garbled.end();
  expect(reader.counts).toEqual({ modelCalls: 1, unreadable: 1 });
});

test("conversations that share a WebSocket stay apart, and a response that the provider starts itself is read", async () => {
  const reader = testReader();
  const { send } = await webSocket(reader);
  const create = (stream_id, fields) => ({
    type: "response.create",
    model: `model-${stream_id}`,
    stream_id,
    ...fields,
  });
  const eventsOf = (stream_id, response) => openaiEvents(response).map((event) => ({ ...event, stream_id }));
  const [a, b, steered] = ["read", "grep", "edit"].map((tool) => openaiResponse([{ tool, input: {} }]));
  await send("request", [create("a", { input: "Tidy the cart." }), create("b", { input: "Find the total." })]);
  await send(
    "response",
    eventsOf("b", b).flatMap((event, index) => [event, eventsOf("a", a)[index]]),
  );
  await send("response", eventsOf("a", steered));
  for (const [lane, { id, output }] of Object.entries({ a: steered, b })) {
    const input = [{ type: "function_call_output", call_id: output[1].call_id, output: "fine" }];
    await send("request", [create(lane, { previous_response_id: id, input })]);
    await send("response", eventsOf(lane, openaiResponse([])));
  }
  expect(reader.events("tool_call").map(({ tool, model }) => `${tool} ${model}`)).toEqual([
    "edit model-a",
    "grep model-b",
  ]);
  expect([reader.counts, reader.sessions(), reader.losses()]).toEqual([{ modelCalls: 5, toolCalls: 2 }, 2, []]);
});
