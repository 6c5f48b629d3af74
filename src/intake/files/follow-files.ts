import { SECOND_MS } from "../../shared/time.ts";
import { Collector, type FileBatch } from "./collector.ts";
import { FileReader, type ReaderOptions } from "./file-reader.ts";
import { feed } from "./read-files.ts";
import { findSources, readBytes, type Source } from "./sources.ts";

/** A response's last record, with its final usage, is taken to have come once its file has been quiet this long. */
const QUIET_MS = 60 * SECOND_MS;
/** Files that are written anew, not added to. */
const REWRITTEN = /\.(?:json|csv|tsv|gz|zst)$/i;

interface Followed {
  source: Source;
  /** For a file that is added to. It holds the calls that wait for their results, and any half-written line. */
  reader?: FileReader;
  offset: number;
  /** Undefined once all that the file holds has been passed on. */
  changedAt: number | undefined;
}

/** Keeps up with files and folders. Each `poll` gives what is new since the last, and the first gives everything. */
export class Follower {
  readonly #paths: readonly string[];
  readonly #options: ReaderOptions;
  readonly #collector = new Collector();
  readonly #unreadable = new Set<string>();
  #files = new Map<string, Followed>();
  #flushedAt: number | undefined;

  constructor(paths: readonly string[], options: Omit<ReaderOptions, "now">) {
    this.#paths = paths;
    this.#options = { ...options, now: 0 };
  }

  async *poll(now: number): AsyncGenerator<FileBatch> {
    this.#options.now = now;
    const isFirst = this.#flushedAt === undefined;
    // Later on, a path may be gone for a moment while a log is rotated.
    const sources = await findSources(this.#paths, (file, cause) => this.#warnOnce(file, cause), isFirst);
    const before = this.#files;
    this.#files = new Map();
    for (const source of sources) {
      const known = before.get(source.path);
      before.delete(source.path);
      const read = REWRITTEN.test(source.path) ? this.#readWhole : this.#readOn;
      this.#files.set(source.path, yield* read.call(this, source, known, isFirst));
    }
    for (const { reader } of before.values()) reader?.flush();
    if (now - (this.#flushedAt ?? 0) >= QUIET_MS) {
      this.#collector.flush();
      this.#flushedAt = now;
    }
    yield* this.#collector.drain();
  }

  /** What was held back in case more would come. */
  *stop(): Generator<FileBatch> {
    for (const { reader } of this.#files.values()) reader?.flush();
    this.#collector.flush();
    yield* this.#collector.drain();
  }

  async *#readOn(source: Source, known: Followed | undefined): AsyncGenerator<FileBatch, Followed> {
    const isReplaced = known !== undefined && (known.source.inode !== source.inode || source.size < known.offset);
    if (isReplaced) known.reader?.flush();
    const file: Followed = known && !isReplaced ? { ...known, source } : { source, offset: 0, changedAt: undefined };
    file.reader ??= new FileReader(source, this.#collector, this.#options);
    if (source.size > file.offset && file.reader.kind !== "foreign") {
      const count = (bytes: number): void => {
        file.offset += bytes;
      };
      yield* feed(file.reader, source, readBytes(source.path, file.offset, count), this.#collector);
      file.reader.catchUp();
      file.changedAt = source.modifiedAt;
    }
    if (file.changedAt !== undefined && this.#options.now - file.changedAt >= QUIET_MS) {
      file.reader.flush();
      file.changedAt = undefined;
    }
    return file;
  }

  /** Such a file is read once it has stood still from one poll to the next. What it held before is dropped as copies. */
  async *#readWhole(
    source: Source,
    known: Followed | undefined,
    isFirst: boolean,
  ): AsyncGenerator<FileBatch, Followed> {
    const isSame = known?.source.size === source.size && known.source.modifiedAt === source.modifiedAt;
    if (!isSame && !isFirst) return { source, offset: 0, changedAt: source.modifiedAt };
    if (isFirst || known?.changedAt !== undefined) {
      const reader = new FileReader(source, this.#collector, this.#options);
      yield* feed(reader, source, readBytes(source.path), this.#collector);
      await reader.end();
    }
    return { source, offset: 0, changedAt: undefined };
  }

  #warnOnce(file: string, cause: string): void {
    if (!this.#unreadable.has(file)) this.#collector.batch.warnings.push({ file, reason: `skipped: ${cause}` });
    this.#unreadable.add(file);
  }
}
