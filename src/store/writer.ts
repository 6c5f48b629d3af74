import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UnavailableError } from "../shared/errors.ts";
import type { Database } from "./database.ts";
import { COLUMNS, encodeRows } from "./encode-rows.ts";
import { EVENT_TABLES, type EventTable, type Row, type RowSink } from "./rows.ts";

/** Every insert makes a part on disk. Small ones are spaced out so that merges keep up. */
const SMALL_INSERT_SPACING_MS = 50;
const SMALL_INSERT_BYTES = 256 * 1024;
/** Keeps one insert's working memory a small part of the engine's cap. */
const LARGEST_INSERT_BYTES = 16 * 1024 * 1024;

interface Waiting {
  blocks: Map<EventTable, Buffer>;
  bytes: number;
  resolve(): void;
  reject(error: Error): void;
}

/** Group commit: whatever arrives during one insert goes into the next, and its callers wait for that together. */
export class Writer implements RowSink {
  readonly #db: Pick<Database, "insert">;
  readonly #queueLimitBytes: number;
  readonly #waiting: Waiting[] = [];
  #queuedBytes = 0;
  #draining: Promise<void> | undefined;
  #lastInsertAt = Number.NEGATIVE_INFINITY;

  constructor(db: Pick<Database, "insert">, queueLimitBytes: number) {
    this.#db = db;
    this.#queueLimitBytes = queueLimitBytes;
  }

  get queuedBytes(): number {
    return this.#queuedBytes;
  }

  async write(rows: readonly Row[]): Promise<void> {
    if (rows.length === 0) return;
    if (this.#queuedBytes >= this.#queueLimitBytes) throw new UnavailableError("The write queue is full", 429);
    const blocks = encodeRows(rows);
    const bytes = [...blocks.values()].reduce((sum, block) => sum + block.length, 0);
    this.#queuedBytes += bytes;
    await new Promise<void>((resolve, reject) => {
      this.#waiting.push({ blocks, bytes, resolve, reject });
      this.#draining ??= this.#drain();
    });
  }

  async close(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length > 0) {
      const pause = this.#lastInsertAt + SMALL_INSERT_SPACING_MS - performance.now();
      if (pause > 0 && this.#queuedBytes < SMALL_INSERT_BYTES) await sleep(pause);
      this.#lastInsertAt = performance.now();
      await this.#commit(this.#takeGroup());
    }
    this.#draining = undefined;
  }

  #takeGroup(): Waiting[] {
    let bytes = 0;
    const end = this.#waiting.findIndex((waiting, index) => {
      bytes += waiting.bytes;
      return index > 0 && bytes > LARGEST_INSERT_BYTES;
    });
    return this.#waiting.splice(0, end < 0 ? this.#waiting.length : end);
  }

  async #commit(group: readonly Waiting[]): Promise<void> {
    try {
      for (const table of EVENT_TABLES) {
        const blocks = group.flatMap((waiting) => waiting.blocks.get(table) ?? []);
        if (blocks.length > 0) await this.#db.insert(table, COLUMNS[table], Buffer.concat(blocks));
      }
      for (const waiting of group) waiting.resolve();
    } catch (cause) {
      const error = new UnavailableError(`The store did not take the events: ${messageOf(cause)}`, 503, { cause });
      for (const waiting of group) waiting.reject(error);
    } finally {
      for (const waiting of group) this.#queuedBytes -= waiting.bytes;
    }
  }
}
