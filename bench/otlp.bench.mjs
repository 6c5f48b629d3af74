// What OTLP costs beside plain events, and how that cost grows on awkward traffic. Times are CPU time, from bytes to rows.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { settingsSchema } from "../dist/config/config.js";
import { encodeMessage } from "../dist/intake/otlp/protobuf.js";
import { receiveOtlp } from "../dist/intake/otlp/receiver.js";
import { openRuntime } from "../dist/service/runtime.js";

const CALLS = 20_000;
const SPANS_PER_BATCH = 512;
const NOW = Date.now();

const folder = mkdtempSync(join(tmpdir(), "toolnines-bench-"));
const config = { ...settingsSchema.parse({}), folder };
const runtime = await openRuntime({ config, clock: () => NOW, log: pino({ level: "silent" }), folder });

/** One step of an agent: a model request and the call that it makes. One call in 20 fails. */
function step(n, stepsPerTrace) {
  const common = {
    time: new Date(NOW - CALLS + n).toISOString(),
    sessionId: `s${Math.floor(n / stepsPerTrace)}`,
    model: "gpt",
  };
  const error = n % 20 === 0 ? { message: `timed out after ${n} ms` } : undefined;
  return [
    { ...common, type: "model_call", id: `m${n}`, usage: { inputTokens: 9000, outputTokens: 80 } },
    { ...common, id: `t${n}`, tool: "grep", status: error ? "error" : "ok", arguments: { pattern: `name${n}` }, error },
  ];
}

function toSpan({ id, time, sessionId, model, tool, usage, error, arguments: values }, encoding) {
  const toId = (text, bytes) => {
    const padded = Buffer.from(text.padStart(bytes));
    return encoding === "json" ? padded.toString("hex") : padded;
  };
  const attributes = tool
    ? { "operation.name": "execute_tool", "tool.name": tool, "tool.call.arguments": JSON.stringify(values) }
    : {
        "operation.name": "chat",
        "request.model": model,
        "usage.input_tokens": usage.inputTokens,
        "usage.output_tokens": usage.outputTokens,
      };
  return {
    traceId: toId(sessionId, 16),
    spanId: toId(id, 8),
    parentSpanId: toId("root", 8),
    startTimeUnixNano: `${Date.parse(time)}000000`,
    endTimeUnixNano: `${Date.parse(time)}900000`,
    attributes: Object.entries(attributes).map(([key, value]) => ({
      key: `gen_ai.${key}`,
      value: typeof value === "string" ? { stringValue: value } : { intValue: value },
    })),
    status: error ? { code: 2, ...error } : {},
  };
}

function batchesOf({ calls = CALLS, stepsPerTrace = 10, size = SPANS_PER_BATCH }) {
  const events = Array.from({ length: calls }, (_, n) => step(n, stepsPerTrace)).flat();
  return Array.from({ length: Math.ceil(events.length / size) }, (_, n) => events.slice(n * size, (n + 1) * size));
}

// Rows are counted, and not stored.
let rows = 0;
runtime.intake.write = async (blocks) => {
  for (const { eventIndexes } of blocks) rows += eventIndexes.length;
  return [];
};

/** The least of three runs, in microseconds for each event. */
async function cost(bodies, events, createTaker) {
  let least = Number.POSITIVE_INFINITY;
  for (let run = 0; run < 3; run++) {
    const take = createTaker();
    const before = process.cpuUsage();
    rows = 0;
    for (const bytes of bodies) await take({ bytes });
    const { user, system } = process.cpuUsage(before);
    if (rows !== events) throw new Error(`Expected ${events} rows and got ${rows}`);
    least = Math.min(least, (user + system) / events);
  }
  return least;
}

function plainCost() {
  const bodies = batchesOf({}).map((events) => Buffer.from(events.map((event) => JSON.stringify(event)).join("\n")));
  const { intake } = runtime;
  const take = (body) => intake.inTurn(body, async (turn) => intake.store(await intake.encodeBody(turn)));
  return cost(bodies, 2 * CALLS, () => take);
}

function otlpCost(encoding, shape = {}) {
  const batches = batchesOf(shape);
  const bodies = batches.map((events) => {
    const request = { resourceSpans: [{ scopeSpans: [{ spans: events.map((event) => toSpan(event, encoding)) }] }] };
    return encoding === "json" ? Buffer.from(JSON.stringify(request)) : encodeMessage("traces", request);
  });
  return cost(bodies, batches.flat().length, () => {
    // Another object, so that no trace is known from the run before.
    const methods = ["inTurn", "encodePieces", "store"].map((name) => [
      name,
      runtime.intake[name].bind(runtime.intake),
    ]);
    const intake = Object.fromEntries(methods);
    return (body) => receiveOtlp({ intake }, "traces", encoding, body);
  });
}

try {
  const plain = await plainCost();
  const show = (name, each) =>
    console.log(`${name.padEnd(52)}${each.toFixed(1).padStart(8)} µs  ${(each / plain).toFixed(1).padStart(5)}×`);
  show("Plain events, as JSON Lines", plain);
  show("OTLP protobuf, 20 spans a trace", await otlpCost("protobuf"));
  show("OTLP JSON, 20 spans a trace", await otlpCost("json"));
  show(
    "OTLP protobuf, one trace in one request",
    await otlpCost("protobuf", { stepsPerTrace: CALLS, size: 2 * CALLS }),
  );
  show("OTLP protobuf, one endless trace", await otlpCost("protobuf", { stepsPerTrace: CALLS }));
  for (const spans of [20, 400, 10_000]) {
    const each = await otlpCost("protobuf", { calls: 5000, stepsPerTrace: spans / 2, size: 1 });
    show(`OTLP protobuf, a span a request, ${spans} a trace`, each);
  }
} finally {
  await runtime.close();
  rmSync(folder, { recursive: true, force: true });
}
