import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import { UnavailableError } from "../shared/errors.ts";

/** Every error is answered as `{error}`. */
export function answerError(error: FastifyError, request: FastifyRequest, reply: FastifyReply): FastifyReply {
  const statusCode = error.statusCode ?? 500;
  if (error instanceof UnavailableError) {
    reply.header("retry-after", error.retryAfterSeconds);
  } else if (statusCode >= 500) {
    request.log.error({ err: error, route: request.routeOptions.url }, "request failed");
    return reply.code(500).send({ error: "Something went wrong in toolnines. Its log has the cause." });
  }
  return reply.code(statusCode).send({ error: error.message });
}
