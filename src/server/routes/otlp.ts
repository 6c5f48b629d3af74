import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import { receiveOtlp } from "../../intake/otlp/receiver.ts";
import { type Encoding, encodeFailure } from "../../intake/otlp/wire.ts";
import { UserError } from "../../shared/errors.ts";
import { otlpFailure } from "../otlp-failure.ts";
import { takeRawBodies, withBody } from "../raw-body.ts";
import type { Routes } from "../route.ts";
import { senderOf } from "../sender.ts";

const CONTENT_TYPES: Record<Encoding, string> = { json: "application/json", protobuf: "application/x-protobuf" };

const SUMMARIES = {
  traces: "Take tool calls and model calls from OTLP spans, in protobuf or JSON",
  logs: "Take the OTLP log events of Claude Code, Codex and Gemini CLI, in protobuf or JSON",
  metrics: "Answer 200 to OTLP metrics and drop them, so that an exporter of every signal reports no error",
} as const;

/** The OTLP specification gives these routes' bodies, and they may be protobuf, so they have no schemas here. */
export const otlpRoutes: Routes = (app, runtime) => {
  takeRawBodies(app);
  app.setErrorHandler(answerOtlpError);
  for (const signal of ["traces", "logs", "metrics"] as const) {
    const options = { config: { access: "ingest" as const }, schema: { summary: SUMMARIES[signal] } };
    app.post(`/v1/${signal}`, options, async (request, reply) => {
      const encoding = encodingOf(request);
      if (!encoding) throw new UserError(`Content-Type must be ${Object.values(CONTENT_TYPES).join(" or ")}`, 415);
      const sender = senderOf(request);
      const response = await withBody(runtime.uploads, request, reply, (body) =>
        receiveOtlp(runtime, signal, encoding, body, sender),
      );
      return reply.type(CONTENT_TYPES[encoding]).send(response);
    });
  }
};

function encodingOf(request: FastifyRequest): Encoding | undefined {
  const type = request.headers["content-type"]?.split(";", 1)[0]?.trim().toLowerCase();
  if (type === CONTENT_TYPES.json) return "json";
  return type === CONTENT_TYPES.protobuf ? "protobuf" : undefined;
}

function answerOtlpError(error: FastifyError, request: FastifyRequest, reply: FastifyReply): FastifyReply {
  const { statusCode, message, retryAfterSeconds } = otlpFailure(error, request.log);
  const encoding = encodingOf(request) ?? "json";
  if (retryAfterSeconds) reply.header("retry-after", retryAfterSeconds);
  return reply.code(statusCode).type(CONTENT_TYPES[encoding]).send(encodeFailure(encoding, message));
}
