import { encodeRow } from "../store/encode-rows.ts";
import { EVENT_TABLES, type EventTable, type Row } from "../store/rows.ts";
import type { Block } from "../store/writer.ts";
import type { OutgoingMessage } from "./broker.ts";

/** Names the layout of the lines. Messages outlast an upgrade, so a change to COLUMNS must go on reading this one. */
const FORMAT = "1";

/** Characters. At three bytes each, a message that has just passed this still fits in a send. */
const FULL_MESSAGE_LENGTH = 128 * 1024;

export interface RowMessage extends OutgoingMessage {
  headers: { format: string; table: EventTable };
}

/** One message for each session and table, or several if it has many rows, as the lines that the store takes. */
export function toRowMessages(rows: readonly Row[]): RowMessage[] {
  const messages: RowMessage[] = [];
  for (const table of EVENT_TABLES) {
    const headers = { format: FORMAT, table };
    const open = new Map<string, string>();
    for (const row of rows) {
      if (row.table !== table) continue;
      const key = row.common.sessionId;
      const lines = (open.get(key) ?? "") + encodeRow(row);
      if (lines.length < FULL_MESSAGE_LENGTH) {
        open.set(key, lines);
      } else {
        open.delete(key);
        messages.push({ key, value: Buffer.from(lines), headers });
      }
    }
    for (const [key, lines] of open) messages.push({ key, value: Buffer.from(lines), headers });
  }
  return messages;
}

const NEWLINE = 10;

export function fromRowMessage({ headers, value }: OutgoingMessage): Block | undefined {
  const table = EVENT_TABLES.find((name) => name === headers.table);
  // Without its last newline, a message would run into the next one of the same insert.
  return table && headers.format === FORMAT && value.at(-1) === NEWLINE ? [table, value] : undefined;
}
