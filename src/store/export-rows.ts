import type { TimeRange } from "../shared/time.ts";
import { listTables } from "./catalog.ts";
import type { Database } from "./database.ts";
import { EVENT_TABLES, type FailureColumns, type ModelCallRow, type OtherEventRow, type ToolCallRow } from "./rows.ts";
import { scan } from "./scan.ts";

type Flat<Row extends { common: unknown }> = Omit<Row, "common" | "failure"> & Row["common"];

export type StoredEvent = (Flat<ToolCallRow> & FailureColumns) | Flat<ModelCallRow> | Flat<OtherEventRow>;

type Selected = StoredEvent & { timeMs: number; receivedMs: number };

/** Every stored event of a range: table by table, each in order of time. */
export async function* storedEvents(db: Database, range: TimeRange): AsyncGenerator<StoredEvent[]> {
  const tables = await listTables(db);
  for (const table of EVENT_TABLES.flatMap((name) => tables.filter((found) => found.name === name))) {
    const select = `
      '${table.name}' AS table, * EXCEPT (time, receivedAt, writtenAt, version),
      toUnixTimestamp64Milli(time) AS timeMs, toUnixTimestamp64Milli(receivedAt) AS receivedMs`;
    for await (const rows of scan<Selected>(db, table, select, range)) {
      yield rows.map((row) => Object.assign(row, { time: row.timeMs, receivedAt: row.receivedMs }));
    }
  }
}
