// The time to a response's first byte through the proxy, beside a bare pass-through, with 200 streams open.
// The model answers at once, so the time is all overhead. Arguments: [ROUNDS]
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { Agent, createServer, request } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { median, quantile } from "simple-statistics";
import { started } from "./support/process.mjs";

const ROUNDS = Number(process.argv[2] ?? 7);
const STREAMS = 200;
const ROUND_MS = 5000;
/** A response is 20 to 140 parts, one every 50 ms, so 50 requests start each second. */
const PART_EVERY_MS = 50;
const partsInResponse = () => 20 + Math.floor(Math.random() * 120);
/** Claude Code's first request is 50 KB. Each step adds a result of 4 KB, for up to 60 steps. */
const [OPENING_SIZE, RESULT_SIZE, MAX_STEPS] = [50_000, 4000, 60];

const BARE = `
  const http = require("node:http");
  const agent = new http.Agent({ keepAlive: true });
  const server = http.createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const { url: path, method, headers } = request;
    const onward = http.request({ host: "127.0.0.1", port: process.argv[1], path, method, headers, agent });
    onward.on("response", (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
    request.pipe(onward).on("error", () => response.destroy());
    response.on("close", () => response.writableFinished || onward.destroy());
  });
  server.listen(0, "127.0.0.1", () => console.error(" is at http://127.0.0.1:" + server.address().port + " "));`;

