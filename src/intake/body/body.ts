import { unzipSync } from "node:zlib";
import { LIMITS } from "../../events/limits.ts";
import { messageOf, UserError } from "../../shared/errors.ts";

export const BODY_TOO_LARGE = `A body may hold ${LIMITS.bodyBytes / 2 ** 20} MiB, also once inflated: split this one`;

/** What a request or a message carried, as it came. */
export interface Body {
  bytes: Buffer;
  compression?: "gzip" | "deflate" | undefined;
  /** Requests on one connection are taken to be one sender's, when work is shared out. */
  connection?: { readonly destroyed: boolean } | undefined;
}

const GZIP_SIZE_BYTES = 4;
const USUAL_COMPRESSION_RATIO = 16;

/** A gzip stream ends with its inflated size. That can be false, so `inflate` holds the body to it. */
export function expectedSize({ bytes, compression }: Body): number {
  if (!compression) return bytes.length;
  const isStated = compression === "gzip" && bytes.length >= GZIP_SIZE_BYTES;
  const size = isStated ? bytes.readUInt32LE(bytes.length - GZIP_SIZE_BYTES) : USUAL_COMPRESSION_RATIO * bytes.length;
  return Math.max(bytes.length, Math.min(size, LIMITS.bodyBytes));
}

export interface Packed {
  bytes: Uint8Array;
  /** Absent when the bytes are not compressed. */
  maxInflatedBytes?: number | undefined;
}

/** Throws a UserError with the status 413 when the body inflates past its size. */
export function inflate({ bytes, maxInflatedBytes }: Packed): Buffer {
  if (maxInflatedBytes === undefined) return asBuffer(bytes);
  try {
    // With one chunk, the inflated bytes are never copied. The pages of it that stay unused cost nothing.
    return unzipSync(bytes, { maxOutputLength: maxInflatedBytes || 1, chunkSize: maxInflatedBytes + 64 });
  } catch (error) {
    if (error instanceof RangeError) throw new UserError(BODY_TOO_LARGE, 413);
    throw new UserError(`The body is not valid gzip: ${messageOf(error)}`);
  }
}

/** A Buffer arrives in another thread as a plain Uint8Array. */
export function asBuffer({ buffer, byteOffset, length }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, length);
}
