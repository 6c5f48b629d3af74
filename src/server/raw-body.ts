import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import type { FastifyRequest } from "fastify";
import { LIMITS } from "../events/limits.ts";
import { messageOf, UserError } from "../shared/errors.ts";
import type { App } from "./route.ts";

export const BODY_TOO_LARGE = `A body may hold ${LIMITS.bodyBytes / 2 ** 20} MiB, also once inflated: split this one`;

/** Makes the routes of this context take a body of any content type as bytes. Read it with `bodyBytes`. */
export function takeRawBodies(app: App): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer", bodyLimit: LIMITS.bodyBytes }, (_, body, done) =>
    done(null, body),
  );
}

/** The body, inflated if it came gzipped. */
export async function bodyBytes(request: FastifyRequest): Promise<Buffer> {
  const body = Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0);
  const encoding = request.headers["content-encoding"]?.toLowerCase() ?? "identity";
  if (encoding === "identity") return body;
  if (encoding !== "gzip") throw new UserError(`Content-Encoding ${encoding} is not supported: use gzip or none`, 415);
  try {
    return await promisify(gunzip)(body, { maxOutputLength: LIMITS.bodyBytes });
  } catch (error) {
    if (error instanceof RangeError) throw new UserError(BODY_TOO_LARGE, 413);
    throw new UserError(`The body is not valid gzip: ${messageOf(error)}`);
  }
}
