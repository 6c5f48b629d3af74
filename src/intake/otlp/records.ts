import { LIMITS } from "../../events/limits.ts";
import { UserError } from "../../shared/errors.ts";
import { asObject, asObjects, asText, isObject, type JsonObject } from "../json/values.ts";
import { Attributes, plainValue, toNumber } from "./attributes.ts";
import { tooMany } from "./limits.ts";

/** Times are in epoch milliseconds, with a fraction. Ids are in lower-case hex, and empty when absent. */
export interface Span {
  resource: Attributes;
  attributes: Attributes;
  traceId: string;
  spanId: string;
  parentId: string;
  name: string;
  start: number;
  end: number;
  hasErrorStatus: boolean;
  statusMessage: string | undefined;
  /** The attributes of the last exception that it recorded. */
  exception: Attributes | undefined;
}

export interface LogRecord {
  resource: Attributes;
  attributes: Attributes;
  time: number;
  body: string | undefined;
}

export interface Batch {
  spans: Span[];
  logs: LogRecord[];
}

/** OTLP's own keys, and the one in Tempo's first API and in Grafana's downloads. */
const RESOURCE_KEYS = { spans: ["resourceSpans", "batches"], logs: ["resourceLogs"] };
/** The second was the name before OTLP 0.15, and Grafana still writes it. */
const SCOPE_KEYS = {
  spans: ["scopeSpans", "instrumentationLibrarySpans"],
  logs: ["scopeLogs", "instrumentationLibraryLogs"],
};
const SNAKE_CASE_KEYS = ["resource_spans", "resource_logs"];
const REQUEST_KEYS = ["resourceSpans", "resourceLogs", "resourceMetrics", ...SNAKE_CASE_KEYS];

/** Tempo's second API has the request under `trace`, and Jaeger's third under `result`. */
function unwrap(body: JsonObject): JsonObject {
  return [body.trace, body.result].filter(isObject).find((inner) => "resourceSpans" in inner) ?? body;
}

/** Whether this is an export request, or a trace as a backend gives it back. */
export function isOtlpJson(body: JsonObject): boolean {
  const request = unwrap(body);
  const [batch = {}] = asObjects(request.batches);
  return REQUEST_KEYS.some((key) => key in request) || SCOPE_KEYS.spans.some((key) => key in batch);
}

/** Reads an export request, from JSON or from protobuf. Throws a UserError that names what is out of shape. */
export function readBatch(body: unknown): Batch {
  if (!isObject(body)) throw new UserError("The body must be an OTLP export request, which is a JSON object");
  if (!isOtlpJson(body) && Object.keys(body).length > 0) {
    throw new UserError("The body is not an OTLP export request: it has neither resourceSpans nor resourceLogs");
  }
  const request = unwrap(body);
  for (const key of SNAKE_CASE_KEYS) {
    if (key in request) throw new UserError(`${key}: OTLP's JSON has keys in lowerCamelCase, and ids in hex`);
  }
  return { spans: recordsIn(request, "spans", toSpan), logs: recordsIn(request, "logs", toLogRecord) };
}

function recordsIn<Item>(
  request: JsonObject,
  kind: keyof Batch,
  read: (record: JsonObject, resource: Attributes) => Item,
): Item[] {
  const items: Item[] = [];
  const resourcesKey = usedKey(request, RESOURCE_KEYS[kind]);
  const recordsKey = kind === "spans" ? "spans" : "logRecords";
  for (const [resourceIndex, source] of listAt(request, resourcesKey, "").entries()) {
    const place = `${resourcesKey}[${resourceIndex}].`;
    const resource = new Attributes(asObject(source.resource).attributes);
    const scopesKey = usedKey(source, SCOPE_KEYS[kind]);
    for (const [scopeIndex, scope] of listAt(source, scopesKey, place).entries()) {
      const records = listAt(scope, recordsKey, `${place}${scopesKey}[${scopeIndex}].`);
      if (items.length + records.length > LIMITS.eventsPerRequest)
        throw tooMany(LIMITS.eventsPerRequest, "spans or log records");
      for (const record of records) items.push(read(record, resource));
    }
  }
  return items;
}

const usedKey = (parent: JsonObject, keys: string[]): string => keys.find((key) => key in parent) ?? "";

function listAt(parent: JsonObject, key: string, place: string): JsonObject[] {
  const list = parent[key] ?? [];
  if (!Array.isArray(list) || !list.every(isObject)) throw new UserError(`${place}${key}: expected a list of objects`);
  return list;
}

function toSpan(span: JsonObject, resource: Attributes): Span {
  const status = asObject(span.status);
  const exception = asObjects(span.events).findLast(({ name }) => name === "exception");
  const [start, end] = [toMs(span.startTimeUnixNano), toMs(span.endTimeUnixNano)];
  return {
    resource,
    attributes: new Attributes(span.attributes),
    traceId: toId(span.traceId),
    spanId: toId(span.spanId),
    parentId: toId(span.parentSpanId),
    name: asText(span.name) ?? "",
    start: start || end,
    end: end || start,
    hasErrorStatus: toNumber(status.code) === 2 || status.code === "STATUS_CODE_ERROR",
    statusMessage: asText(status.message),
    exception: exception && new Attributes(exception.attributes),
  };
}

function toLogRecord(record: JsonObject, resource: Attributes): LogRecord {
  const attributes = new Attributes(record.attributes);
  // A collector may fill in the observed time anew for a resend, so it comes last.
  const stated = toMs(record.timeUnixNano) || Date.parse(attributes.text("event.timestamp") ?? "");
  return {
    resource,
    attributes,
    time: stated || toMs(record.observedTimeUnixNano),
    body: asText(plainValue(record.body)),
  };
}

/** A double holds nanoseconds to within 256 of them, so rounding to microseconds keeps whole milliseconds whole. */
function toMs(nanoseconds: unknown): number {
  const ms = Math.round(toNumber(nanoseconds) / 1000) / 1000;
  return ms > 0 && ms < 2 ** 64 / 1e6 ? ms : 0;
}

/** OTLP's JSON has ids in hex. Tempo has them in base64, as protobuf's own JSON does, where 8 or 16 bytes end in "=". */
function toId(id: unknown): string {
  const bytes = typeof id === "string" && id.endsWith("=") ? Buffer.from(id, "base64") : id;
  const hex = Buffer.isBuffer(bytes) ? bytes.toString("hex") : (asText(id)?.toLowerCase() ?? "");
  return /^0*$/.test(hex) ? "" : hex.slice(0, 64);
}
