import { GroupCommit } from "../shared/group-commit.ts";
import type { Database } from "./database.ts";
import { type Block, encodeRows } from "./encode-rows.ts";
import { insertBlocks, type RefusedRow } from "./insert-blocks.ts";
import type { SetAside } from "./refused-events.ts";
import type { Refusal, Row, RowSink } from "./rows.ts";

/** Every insert makes a part on disk. Small ones are spaced out so that merges keep up. */
const SMALL_INSERT = { bytes: 256 * 1024, spacingMs: 50 };
/** Keeps one insert's working memory a small part of the engine's cap. */
const MAX_INSERT_BYTES = 16 * 1024 * 1024;

/** Puts rows in the store, many callers' in one insert. */
export class Writer implements RowSink {
  readonly #queue: GroupCommit<readonly Block[], RefusedRow[]>;

  constructor(db: Pick<Database, "insert" | "command">, queueLimitBytes: number, setAside: SetAside) {
    this.#queue = new GroupCommit({
      destination: "The store",
      async commit(writes) {
        const refused = await insertBlocks(db, writes.flat());
        await setAside(refused);
        return refused;
      },
      queueLimitBytes,
      maxGroupBytes: MAX_INSERT_BYTES,
      small: SMALL_INSERT,
    });
  }

  get queuedBytes(): number {
    return this.#queue.queuedBytes;
  }

  refuseIfFull(): void {
    this.#queue.refuseIfFull();
  }

  async write(rows: readonly Row[]): Promise<Refusal[]> {
    this.refuseIfFull();
    // An await would keep the rows alive while their bytes wait.
    return this.writeBlocks(encodeRows(rows));
  }

  async writeBlocks(blocks: readonly Block[]): Promise<RefusedRow[]> {
    const bytes = blocks.reduce((sum, { lines }) => sum + lines.length, 0);
    if (bytes === 0) return [];
    return (await this.#queue.add(blocks, bytes)).filter(({ block }) => blocks.includes(block));
  }

  close(): Promise<void> {
    return this.#queue.close();
  }
}
