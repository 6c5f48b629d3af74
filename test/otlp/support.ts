import { createOtlpFileReader } from "../../src/intake/otlp/file-reader.ts";
import { parseEvent } from "../../src/intake/parse-event.ts";
import { START } from "../support/runtime.ts";

function anyValue(value) {
  if (typeof value === "string") return { stringValue: value };
  if (Buffer.isBuffer(value)) return { bytesValue: value.toString("base64") };
  if (typeof value === "boolean") return { boolValue: value };
  if (typeof value === "number") return Number.isInteger(value) ? { intValue: `${value}` } : { doubleValue: value };
  return Array.isArray(value)
    ? { arrayValue: { values: value.map(anyValue) } }
    : { kvlistValue: { values: keyValues(value) } };
}

const keyValues = (attributes = {}) =>
  Object.entries(attributes).map(([key, value]) => ({ key, value: anyValue(value) }));
const nanoseconds = (ms) => `${BigInt(START + ms) * 1_000_000n}`;
const spanId = (number) => number.toString(16).padStart(16, "0");

export const TRACE = "0af7651916cd43dd8448eb211c80319c";

/** Spans are named by small numbers, and their times are in milliseconds after START. */
export function span(id, attributes, { parent = 0, from = id * 10, to = from + 5, name = "span", ...more } = {}) {
  const { error, exception, trace = TRACE } = more;
  return {
    traceId: trace,
    spanId: spanId(id),
    parentSpanId: parent ? spanId(parent) : "",
    name,
    startTimeUnixNano: nanoseconds(from),
    endTimeUnixNano: nanoseconds(to),
    attributes: keyValues(attributes),
    status: error === undefined ? {} : { code: 2, message: error },
    events: exception ? [{ name: "exception", attributes: keyValues(exception) }] : [],
  };
}

export const tool = (name, more = {}) => ({
  "gen_ai.operation.name": "execute_tool",
  "gen_ai.tool.name": name,
  ...more,
});
export const chat = (model, more = {}) => ({ "gen_ai.operation.name": "chat", "gen_ai.request.model": model, ...more });
export const agent = (model, more = {}) => ({ ...chat(model, more), "gen_ai.operation.name": "invoke_agent" });

export const log = (at, attributes) => ({ timeUnixNano: nanoseconds(at), attributes: keyValues(attributes) });

export const traces = (spans, resource = {}) => ({
  resourceSpans: [{ resource: { attributes: keyValues(resource) }, scopeSpans: [{ spans }] }],
});

export const logs = (logRecords, resource = {}) => ({
  resourceLogs: [{ resource: { attributes: keyValues(resource) }, scopeLogs: [{ logRecords }] }],
});

/** The valid events that these requests come to. */
export function read(...requests) {
  const reader = createOtlpFileReader();
  for (const request of requests) reader.take(request);
  const events = reader.end().map((value) => {
    const { event, reason } = parseEvent(value, Date.parse(value.time));
    if (!event) throw new Error(`Not an event: ${reason}`);
    return event;
  });
  return {
    tools: events.filter(({ type }) => type === "tool_call"),
    models: events.filter(({ type }) => type === "model_call"),
  };
}

export const post = (app, request) =>
  app.inject({ method: "POST", url: request.resourceLogs ? "/v1/logs" : "/v1/traces", payload: request });

export const storedCalls = ({ store }) =>
  store.db.tuples("SELECT tool, model, errorClass FROM tool_calls FINAL ORDER BY tool, model, errorClass");
