import { createReadStream, type Stats } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { Decompress } from "fzstd";
import { causeOf, UserError } from "../../shared/errors.ts";
import { isStandardInput, standardInput } from "./standard-input.ts";

/** Small enough that a piece's records die young, which keeps garbage collection cheap. */
const PIECE_BYTES = 256 * 1024;
const READABLE_NAME = /\.(?:jsonl|ndjson|json|csv|tsv)(?:\.gz|\.zst)?$/i;
const SKIPPED_FOLDERS = new Set(["node_modules", ".git"]);

export interface Source {
  path: string;
  /** 0 for a pipe. */
  size: number;
  inode: number;
  modifiedAt: number;
  /** The user named this very file, so it is a fault if it cannot be read. */
  isNamed: boolean;
}

/**
 * The files at the paths, in the order of their names. A Codex transcript's name starts with its time, so an
 * original is met before its forks, whatever folders they are in.
 */
export async function findSources(
  paths: readonly string[],
  onUnreadable: (path: string, reason: string) => void,
  pathsMustExist = true,
): Promise<Source[]> {
  const sources = new Map<string, Source>();
  function add(path: string, stats: Stats | undefined, isNamed: boolean): void {
    const { size = 0, ino: inode = 0, mtimeMs: modifiedAt = 0 } = stats ?? {};
    sources.set(resolve(path), { path, size, inode, modifiedAt, isNamed });
  }
  async function walk(folder: string): Promise<void> {
    for (const entry of await readdir(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name);
      try {
        if (entry.isDirectory() && !SKIPPED_FOLDERS.has(entry.name)) await walk(path);
        if (!READABLE_NAME.test(entry.name) || entry.name.startsWith("._") || sources.has(resolve(path))) continue;
        const stats = await stat(path);
        if (stats.isFile()) add(path, stats, false);
      } catch (error) {
        onUnreadable(path, causeOf(error));
      }
    }
  }
  for (const path of paths) {
    try {
      const stats = isStandardInput(path) ? undefined : await stat(path);
      if (stats?.isDirectory()) await walk(path);
      else add(path, stats, true);
    } catch (error) {
      if (pathsMustExist) throw new UserError(`Cannot read ${path}: ${causeOf(error)}`);
      onUnreadable(path, causeOf(error));
    }
  }
  const keyOf = ({ path }: Source): string => `${basename(path)}\0${path}`;
  return [...sources.values()].sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
}

/** The bytes of a source from `start` on, inflated if its name asks for that. `onRead` counts bytes as stored. */
export function readBytes(path: string, start = 0, onRead?: (bytes: number) => void): AsyncIterable<Uint8Array> {
  // A named pipe refuses any position, even 0.
  const options = { highWaterMark: PIECE_BYTES, start: start || undefined };
  async function* stored(): AsyncGenerator<Buffer> {
    const stream: Readable = isStandardInput(path) ? standardInput(PIECE_BYTES) : createReadStream(path, options);
    for await (const piece of stream) {
      onRead?.(piece.length);
      yield piece;
    }
  }
  // An error on the way surfaces where the last stream is read.
  if (/\.gz$/i.test(path)) return pipeline(stored, createGunzip({ chunkSize: PIECE_BYTES }), () => undefined);
  return /\.zst$/i.test(path) ? unzstd(stored()) : stored();
}

async function* unzstd(stored: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const inflated: Uint8Array[] = [];
  const decompress = new Decompress((piece) => void inflated.push(piece));
  for await (const piece of stored) {
    decompress.push(piece);
    yield* inflated.splice(0);
  }
  decompress.push(new Uint8Array(), true);
  yield* inflated;
}
