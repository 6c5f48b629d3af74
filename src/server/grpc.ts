// OTLP's unary calls, on Node's own HTTP/2. The gRPC library reads and inflates every message before a server sees it,
// with no bound on how many, so a few small gzip calls could take gigabytes.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerHttp2Session, type ServerHttp2Stream } from "node:http2";
import type { AddressInfo } from "node:net";
import { LIMITS } from "../events/limits.ts";
import { receiveOtlp } from "../intake/otlp/receiver.ts";
import type { Signal } from "../intake/otlp/wire.ts";
import type { Runtime } from "../service/runtime.ts";
import { messageOf, UserError } from "../shared/errors.ts";
import { SECOND_MS } from "../shared/time.ts";
import { answer, failureStatus, PREFIX_BYTES, readMessage, refuse } from "./grpc-call.ts";
import { otlpFailure } from "./otlp-failure.ts";

export interface GrpcOptions {
  host: string;
  port: number;
  /** Whether a call with this `authorization` metadata may send events. */
  authorize(authorization: string | undefined): boolean;
}

export interface GrpcListener {
  port: number;
  close(): Promise<void>;
}

const SIGNALS = new Map<string | undefined, Signal>([
  ["/opentelemetry.proto.collector.trace.v1.TraceService/Export", "traces"],
  ["/opentelemetry.proto.collector.logs.v1.LogsService/Export", "logs"],
  ["/opentelemetry.proto.collector.metrics.v1.MetricsService/Export", "metrics"],
]);

/** Exporters give up on a call after this long, so none is waited for longer at a stop. */
const STOP_GRACE_MS = 10 * SECOND_MS;
/** Calls past this wait in their client. */
const MAX_CALLS_PER_CONNECTION = 256;

/** Undefined when the port is taken: the service warns and goes on without gRPC. */
export async function listenGrpc(runtime: Runtime, options: GrpcOptions): Promise<GrpcListener | undefined> {
  const { host, authorize } = options;
  const sessions = new Set<ServerHttp2Session>();
  const server = createServer({ settings: { maxConcurrentStreams: MAX_CALLS_PER_CONNECTION } });
  server.on("session", (session) => {
    sessions.add(session);
    session.once("close", () => sessions.delete(session));
  });
  server.on("stream", (stream: ServerHttp2Stream, headers) => {
    // A client that has gone sends again.
    stream.on("error", () => undefined);
    if (!headers["content-type"]?.startsWith("application/grpc")) {
      return stream.respond({ ":status": 415 }, { endStream: true });
    }
    receive(runtime, authorize, stream, headers).then(
      (response) => answer(stream, response),
      (error: Error) =>
        refuse(stream, failureStatus(error instanceof UserError ? error : otlpFailure(error, runtime.log))),
    );
  });

  try {
    await once(server.listen(options.port, host), "listening");
  } catch (error) {
    const problem = `Cannot listen on ${host}:${options.port}, so OTLP over gRPC is off.`;
    runtime.log.warn({ cause: messageOf(error) }, `${problem} Choose another port with --grpc-port.`);
    return undefined;
  }
  const { port } = server.address() as AddressInfo;
  runtime.log.info({ port }, "taking OTLP over gRPC");
  return {
    port,
    async close() {
      const cutOff = setTimeout(() => {
        for (const session of sessions) session.destroy();
      }, STOP_GRACE_MS);
      for (const session of sessions) session.close();
      await once(server.close(), "close");
      clearTimeout(cutOff);
    },
  };
}

async function receive(
  runtime: Runtime,
  authorize: GrpcOptions["authorize"],
  stream: ServerHttp2Stream,
  headers: IncomingHttpHeaders,
): Promise<Buffer> {
  const signal = SIGNALS.get(headers[":path"]);
  if (!signal) throw new UserError("Only OTLP's Export methods for traces, logs and metrics are served", 404);
  if (!authorize(headers.authorization)) {
    throw new UserError("Send a token with the ingest scope as `authorization: Bearer TOKEN`", 401);
  }
  const connection = stream.session;
  const sender = { address: connection?.socket.remoteAddress ?? "" };
  return runtime.uploads.hold(stream, PREFIX_BYTES + LIMITS.bodyBytes, (bytes) =>
    receiveOtlp(runtime, signal, "protobuf", { ...readMessage(bytes, headers), connection }, sender),
  );
}
