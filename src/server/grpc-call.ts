// One unary call, as gRPC's PROTOCOL-HTTP2.md lays it out.
import type { IncomingHttpHeaders, OutgoingHttpHeaders, ServerHttp2Stream } from "node:http2";
import type { Body } from "../intake/body/body.ts";
import { encodeRetryStatus } from "../intake/otlp/wire.ts";
import { UserError } from "../shared/errors.ts";
import type { OtlpFailure } from "./otlp-failure.ts";

/** Whether the message is compressed, and its length. */
export const PREFIX_BYTES = 5;

const CODES = {
  ok: 0,
  invalidArgument: 3,
  deadlineExceeded: 4,
  resourceExhausted: 8,
  unimplemented: 12,
  unavailable: 14,
  unauthenticated: 16,
};
const CODES_BY_HTTP_STATUS: Record<number, number> = {
  401: CODES.unauthenticated,
  404: CODES.unimplemented,
  408: CODES.deadlineExceeded,
  413: CODES.resourceExhausted,
  415: CODES.unimplemented,
};

const HEADERS = {
  ":status": 200,
  "content-type": "application/grpc+proto",
  "grpc-accept-encoding": "identity,deflate,gzip",
};

export function readMessage(bytes: Buffer, headers: IncomingHttpHeaders): Body {
  if (bytes.length < PREFIX_BYTES || bytes.readUInt32BE(1) !== bytes.length - PREFIX_BYTES) {
    throw new UserError("A call must hold one whole message");
  }
  const message = bytes.subarray(PREFIX_BYTES);
  const compression = bytes[0] === 0 ? "identity" : (headers["grpc-encoding"] ?? "identity");
  if (compression === "identity") return { bytes: message };
  if (compression === "gzip" || compression === "deflate") return { bytes: message, compression };
  throw new UserError(`grpc-encoding ${compression} is not supported: use gzip or none`, 415);
}

export function failureStatus({ statusCode, message, retryAfterSeconds }: OtlpFailure): OutgoingHttpHeaders {
  const status = { "grpc-message": encodeURI(message.toWellFormed()) };
  if (retryAfterSeconds === undefined) {
    return { ...status, "grpc-status": CODES_BY_HTTP_STATUS[statusCode] ?? CODES.invalidArgument };
  }
  const details = encodeRetryStatus(CODES.unavailable, message, retryAfterSeconds).toString("base64");
  return { ...status, "grpc-status": CODES.unavailable, "grpc-status-details-bin": details };
}

export function answer(stream: ServerHttp2Stream, message: Buffer): void {
  if (stream.destroyed || stream.closed) return;
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(message.length, 1);
  stream.respond(HEADERS, { waitForTrailers: true });
  stream.once("wantTrailers", () => stream.sendTrailers({ "grpc-status": CODES.ok }));
  stream.end(Buffer.concat([prefix, message]));
}

export function refuse(stream: ServerHttp2Stream, status: OutgoingHttpHeaders): void {
  if (stream.destroyed || stream.closed) return;
  stream.respond({ ...HEADERS, ...status }, { endStream: true });
  // The client may still be sending.
  stream.resume().close();
}
