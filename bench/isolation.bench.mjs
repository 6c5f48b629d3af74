// How long plain senders wait, and how much memory the service takes, beside a heavy one. Needs Linux.
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { connect as connectHttp2 } from "node:http2";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { encodeMessage } from "../dist/intake/otlp/protobuf.js";
import { bodyMaker } from "./support/calls.mjs";
import { SERVE, withServer } from "./support/process.mjs";

const [MAX_WAIT_MS, MAX_MEMORY_MB] = [1500, 1300];
const MIB = 2 ** 20;

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const lines = (events) => Buffer.from(events.map((event) => `${JSON.stringify(event)}\n`).join(""));
/** Letters alone, since digits would be masked and the errors would fall into one group. */
const word = (n) =>
  [...(n + 26 ** 3).toString(26)].map((digit) => (Number.parseInt(digit, 26) + 10).toString(36)).join("");
const failure = (message) => ({ tool: "t", status: "error", error: { message } });
const longError = (n) => failure(times(700, (k) => word((n * 701 + k * 31) % 9973)).join(" "));

/** Sends again when told to, as the SDK does, until the body is taken. */
async function post(url, body, headers = {}, agent = undefined) {
  for (;;) {
    const sending = request(url, { method: "POST", headers, agent }).end(body);
    const [answer] = await once(sending, "response");
    const text = `${Buffer.concat(await answer.toArray())}`;
    if (answer.statusCode === 200) return;
    // The rest of a body that has been refused is not sent.
    if (!sending.writableFinished) sending.on("error", () => {}).destroy();
    if (!answer.headers["retry-after"]) throw new Error(`${answer.statusCode}: ${text.slice(0, 300)}`);
    await sleep(1000 * answer.headers["retry-after"]);
  }
}

const GZIP = { "content-encoding": "gzip" };
const toEvents =
  (bodies, headers = {}, query = "") =>
  ({ address }) =>
    Promise.all(bodies.map((body) => post(`${address}/v1/events${query}`, body, headers)));

function fatLines(bytes) {
  const line = lines([{ tool: "a", status: "ok", arguments: "x".repeat(2000) }]);
  return Buffer.alloc(bytes - (bytes % line.length), line);
}

function spans(count, argumentBytes) {
  const text = (key, stringValue) => ({ key, value: { stringValue } });
  const id = (n, bytes) => Buffer.from((n + 1).toString(16).padStart(2 * bytes, "0"), "hex");
  const nanoseconds = Date.now() * 1e6;
  const list = times(count, (n) => ({
    ...{ traceId: id(n >> 4, 16), spanId: id(n, 8), startTimeUnixNano: nanoseconds, endTimeUnixNano: nanoseconds },
    attributes: [
      text("gen_ai.operation.name", "execute_tool"),
      text("gen_ai.tool.name", "a"),
      text("gen_ai.tool.call.arguments", "x".repeat(argumentBytes)),
    ],
  }));
  return gzipSync(encodeMessage("traces", { resourceSpans: [{ scopeSpans: [{ spans: list }] }] }));
}

const toOtlp =
  (bodies) =>
  ({ address }) =>
    Promise.all(
      bodies.map((body) => post(`${address}/v1/traces`, body, { ...GZIP, "content-type": "application/x-protobuf" })),
    );

const toGrpc = (bodies) => async (server) => {
  const session = connectHttp2(`http://127.0.0.1:${server.grpcPort}`).on("error", () => {});
  const path = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
  async function call(body) {
    const prefix = Buffer.from([1, 0, 0, 0, 0]);
    prefix.writeUInt32BE(body.length, 1);
    const headers = { ":method": "POST", ":path": path, "content-type": "application/grpc", "grpc-encoding": "gzip" };
    const stream = session.request(headers).end(Buffer.concat([prefix, body]));
    let status;
    for (const part of ["response", "trailers"]) stream.on(part, (fields) => (status ??= fields["grpc-status"]));
    await once(stream.resume(), "close");
    if (status === "14") return sleep(1000).then(() => call(body));
    if (status !== "0") throw new Error(`gRPC status ${status}`);
  }
  await Promise.all(bodies.map(call)).finally(() => session.close());
};

const stalled = (count) => async (server) => {
  const { host, port } = new URL(server.address);
  const sockets = times(count, () => connect(port, "127.0.0.1").on("error", () => {}));
  const start = Buffer.alloc(2 * MIB, " ");
  for (const socket of sockets) {
    socket.write(`POST /v1/events HTTP/1.1\r\nHost: ${host}\r\nContent-Length: ${3 * MIB}\r\n\r\n`);
    socket.write(start);
    // Or this process would be too busy to time its plain senders.
    await sleep(1);
  }
  await sleep(4000);
  for (const socket of sockets) socket.destroy();
};

