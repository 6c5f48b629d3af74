import protobuf from "protobufjs";
import { MAX_FIELDS_PER_REQUEST, tooMany } from "./limits.ts";

/**
 * The fields of opentelemetry-proto 1.x that are read, by their numbers there. It is proto2, which is the same on the
 * wire, because proto3 would refuse a whole batch for one string that an exporter cut inside a character.
 */
const { root } = protobuf.parse(`
  syntax = "proto2";

  message traces { repeated ResourceSpans resourceSpans = 1; }
  message ResourceSpans { optional Resource resource = 1; repeated ScopeSpans scopeSpans = 2; }
  message ScopeSpans { repeated Span spans = 2; }
  message Span {
    optional bytes traceId = 1;
    optional bytes spanId = 2;
    optional bytes parentSpanId = 4;
    optional string name = 5;
    optional fixed64 startTimeUnixNano = 7;
    optional fixed64 endTimeUnixNano = 8;
    repeated KeyValue attributes = 9;
    repeated SpanEvent events = 11;
    optional Status status = 15;
  }
  message SpanEvent { optional string name = 2; repeated KeyValue attributes = 3; }
  message Status { optional string message = 2; optional int32 code = 3; }

  message logs { repeated ResourceLogs resourceLogs = 1; }
  message ResourceLogs { optional Resource resource = 1; repeated ScopeLogs scopeLogs = 2; }
  message ScopeLogs { repeated LogRecord logRecords = 2; }
  message LogRecord {
    optional fixed64 timeUnixNano = 1;
    optional AnyValue body = 5;
    repeated KeyValue attributes = 6;
    optional fixed64 observedTimeUnixNano = 11;
  }

  message Resource { repeated KeyValue attributes = 1; }
  message KeyValue { optional string key = 1; optional AnyValue value = 2; }
  message AnyValue {
    oneof value {
      string stringValue = 1;
      bool boolValue = 2;
      int64 intValue = 3;
      double doubleValue = 4;
      ArrayValue arrayValue = 5;
      KeyValueList kvlistValue = 6;
      bytes bytesValue = 7;
    }
  }
  message ArrayValue { repeated AnyValue values = 1; }
  message KeyValueList { repeated KeyValue values = 1; }

  message Response { optional PartialSuccess partialSuccess = 1; }
  message PartialSuccess { optional int64 rejected = 1; optional string errorMessage = 2; }

  message RpcStatus { optional int32 code = 1; optional string message = 2; repeated AnyRetryInfo details = 3; }
  message AnyRetryInfo { optional string typeUrl = 1; optional RetryInfo value = 2; }
  message RetryInfo { optional Duration retryDelay = 1; }
  message Duration { optional int64 seconds = 1; }
`);

class CountingReader extends protobuf.BufferReader {
  #fields = 0;

  override tag(): number {
    if (++this.#fields > MAX_FIELDS_PER_REQUEST) throw tooMany(MAX_FIELDS_PER_REQUEST, "protobuf fields");
    return super.tag();
  }
}

/** The library refuses messages that are nested more than 100 deep. */
export function decodeMessage(name: "traces" | "logs", bytes: Buffer): unknown {
  return root.lookupType(name).decode(new CountingReader(bytes));
}

export function encodeMessage(name: "traces" | "Response" | "RpcStatus", message: object): Buffer {
  return Buffer.from(root.lookupType(name).encode(message).finish());
}
