import { LIMITS } from "../../events/limits.ts";
import { messageOf, UserError } from "../../shared/errors.ts";
import { exceededLimit } from "./json.ts";
import { MAX_PARTS_PER_REQUEST, tooMany } from "./limits.ts";
import { decodeMessage, encodeMessage } from "./protobuf.ts";
import { type Batch, readBatch } from "./records.ts";

export type Signal = "traces" | "logs" | "metrics";
export type Encoding = "json" | "protobuf";

/** What was not taken from a request. Its sender does not send that again. */
export interface PartialSuccess {
  count: number;
  reason: string;
}

export function decodeRequest(signal: "traces" | "logs", encoding: Encoding, body: Buffer): Batch {
  try {
    return readBatch(encoding === "json" ? parseJson(body) : decodeMessage(signal, body));
  } catch (error) {
    if (error instanceof UserError) throw error;
    // V8 quotes the text around a fault in JSON, and that has not been redacted.
    const cause = messageOf(error).replace(/(, )?(\.\.\.)?".*$/s, "");
    throw new UserError(`The body is not OTLP ${signal} in ${encoding === "json" ? "JSON" : "protobuf"}: ${cause}`);
  }
}

function parseJson(body: Buffer): unknown {
  const text = new TextDecoder().decode(body);
  const passed = exceededLimit(text, LIMITS.nestingDepth, MAX_PARTS_PER_REQUEST);
  if (passed === "depth") throw new UserError(`The body is nested more than ${LIMITS.nestingDepth} levels deep`);
  if (passed === "parts") throw tooMany(MAX_PARTS_PER_REQUEST, "objects and arrays");
  return JSON.parse(text || "{}");
}

export function encodeResponse(signal: Signal, encoding: Encoding, refusal: PartialSuccess | undefined): Buffer {
  if (encoding === "protobuf") {
    const partialSuccess = refusal && { rejected: refusal.count, errorMessage: refusal.reason };
    return encodeMessage("Response", { partialSuccess });
  }
  const countKey = signal === "traces" ? "rejectedSpans" : "rejectedLogRecords";
  const partialSuccess = refusal && { [countKey]: `${refusal.count}`, errorMessage: refusal.reason };
  return Buffer.from(JSON.stringify({ partialSuccess }));
}

/** A google.rpc.Status, which OTLP allows to have no code. */
export function encodeFailure(encoding: Encoding, message: string): Buffer {
  return encoding === "json" ? Buffer.from(JSON.stringify({ message })) : encodeMessage("RpcStatus", { message });
}

/** How gRPC says Retry-After. */
export function encodeRetryStatus(code: number, message: string, seconds: number): Buffer {
  const retry = { typeUrl: "type.googleapis.com/google.rpc.RetryInfo", value: { retryDelay: { seconds } } };
  return encodeMessage("RpcStatus", { code, message, details: [retry] });
}
