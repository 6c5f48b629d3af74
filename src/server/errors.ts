import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import { UnavailableError } from "../shared/errors.ts";
import { BODY_TOO_LARGE } from "./raw-body.ts";

/** Every error is answered as `{error}`. */
export function answerError(error: FastifyError, request: FastifyRequest, reply: FastifyReply): FastifyReply {
  const statusCode = error.statusCode ?? 500;
  if (error instanceof UnavailableError) {
    reply.header("retry-after", error.retryAfterSeconds);
  } else if (statusCode >= 500) {
    request.log.error({ err: error, route: request.routeOptions.url }, "request failed");
    return reply.code(500).send({ error: "Something went wrong in toolnines. Its log has the cause." });
  }
  const isIntake = request.routeOptions.config.access === "ingest";
  const message = isIntake && error.code === "FST_ERR_CTP_BODY_TOO_LARGE" ? BODY_TOO_LARGE : error.message;
  return reply.code(statusCode).send({ error: message });
}
