import type { FastifyReply, FastifyRequest } from "fastify";
import { LIMITS } from "../events/limits.ts";
import { BODY_TOO_LARGE, type Body } from "../intake/body/body.ts";
import type { Uploads } from "../intake/body/uploads.ts";
import { UserError } from "../shared/errors.ts";
import type { App } from "./route.ts";

/** Makes the routes of this context take a body of any content type, unread. Read it with `withBody`. */
export function takeRawBodies(app: App): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", (_request, _payload, done) => done(null));
}

/** Lends the body as it came, within the process's limit on bodies under way. */
export async function withBody<Result>(
  uploads: Uploads,
  { headers, raw }: FastifyRequest,
  reply: FastifyReply,
  use: (body: Body) => Promise<Result>,
): Promise<Result> {
  const encoding = headers["content-encoding"]?.toLowerCase() ?? "identity";
  if (encoding !== "identity" && encoding !== "gzip") {
    throw new UserError(`Content-Encoding ${encoding} is not supported: use gzip or none`, 415);
  }
  try {
    if (Number(headers["content-length"]) > LIMITS.bodyBytes) throw new UserError(BODY_TOO_LARGE, 413);
    const compression = encoding === "gzip" ? encoding : undefined;
    return await uploads.hold(raw, LIMITS.bodyBytes, (bytes) => use({ bytes, compression, connection: raw.socket }));
  } catch (error) {
    // The rest of a body that has stalled or is too large is not waited for.
    if (error instanceof UserError && !raw.complete) reply.header("connection", "close");
    throw error;
  }
}