const wide = () => async (server) => {
  for (let batch = 0, now = Date.now(); batch < 60; batch++) {
    const calls = times(5000, (n) => ({
      ...((n + batch) % 50 ? { status: "ok" } : failure("timed out after 30 s")),
      ...{ time: new Date(now - (60 - batch) * 180_000 + n * 30).toISOString(), sessionId: `${batch}-${n % 100}` },
      ...{ tool: `t${n}`, model: `m${batch % 20}`, durationMs: 20 + (n % 100) },
    }));
    await toEvents([lines(calls)])(server);
  }
  await sleep(30_000);
};

const SLOW_RULE = `rules:
  - { name: slow, class: ProviderError, reason: Slow, match: { message: "a.{1,900}[0-9]{3}" }, examples: "a 503" }`;

const variedErrors = () => gzipSync(lines(times(100_000, (n) => failure(`widget ${word(n)} came loose`))));
const inExperiment = (n) => ({ tool: "t", status: "ok", sessionId: `s${n}`, experiments: { [word(n)]: "on" } });
const withNewLabels = (n) => ({
  tool: "t",
  status: "ok",
  labels: Object.fromEntries(times(64, (k) => [word(64 * n + k), ""])),
});
const minutesAgo = (n) => ({ tool: "t", status: "ok", id: `${n}`, time: new Date(Date.now() - 6e5 - n).toISOString() });

const LOADS = {
  "64 gzip bodies that inflate to 30 MiB": () => toEvents(Array(64).fill(gzipSync(fatLines(30 * MIB))), GZIP),
  "16 plain bodies of 30 MiB": () => toEvents(Array(16).fill(fatLines(30 * MIB))),
  "100,000 different errors in one body": () => toEvents([variedErrors()], GZIP),
  "A slow rule, on 200 errors of 4 kB in one body": () => toEvents([lines(times(200, longError))]),
  "A slow rule, on 200 errors of 4 kB sent apart": () => toEvents(times(200, (n) => lines([longError(n)]))),
  "32 uploads that stall after 2 MiB": () => stalled(32),
  "200 uploads that stall after 2 MiB": () => stalled(200),
  "100,000 experiment names": () => toEvents([lines(times(100_000, inExperiment))]),
  "500,000 label names": () => toEvents([lines(times(8000, withNewLabels))]),
  "An import of 100,000 late events": () => toEvents([lines(times(100_000, minutesAgo))], {}, "?import=live"),
  "OTLP: 100,000 spans in one body": () => toOtlp([spans(100_000, 10)]),
  "OTLP: 16 gzip bodies of 30 MiB": () => toOtlp(Array(16).fill(spans(3000, 10_000))),
  "gRPC: 16 gzip calls of 30 MiB": () => toGrpc(Array(16).fill(spans(3000, 10_000))),
  "5,000 tools on 20 models, 300,000 calls": wide,
};

/** The longest time to an acknowledgement, refusals included, of a sender that posts ten times a second. */
async function longestWait({ address }, { nextBody, agent }, isOver) {
  let longest = 0;
  do {
    const began = performance.now();
    await post(`${address}/v1/events`, nextBody(), {}, agent);
    longest = Math.max(longest, performance.now() - began);
    await sleep(100);
  } while (!isOver());
  return Math.round(longest);
}

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

const folder = mkdtempSync(join(tmpdir(), "toolnines-bench-"));
writeFileSync(join(folder, "slow.yaml"), SLOW_RULE);
writeFileSync(join(folder, "settings.yaml"), "rules: slow.yaml");
const senders = [1, 100].map((size) => ({ nextBody: bodyMaker(size), agent: new Agent({ keepAlive: true }) }));
const rows = {};
try {
  for (const [name, prepare] of Object.entries(LOADS)) {
    if (!new RegExp(process.env.BENCH_ONLY ?? "").test(name)) continue;
    const [load, grpcPort] = [prepare(), await freePort()];
    const settings = name.includes("rule") ? ["--config", join(folder, "settings.yaml")] : [];
    const args = [...SERVE.slice(0, -1), ...settings, "--grpc-port", `${grpcPort}`, "--data"];
    rows[name] = await withServer(args, {}, async (server) => {
      const waits = (isOver) => Promise.all(senders.map((sender) => longestWait(server, sender, isOver)));
      await waits(() => true);
      const began = performance.now();
      let seconds;
      const loading = load({ ...server, grpcPort }).finally(() => {
        seconds = (performance.now() - began) / 1000;
      });
      const [[one, hundred]] = await Promise.all([waits(() => seconds !== undefined), loading]);
      const memory = Math.round(server.peakMb());
      const share = Math.max(one / MAX_WAIT_MS, hundred / MAX_WAIT_MS, memory / MAX_MEMORY_MB);
      return {
        "1 event, ms": one,
        "100 events, ms": hundred,
        "peak MB": memory,
        "load, s": Number(seconds.toFixed(1)),
        "of the limits": Number(share.toFixed(2)),
      };
    });
    console.error(`${name}: ${Object.values(rows[name]).join(", ")}`);
  }
} finally {
  console.table(rows);
  rmSync(folder, { recursive: true });
}
if (Object.values(rows).some((row) => row["of the limits"] > 1)) process.exitCode = 1;
