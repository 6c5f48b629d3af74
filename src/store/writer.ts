import { GroupCommit } from "../shared/group-commit.ts";
import type { Database } from "./database.ts";
import { COLUMNS, encodeRows } from "./encode-rows.ts";
import { EVENT_TABLES, type EventTable, type Row, type RowSink } from "./rows.ts";

/** Every insert makes a part on disk. Small ones are spaced out so that merges keep up. */
const SMALL_INSERT = { bytes: 256 * 1024, spacingMs: 50 };
/** Keeps one insert's working memory a small part of the engine's cap. */
const LARGEST_INSERT_BYTES = 16 * 1024 * 1024;

/** Encoded rows of one table. */
export type Block = readonly [table: EventTable, lines: Buffer];

/** Puts rows in the store, many callers' in one insert. */
export class Writer implements RowSink {
  readonly #queue: GroupCommit<readonly Block[]>;

  constructor(db: Pick<Database, "insert">, queueLimitBytes: number) {
    this.#queue = new GroupCommit({
      destination: "The store",
      commit: (writes) => insertBlocks(db, writes.flat()),
      queueLimitBytes,
      largestGroupBytes: LARGEST_INSERT_BYTES,
      small: SMALL_INSERT,
    });
  }

  get queuedBytes(): number {
    return this.#queue.queuedBytes;
  }

  refuseIfFull(): void {
    this.#queue.refuseIfFull();
  }

  async write(rows: readonly Row[]): Promise<void> {
    this.refuseIfFull();
    // An await would keep the rows alive while their bytes wait.
    return this.writeBlocks([...encodeRows(rows)]);
  }

  async writeBlocks(blocks: readonly Block[]): Promise<void> {
    const bytes = blocks.reduce((sum, [, lines]) => sum + lines.length, 0);
    if (bytes > 0) await this.#queue.add(blocks, bytes);
  }

  close(): Promise<void> {
    return this.#queue.close();
  }
}

export async function insertBlocks(db: Pick<Database, "insert">, blocks: readonly Block[]): Promise<void> {
  for (const table of EVENT_TABLES) {
    const own = blocks.filter(([name]) => name === table).map(([, lines]) => lines);
    if (own.length > 0) await db.insert(table, COLUMNS[table], Buffer.concat(own));
  }
}
