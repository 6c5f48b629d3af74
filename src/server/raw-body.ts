import { Transform } from "node:stream";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import type { FastifyReply, FastifyRequest } from "fastify";
import { LIMITS } from "../events/limits.ts";
import { messageOf, UnavailableError, UserError } from "../shared/errors.ts";
import type { App } from "./route.ts";

export const BODY_TOO_LARGE = `A body may hold ${LIMITS.bodyBytes / 2 ** 20} MiB, also once inflated: split this one`;

/** All the bodies under way in this process together. Parsed, they take several times as much memory. */
const BYTES_UNDER_WAY = 2 * LIMITS.bodyBytes;

let bytesUnderWay = 0;
const chargers = new WeakMap<FastifyRequest, (bytes: number) => Error | undefined>();

/** Bytes count as they arrive and until the answer, so a slow client holds only what it has really sent. */
function openAccount(reply: FastifyReply): (bytes: number) => Error | undefined {
  let [charged, isClosed] = [0, false];
  reply.raw.once("close", () => {
    bytesUnderWay -= charged;
    isClosed = true;
  });
  return (bytes) => {
    if (isClosed) return undefined;
    if (bytesUnderWay + bytes > BYTES_UNDER_WAY) return new UnavailableError("Too many bytes are under way", 429);
    charged += bytes;
    bytesUnderWay += bytes;
    return undefined;
  };
}

/** Makes the routes of this context take a body of any content type as bytes. Read it with `bodyBytes`. */
export function takeRawBodies(app: App): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer", bodyLimit: LIMITS.bodyBytes }, (_, body, done) =>
    done(null, body),
  );
  app.addHook("preParsing", (request, reply, payload, done) => {
    const charge = openAccount(reply);
    chargers.set(request, charge);
    const counted = new Transform({ transform: (chunk: Buffer, _, next) => next(charge(chunk.length), chunk) });
    // Fastify stops listening once it has refused a body. What is still to come is read and dropped, so that the
    // client gets to see the answer.
    counted.on("error", () => payload.resume());
    payload.on("error", (error) => counted.destroy(error));
    done(null, payload.pipe(counted));
  });
}

/** The body, inflated if it came gzipped. */
export async function bodyBytes(request: FastifyRequest): Promise<Buffer> {
  const body = Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0);
  const encoding = request.headers["content-encoding"]?.toLowerCase() ?? "identity";
  if (encoding === "identity") return body;
  if (encoding !== "gzip") throw new UserError(`Content-Encoding ${encoding} is not supported: use gzip or none`, 415);
  const inflated = await promisify(gunzip)(body, { maxOutputLength: LIMITS.bodyBytes }).catch((error: unknown) => {
    if (error instanceof RangeError) throw new UserError(BODY_TOO_LARGE, 413);
    throw new UserError(`The body is not valid gzip: ${messageOf(error)}`);
  });
  const refusal = chargers.get(request)?.(inflated.length);
  if (refusal) throw refusal;
  return inflated;
}
