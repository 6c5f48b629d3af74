import { causeOf, UserError } from "../../shared/errors.ts";
import { counted } from "../../shared/format.ts";
import { Collector, type FileBatch } from "./collector.ts";
import { FileReader, type ReaderOptions } from "./file-reader.ts";
import { findSources, readBytes, type Source } from "./sources.ts";

export type { FileBatch, FileProblem } from "./collector.ts";

export interface ReadOptions extends ReaderOptions {
  /** The total leaves out pipes, whose size is not known. */
  onProgress?(doneBytes: number, totalBytes: number): void;
}

const EVENTS_PER_BATCH = 1000;

/** The events in files and folders of any known format, each once. */
export async function* readFiles(paths: readonly string[], options: ReadOptions): AsyncGenerator<FileBatch> {
  const collector = new Collector();
  const warn = (file: string, reason: string): void => void collector.batch.warnings.push({ file, reason });
  const sources = await findSources(paths, (path, cause) => warn(path, `skipped: ${cause}`));
  if (sources.length === 0) warn(paths.join(", "), "no .jsonl, .ndjson, .json, .csv or .tsv file is there");
  const totalBytes = sources.reduce((sum, { size }) => sum + size, 0);
  let doneBytes = 0;
  const onRead = (bytes: number): void => {
    doneBytes += bytes;
    options.onProgress?.(doneBytes, totalBytes);
  };

  const foreign: string[] = [];
  for (const source of sources) {
    const reader = new FileReader(source, collector, options);
    yield* feed(reader, source, readBytes(source.path, 0, onRead), collector);
    await reader.end();
    yield* collector.drain(EVENTS_PER_BATCH);
    if (reader.kind === "foreign") foreign.push(source.path);
  }
  collector.flush();
  if (foreign[0]) {
    const others = foreign.length > 1 ? `, with ${counted(foreign.length - 1, "more file")}` : "";
    warn(foreign[0], `skipped${others}: neither events nor a transcript`);
  }
  yield* collector.drain();
}

/** Gives the reader the bytes, and yields the batches that fill up meanwhile. */
export async function* feed(
  reader: FileReader,
  source: Source,
  bytes: AsyncIterable<Uint8Array>,
  collector: Collector,
): AsyncGenerator<FileBatch> {
  const pieces = bytes[Symbol.asyncIterator]();
  let hasBegun = false;
  const stop = (error: unknown): IteratorResult<Uint8Array> => {
    if (source.isNamed && !hasBegun) throw new UserError(`Cannot read ${source.path}: ${causeOf(error)}`);
    reader.warn(`${hasBegun ? "the rest could not be read" : "skipped"}: ${causeOf(error)}`);
    return { done: true, value: undefined };
  };
  try {
    while (reader.kind !== "foreign") {
      const { done, value } = await pieces.next().catch(stop);
      if (done) return;
      hasBegun = true;
      reader.push(value);
      yield* collector.drain(EVENTS_PER_BATCH);
    }
  } finally {
    await pieces.return?.();
  }
}
