import { sessionOf } from "../store/blocks.ts";
import type { Block } from "../store/encode-rows.ts";
import { EVENT_TABLES, type EventTable } from "../store/rows.ts";
import { splitLines } from "../store/tsv.ts";
import type { OutgoingMessage } from "./broker.ts";

/** Names the layout of the lines. Messages outlast an upgrade, so a change to COLUMNS must go on reading this one. */
const FORMAT = "2";

/** The cells that a tool call has gained since format 1: `hidden`, `toolState`, `timeIsEnd` and `arrivalIndex`. */
const CELLS_SINCE_FORMAT_1 = "\t0\t\t0\t0";

/** A message that has just passed this still fits in a send. */
const FULL_MESSAGE_BYTES = 128 * 1024;

export interface RowMessage extends OutgoingMessage {
  headers: { format: string; table: EventTable };
  eventIndexes: number[];
}

/** One message for each session and table, or several if it has many rows, as the lines that the store takes. */
export function toRowMessages(blocks: readonly Block[]): RowMessage[] {
  const messages: RowMessage[] = [];
  for (const table of EVENT_TABLES) {
    const headers = { format: FORMAT, table };
    const open = new Map<string, { lines: Buffer[]; bytes: number; eventIndexes: number[] }>();
    for (const block of blocks.filter((one) => one.table === table)) {
      for (const [place, line] of splitLines(block.lines).entries()) {
        const key = sessionOf(line);
        const held = open.get(key) ?? { lines: [], bytes: 0, eventIndexes: [] };
        held.lines.push(line);
        held.bytes += line.length;
        held.eventIndexes.push(block.eventIndexes?.[place] ?? 0);
        open.set(key, held);
        if (held.bytes < FULL_MESSAGE_BYTES) continue;
        open.delete(key);
        messages.push({ key, value: Buffer.concat(held.lines), headers, eventIndexes: held.eventIndexes });
      }
    }
    for (const [key, { lines, eventIndexes }] of open)
      messages.push({ key, value: Buffer.concat(lines), headers, eventIndexes });
  }
  return messages;
}

const NEWLINE = 10;

export function fromRowMessage({ headers, value }: OutgoingMessage): Block | undefined {
  const table = EVENT_TABLES.find((name) => name === headers.table);
  // Without its last newline, a message would run into the next one of the same insert.
  if (!table || value.at(-1) !== NEWLINE) return undefined;
  if (headers.format === FORMAT) return { table, lines: value };
  if (headers.format !== "1") return undefined;
  if (table !== "tool_calls") return { table, lines: value };
  return { table, lines: Buffer.from(`${value}`.replaceAll("\n", `${CELLS_SINCE_FORMAT_1}\n`)) };
}
