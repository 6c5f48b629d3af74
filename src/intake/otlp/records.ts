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

/** Reads an export request, from JSON or from protobuf. Throws a UserError that names what is out of shape. */
export function readBatch(request: unknown): Batch {
  if (!isObject(request)) throw new UserError("The body must be an OTLP export request, which is a JSON object");
  for (const key of ["resource_spans", "resource_logs"]) {
    if (key in request) throw new UserError(`${key}: OTLP's JSON has keys in lowerCamelCase, and ids in hex`);
  }
  return {
    spans: recordsIn(request, ["resourceSpans", "scopeSpans", "spans"], toSpan),
    logs: recordsIn(request, ["resourceLogs", "scopeLogs", "logRecords"], toLogRecord),
  };
}

function recordsIn<Item>(
  request: JsonObject,
  [resourcesKey, scopesKey, recordsKey]: [string, string, string],
  read: (record: JsonObject, resource: Attributes) => Item,
): Item[] {
  const items: Item[] = [];
  for (const [resourceIndex, source] of listAt(request, resourcesKey, "").entries()) {
    const place = `${resourcesKey}[${resourceIndex}].`;
    const resource = new Attributes(asObject(source.resource).attributes);
    for (const [scopeIndex, scope] of listAt(source, scopesKey, place).entries()) {
      const records = listAt(scope, recordsKey, `${place}${scopesKey}[${scopeIndex}].`);
      if (items.length + records.length > LIMITS.eventsPerRequest)
        throw tooMany(LIMITS.eventsPerRequest, "spans or log records");
      for (const record of records) items.push(read(record, resource));
    }
  }
  return items;
}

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

function toId(id: unknown): string {
  const hex = Buffer.isBuffer(id) ? id.toString("hex") : (asText(id)?.toLowerCase() ?? "");
  return /^0*$/.test(hex) ? "" : hex.slice(0, 64);
}
