import { isIPv6 } from "node:net";
import { promisify } from "node:util";
import * as grpc from "@grpc/grpc-js";
import { LIMITS } from "../events/limits.ts";
import { receiveOtlp } from "../intake/otlp/receiver.ts";
import { encodeRetryStatus, type Signal } from "../intake/otlp/wire.ts";
import type { Runtime } from "../service/runtime.ts";
import { messageOf } from "../shared/errors.ts";
import { SECOND_MS } from "../shared/time.ts";
import { type OtlpFailure, otlpFailure } from "./otlp-failure.ts";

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

const SERVICES: Record<Signal, string> = {
  traces: "trace.v1.TraceService",
  logs: "logs.v1.LogsService",
  metrics: "metrics.v1.MetricsService",
};

/** Exporters give up on a call after this long, so none is waited for longer at a stop. */
const STOP_GRACE_MS = 10 * SECOND_MS;

/** Undefined when the port is taken: the service warns and goes on without gRPC. */
export async function listenGrpc(runtime: Runtime, options: GrpcOptions): Promise<GrpcListener | undefined> {
  // The library would write plain text among the log's JSON lines.
  grpc.setLogger({ error: (...parts: unknown[]) => runtime.log.debug(parts.join(" ")) });
  const server = new grpc.Server({
    "grpc.max_receive_message_length": LIMITS.bodyBytes,
    interceptors: [requireToken(options.authorize)],
  });
  for (const signal of Object.keys(SERVICES) as Signal[]) {
    const handle: grpc.handleUnaryCall<Buffer, Buffer> = (call, answer) => {
      const address = call.getPeer().replace(/:\d+$/, "");
      receiveOtlp(runtime, signal, "protobuf", call.request, { address }).then(
        (response) => answer(null, response),
        (error: Error) => answer(toStatus(otlpFailure(error, runtime.log))),
      );
    };
    const asIs = (bytes: Buffer): Buffer => bytes;
    server.register(`/opentelemetry.proto.collector.${SERVICES[signal]}/Export`, handle, asIs, asIs, "unary");
  }

  const address = `${isIPv6(options.host) ? `[${options.host}]` : options.host}:${options.port}`;
  try {
    const port = await promisify(server.bindAsync).call(server, address, grpc.ServerCredentials.createInsecure());
    runtime.log.info({ port }, "taking OTLP over gRPC");
    return { port, close: () => stop(server) };
  } catch (error) {
    server.forceShutdown();
    const advice = "Choose another port with --grpc-port.";
    runtime.log.warn({ cause: messageOf(error) }, `Cannot listen on ${address}, so OTLP over gRPC is off. ${advice}`);
    return undefined;
  }
}

/** Refuses a call on its metadata, before its message is read. */
function requireToken(authorize: GrpcOptions["authorize"]): grpc.ServerInterceptor {
  return (_method, call) =>
    new grpc.ServerInterceptingCall(call, {
      start: (proceed) =>
        proceed({
          onReceiveMetadata(metadata, next) {
            if (authorize(metadata.get("authorization")[0]?.toString())) return next(metadata);
            const details = "Send a token with the ingest scope as `authorization: Bearer TOKEN`";
            call.sendStatus({ code: grpc.status.UNAUTHENTICATED, details });
          },
        }),
    });
}

function toStatus({ statusCode, message: details, retryAfterSeconds }: OtlpFailure): Partial<grpc.StatusObject> {
  if (retryAfterSeconds === undefined) {
    return { code: statusCode === 413 ? grpc.status.RESOURCE_EXHAUSTED : grpc.status.INVALID_ARGUMENT, details };
  }
  const code = grpc.status.UNAVAILABLE;
  const metadata = new grpc.Metadata();
  metadata.set("grpc-status-details-bin", encodeRetryStatus(code, details, retryAfterSeconds));
  return { code, details, metadata };
}

async function stop(server: grpc.Server): Promise<void> {
  const cutOff = setTimeout(() => server.forceShutdown(), STOP_GRACE_MS);
  await promisify(server.tryShutdown).call(server);
  clearTimeout(cutOff);
}