const event = (data) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`;
const thinking = (id) => ({ type: "thinking", thinking: "", signature: id });
const toolUse = (id) => ({ type: "tool_use", id, name: "read", input: { path: "src/cart.ts" } });
const DELTA = event({
  type: "content_block_delta",
  index: 1,
  delta: { type: "text_delta", text: "a few more words " },
});

async function listening(handle) {
  const server = createServer({ keepAliveTimeout: 0 }, handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  return server.address().port;
}

let hurry = false;
const modelPort = await listening((incoming, response) => {
  incoming.resume().on("end", () => {
    const block = (index, content_block) => event({ type: "content_block_start", index, content_block });
    const id = incoming.headers["x-call"];
    const start = event({ type: "message_start", message: { model: "model", usage: { input_tokens: 40_000 } } });
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(start + block(0, thinking(id)) + block(1, { type: "text", text: "" }));
    let left = Number(incoming.headers["x-parts"]);
    const timer = setInterval(() => {
      if (left-- > 0 && !hurry) return response.write(DELTA);
      clearInterval(timer);
      response.end(block(2, toolUse(id)) + event({ type: "message_stop" }));
    }, PART_EVERY_MS);
  });
});
const servicePort = await listening((incoming, response) =>
  incoming.resume().on("end", () => response.end('{"rejected":[]}')),
);

const text = (size) => 'const total = items.map((item) => "price" in item);\n'.repeat(size / 52);
const tools = Array.from({ length: 20 }, (_, index) => ({
  name: `tool${index}`,
  description: text(OPENING_SIZE / 25),
  input_schema: {},
}));
const OPENING = Buffer.from(
  `${JSON.stringify({ model: "model", stream: true, system: text(OPENING_SIZE / 5), tools }).slice(0, -1)},"messages":[`,
);

function stepOf(id) {
  const result = { type: "tool_result", tool_use_id: id, content: text(RESULT_SIZE) };
  const messages = [
    { role: "assistant", content: [thinking(id), toolUse(id)] },
    { role: "user", content: [result] },
  ];
  return Buffer.from(`,${JSON.stringify(messages).slice(1, -1)}`);
}

const agent = new Agent({ keepAlive: true });

/** Resolves at the end of the response, with the time that its first byte took. */
function ask(url, body, id, parts) {
  return new Promise((resolve, reject) => {
    const headers = { "content-type": "application/json", "x-call": id, "x-parts": parts };
    const begun = performance.now();
    const outgoing = request(`${url}/v1/messages`, { method: "POST", agent, headers }, (response) => {
      response.once("data", () => {
        const firstByteMs = performance.now() - begun;
        response.on("end", () => resolve(firstByteMs));
      });
    });
    outgoing.on("error", reject).end(body);
  });
}

async function converse(target, number) {
  const earlier = Array.from({ length: number % MAX_STEPS }, () => stepOf(`toolu_${randomUUID()}`));
  const pieces = [OPENING, Buffer.from(JSON.stringify({ role: "user", content: `Task ${randomUUID()}` })), ...earlier];
  await sleep(5 * number);
  // The first request is not timed: it opens a connection, and fewer streams are open.
  for (let step = 0; !hurry; step++) {
    const [id, body] = [`toolu_${randomUUID()}`, Buffer.concat([...pieces, Buffer.from("]}")])];
    const firstByteMs = await ask(target.url, body, id, step === 0 ? 20 + ((number * 37) % 80) : partsInResponse());
    target.requests++;
    if (step > 0) target.samples.push({ firstByteMs, size: body.length });
    pieces.push(stepOf(id));
  }
}

const model = `http://127.0.0.1:${modelPort}`;
const cli = join(import.meta.dirname, "../dist/cli/main.js");
const flags = ["--upstream", model, "--port", "0", "--url", `http://127.0.0.1:${servicePort}`];
const [bare, proxy] = await Promise.all(
  [
    ["-e", BARE, `${modelPort}`],
    [cli, "proxy", ...flags],
  ].map((args) => started(process.execPath, args, / is at (\S+)\s/)),
);
const targets = [
  { name: "no proxy", url: model },
  { name: "a bare pass-through", url: bare.address, process: bare },
  { name: "toolnines proxy", url: proxy.address, process: proxy },
].map((target) => ({ ...target, samples: [], requests: 0 }));

// Round 0 lets the compiler settle, and is thrown away.
for (let round = 0; round <= ROUNDS; round++) {
  for (const target of round === 0 ? targets.slice(1) : targets) {
    hurry = false;
    const conversations = Array.from({ length: STREAMS }, (_, number) => converse(target, number));
    await sleep(1000 + ROUND_MS);
    hurry = true;
    await Promise.all(conversations);
    // The reader has 200 responses that ended at once to get through.
    await sleep(target.process === proxy ? 3000 : 100);
    if (round === 0) Object.assign(target, { samples: [], atStart: [target.process.cpuSeconds(), target.requests] });
  }
}

const status = await (await fetch(`${proxy.address}/_toolnines/status`)).json();
const figures = targets.map(({ samples }) => {
  const times = samples.map(({ firstByteMs }) => firstByteMs);
  return [median(times), quantile(times, 0.9), quantile(times, 0.99)];
});
for (const [index, { name, samples, requests, atStart, process: own }] of targets.entries()) {
  const [p50, p90, p99] = figures[index].map((ms) => ms.toFixed(2));
  const cpu = own
    ? `; ${(((own.cpuSeconds() - atStart[0]) * 1000) / (requests - atStart[1])).toFixed(1)} ms of CPU each, in ${own.peakMb().toFixed(0)} MB`
    : "";
  console.log(`${name}: median ${p50} ms, p90 ${p90}, p99 ${p99} (${samples.length} requests${cpu})`);
}
const [direct, floor, ours] = figures;
const ratios = ours.map((ms, index) => (ms / floor[index]).toFixed(2));
const { samples, requests } = targets[2];
console.log(`median request: ${(median(samples.map(({ size }) => size)) / 1000).toFixed(0)} KB`);
console.log(`read: ${status.modelCalls} of ${requests} model calls, with ${status.toolCalls} tool calls`);
console.log(
  `the delay added to no proxy: ${((ours[0] - direct[0]) / (floor[0] - direct[0])).toFixed(2)} times the pass-through's`,
);
console.log(`time to the first byte: ${ratios[0]} times the pass-through's (p90 ${ratios[1]}, p99 ${ratios[2]})`);
await Promise.all([bare.stop(), proxy.stop()]);
// A proxy that skipped its reading would look fast.
process.exit(status.modelCalls === requests && status.toolCalls >= samples.length ? 0 : 1);
