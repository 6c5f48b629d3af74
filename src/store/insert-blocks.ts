import { messageOf, UnavailableError } from "../shared/errors.ts";
import type { Database } from "./database.ts";
import { type Block, COLUMNS } from "./encode-rows.ts";
import { EVENT_TABLES, type EventTable, type Refusal } from "./rows.ts";
import { splitLines } from "./tsv.ts";

export interface RefusedRow extends Refusal {
  block: Block;
  line: Buffer;
}

type Target = Pick<Database, "insert" | "command">;

/** Finding a refused row takes a dozen inserts, for which every other sender waits. */
const MAX_SEARCHED_PER_BLOCK = 20;
const MAX_REASON_LENGTH = 300;

/** Faults of load, which can strike the same row twice and still pass. */
const OVERLOAD =
  /\b(MEMORY_LIMIT_EXCEEDED|CANNOT_ALLOCATE_MEMORY|CANNOT_SCHEDULE_TASK|NOT_ENOUGH_SPACE|TIMEOUT_EXCEEDED|TOO_MANY_(PARTS|SIMULTANEOUS_QUERIES)|QUOTA_EXCEEDED|QUERY_WAS_CANCELLED|UNKNOWN_STATUS_OF_INSERT|KEEPER_EXCEPTION|ENOSPC|EDQUOT|EMFILE)\b/;

/**
 * Inserts every row that the store will take, and gives the others. Throws if the fault is the store's own.
 * A row that goes in twice on the way counts once.
 */
export async function insertBlocks(db: Target, blocks: readonly Block[]): Promise<RefusedRow[]> {
  let refused: RefusedRow[] = [];
  for (const table of EVENT_TABLES) {
    const own = blocks.filter((block) => block.table === table);
    if (own.length > 0) refused = refused.concat(await insertHalves(db, table, own));
  }
  return refused;
}

async function insertHalves(db: Target, table: EventTable, blocks: readonly Block[]): Promise<RefusedRow[]> {
  const lines = blocks.map((block) => block.lines);
  if ((await tryInsert(db, table, lines)) === undefined) return [];
  if (blocks.length === 1 && blocks[0]) return findRefused(db, blocks[0]);
  const half = blocks.length >> 1;
  const first = await insertHalves(db, table, blocks.slice(0, half));
  return first.concat(await insertHalves(db, table, blocks.slice(half)));
}

/** Halves a block that has failed until its refused rows stand alone. */
async function findRefused(db: Target, block: Block): Promise<RefusedRow[]> {
  const { table, eventIndexes } = block;
  const lines = splitLines(block.lines);
  const refused: RefusedRow[] = [];
  async function search(from: number, to: number): Promise<void> {
    const part = lines.slice(from, to);
    if ((await tryInsert(db, table, part)) === undefined) return;
    if (part.length > 1 && refused.length < MAX_SEARCHED_PER_BLOCK) {
      const middle = (from + to) >> 1;
      await search(from, middle);
      return search(middle, to);
    }
    await checkWritable(db, table);
    const cause = await tryInsert(db, table, part);
    if (cause === undefined) return;
    const what = part.length === 1 ? "it" : "too many events beside it to try each alone";
    const reason = `The store refused ${what}: ${cause}`;
    for (const [n, line] of part.entries())
      refused.push({ block, line, reason, index: eventIndexes?.[from + n] ?? from + n });
  }
  await search(0, lines.length);
  return refused;
}

/**
 * No list of errors can say what the next fault will be, so rows are blamed only on evidence: they fail before and
 * after this passes. It tries the statement with no rows, and the disk with a copy of a stored row, which counts once.
 */
async function checkWritable(db: Target, table: EventTable): Promise<void> {
  await db.insert(table, COLUMNS[table], Buffer.alloc(0));
  await db.command(`INSERT INTO ${table} SELECT * FROM ${table} LIMIT 1`);
}

/** Gives the cause of a failure that the rows may be to blame for. */
async function tryInsert(db: Target, table: EventTable, lines: readonly Buffer[]): Promise<string | undefined> {
  try {
    await db.insert(table, COLUMNS[table], Buffer.concat(lines));
    return undefined;
  } catch (error) {
    const { type, code } = error as { type?: string; code?: string };
    // The message quotes the rows, so only the error's own name is trusted.
    if (error instanceof UnavailableError || OVERLOAD.test(type ?? code ?? "")) throw error;
    const [summary = ""] = messageOf(error).split("\n");
    return `${summary.slice(0, MAX_REASON_LENGTH).trim()}${type ? ` (${type})` : ""}`;
  }
}
