// Looks into rows that are already encoded, and changes to them.
import { sumOf } from "../shared/group-by.ts";
import { type Block, COLUMNS } from "./encode-rows.ts";
import type { EventTable } from "./rows.ts";
import { decodeCell, decodeInstant, instant, splitLines, text } from "./tsv.ts";

const [TAB, NEWLINE] = [0x09, 0x0a];

/** Half of an insert, so that a large write leaves room for the others. */
const MAX_PART_BYTES = 4 * 2 ** 20;

export const bytesOf = (blocks: readonly Block[]): number => sumOf(blocks, ({ lines }) => lines.length);

/** Writes a few MiB at a time, each once the last is durable, so that one caller never fills a queue. */
export async function writeInParts<Refused>(
  blocks: readonly Block[],
  write: (part: readonly Block[]) => Promise<Refused[]>,
): Promise<Refused[]> {
  let refused: Refused[] = [];
  let [part, bytes] = [[] as Block[], 0];
  for (const block of blocks) {
    if (bytes > 0 && bytes + block.lines.length > MAX_PART_BYTES) {
      refused = refused.concat(await write(part));
      [part, bytes] = [[], 0];
    }
    part.push(block);
    bytes += block.lines.length;
  }
  return bytes > 0 ? refused.concat(await write(part)) : refused;
}

/** One row's cells of text, by column. */
export interface Cells {
  get(column: string): string;
  set(column: string, value: string): void;
}

const PLACES = new Map(
  Object.entries(COLUMNS).map(([table, columns]) => [table, new Map(columns.map((column, place) => [column, place]))]),
);

/** The block with some of its rows edited. `rows` are their places, in order. */
export function editRows(block: Block, rows: readonly number[], edit: (cells: Cells) => void): Block {
  if (rows.length === 0) return block;
  const { lines, table } = block;
  const places = PLACES.get(table);
  let cells: string[] = [];
  let isChanged = false;
  const access: Cells = {
    get: (column) => decodeCell(cells[places?.get(column) ?? -1] ?? ""),
    set(column, value) {
      const [place, cell] = [places?.get(column) ?? -1, text(value)];
      isChanged ||= cells[place] !== cell;
      cells[place] = cell;
    },
  };
  const parts: Buffer[] = [];
  let [row, start, copied] = [0, 0, 0];
  for (const wanted of rows) {
    for (; row < wanted; row++) start = lines.indexOf(NEWLINE, start) + 1;
    const end = lines.indexOf(NEWLINE, start);
    cells = lines.toString("utf8", start, end).split("\t");
    isChanged = false;
    edit(access);
    if (!isChanged) continue;
    parts.push(lines.subarray(copied, start), Buffer.from(cells.join("\t")));
    copied = end;
  }
  return parts.length === 0 ? block : { ...block, lines: Buffer.concat([...parts, lines.subarray(copied)]) };
}

/** The session is every row's second cell. */
export function sessionOf(line: Buffer): string {
  const start = line.indexOf(TAB) + 1;
  return decodeCell(line.toString("utf8", start, line.indexOf(TAB, start)));
}

/** What tells whose row it is, and when. */
export interface RowHead {
  table: EventTable;
  eventIndex: number;
  time: number;
  sessionId: string;
  id: string;
  service: string;
  environment: string;
}

const HEAD_CELLS = 7;

export function headsOf({ table, lines, eventIndexes }: Block): RowHead[] {
  const heads: RowHead[] = [];
  for (let start = 0; start < lines.length; ) {
    let end = start;
    for (let tabs = 0; tabs < HEAD_CELLS && end < lines.length; end++) if (lines[end] === TAB) tabs++;
    const cells = lines.toString("utf8", start, end).split("\t").map(decodeCell);
    const [time = "", sessionId = "", id = "", , , service = "", environment = ""] = cells;
    const eventIndex = eventIndexes?.[heads.length] ?? heads.length;
    heads.push({ table, eventIndex, time: decodeInstant(time), sessionId, id, service, environment });
    start = lines.indexOf(NEWLINE, end) + 1 || lines.length;
  }
  return heads;
}

/** The block with each row at the time that `timeOf` gives for its place, and without those for which it gives none. */
export function withTimes(block: Block, timeOf: (row: number) => number | undefined): Block {
  const parts: Buffer[] = [];
  const eventIndexes: number[] = [];
  for (const [row, line] of splitLines(block.lines).entries()) {
    const time = timeOf(row);
    if (time === undefined) continue;
    parts.push(Buffer.from(instant(time)), line.subarray(line.indexOf(TAB)));
    eventIndexes.push(block.eventIndexes?.[row] ?? row);
  }
  return { table: block.table, lines: Buffer.concat(parts), eventIndexes };
}
