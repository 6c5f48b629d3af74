import { brotliDecompressSync, constants, unzipSync } from "node:zlib";
import { Decompress } from "fzstd";
import { PROXY_LIMITS } from "../limits.ts";

export class TooLargeError extends Error {}

const maxOutputLength = PROXY_LIMITS.bodyBytes;
/** A few bytes of zstd can stand for 128 KiB, so the output is checked as it comes. */
function unzstd(bytes: Buffer): Buffer {
  const pieces: Uint8Array[] = [];
  let size = 0;
  new Decompress((piece) => {
    size += piece.length;
    if (size > maxOutputLength) throw new TooLargeError();
    pieces.push(piece);
  }).push(bytes);
  return Buffer.concat(pieces);
}

const unzip = (bytes: Buffer): Buffer => unzipSync(bytes, { maxOutputLength, finishFlush: constants.Z_SYNC_FLUSH });

/** Each gives what there is of a stream that was cut off. */
const DECODERS = new Map<string, (bytes: Buffer) => Buffer>([
  ["identity", (bytes) => bytes],
  ["gzip", unzip],
  ["x-gzip", unzip],
  ["deflate", unzip],
  ["br", (bytes) => brotliDecompressSync(bytes, { maxOutputLength, finishFlush: constants.BROTLI_OPERATION_FLUSH })],
  ["zstd", unzstd],
]);

/** The text of a body with this `Content-Encoding`. */
export function decode(bytes: Buffer, encoding = "identity"): string {
  let decoded = bytes;
  for (const name of encoding.toLowerCase().split(",").reverse()) {
    const decoder = DECODERS.get(name.trim());
    if (!decoder) throw new Error("unknown encoding");
    decoded = decoder(decoded);
  }
  return new TextDecoder().decode(decoded);
}

export function missOf(error: unknown): "tooLarge" | "unreadable" {
  const { code } = error as NodeJS.ErrnoException;
  const isTooLarge = code === "ERR_BUFFER_TOO_LARGE" || code === "WS_ERR_UNSUPPORTED_MESSAGE_LENGTH";
  return isTooLarge || error instanceof TooLargeError ? "tooLarge" : "unreadable";
}
