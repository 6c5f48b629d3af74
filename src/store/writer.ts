import { GroupCommit } from "../shared/group-commit.ts";
import { bytesOf, writeInParts } from "./blocks.ts";
import type { Database } from "./database.ts";
import type { Block, RowSink } from "./encode-rows.ts";
import { insertBlocks, type RefusedRow } from "./insert-blocks.ts";
import type { SetAside } from "./refused-events.ts";

/** Every insert makes a part on disk. Small ones are spaced out so that merges keep up. */
const SMALL_INSERT = { bytes: 256 * 1024, spacingMs: 50 };
/** An insert and its part cost as much as 3,000 rows. Waiting for much more would leave the store idle. */
const GROWN_INSERT = { bytes: 1.75 * 2 ** 20, maxWaitMs: 80 };
/** About 32,000 calls. A larger insert is no cheaper for each row, and every sender waits for it. */
const MAX_INSERT_BYTES = 8 * 1024 * 1024;

/** Puts rows in the store, many callers' in one insert. */
export class Writer implements RowSink {
  readonly #queue: GroupCommit<readonly Block[], RefusedRow[]>;

  constructor(
    db: Pick<Database, "insert" | "command">,
    queueLimitBytes: number,
    setAside: SetAside,
    isMoreComing = () => false,
  ) {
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
      growth: { ...GROWN_INSERT, isMoreComing },
    });
  }

  get queuedBytes(): number {
    return this.#queue.queuedBytes;
  }

  refuseIfFull(): void {
    this.#queue.refuseIfFull();
  }

  async write(blocks: readonly Block[]): Promise<RefusedRow[]> {
    this.refuseIfFull();
    return this.writeBlocks(blocks);
  }

  /** As `write`, however full the queue is. */
  writeBlocks(blocks: readonly Block[]): Promise<RefusedRow[]> {
    return writeInParts(blocks, async (part) => {
      const refused = await this.#queue.add(part, bytesOf(part));
      return refused.filter(({ block }) => part.includes(block));
    });
  }

  close(): Promise<void> {
    return this.#queue.close();
  }
}
