import { UserError } from "../shared/errors.ts";
import { holdsEvents, listTables, type Table } from "./catalog.ts";
import type { Database } from "./database.ts";
import { PROGRESS } from "./hourly/progress.ts";
import { HOURLY_TOTALS } from "./hourly/tables.ts";
import { migrate } from "./migrate.ts";
import { Records, remove } from "./records.ts";
import { scan } from "./scan.ts";

export interface TablePage {
  table: string;
  columns: string[];
  count: number;
  /** TabSeparated lines. */
  rows: string;
}

/**
 * Writes go on during a dump, so whatever speaks of other rows is read before them: the records, which say how far
 * the totals have got, then the totals and the import ledger, and the events last.
 */
const turnOf = (table: Table): number => (table.name === "records" ? 0 : holdsEvents(table) ? 2 : 1);

export async function* dumpTables(db: Database): AsyncGenerator<TablePage> {
  // The hourly totals are counted again after a restore.
  const tables = (await listTables(db)).filter(({ name }) => !HOURLY_TOTALS.some(({ table }) => table === name));
  for (const table of tables.sort((a, b) => turnOf(a) - turnOf(b))) {
    const { name, columns } = table;
    for await (const rows of scan<{ line: string }>(db, table, `formatRow('TSV', ${columns.join(", ")}) AS line`)) {
      yield { table: name, columns, count: rows.length, rows: rows.map(({ line }) => line).join("") };
    }
  }
}

/** Exists from the start of a restore to its end, so that half a store is never taken for a whole one. */
const MARKER = "unfinished_restore";

export async function isHalfRestored(db: Database): Promise<boolean> {
  const sql = "SELECT name FROM system.tables WHERE database = currentDatabase() AND name = {name:String}";
  return (await db.rows(sql, { name: MARKER })).length > 0;
}

/** Fills a new store, or one whose restore was cut short. The next start migrates it from `schemaVersion`. */
export async function loadTables(db: Database, schemaVersion: number, pages: AsyncIterable<TablePage>): Promise<void> {
  const existing = await db.tuples<[string]>("SELECT name FROM system.tables WHERE database = currentDatabase()");
  if (existing.length > 0 && !(await isHalfRestored(db))) {
    throw new UserError("This store is in use, and a restore overwrites nothing. Name a new data folder or database.");
  }
  await db.command(`CREATE VIEW IF NOT EXISTS ${MARKER} AS SELECT 1`);
  for (const [name] of existing) if (name !== MARKER) await db.command("DROP TABLE {name:Identifier} SYNC", { name });
  await migrate(db, schemaVersion);

  const tables = await listTables(db);
  for await (const { table, columns, rows } of pages) {
    // These names come from a file and go into SQL.
    const known = tables.find(({ name }) => name === table);
    if (!known || !columns.every((column) => known.columns.includes(column))) {
      throw new UserError(`The backup's table ${JSON.stringify(table)} does not fit schema version ${schemaVersion}.`);
    }
    await db.insert(table, columns, Buffer.from(rows));
  }
  await (await Records.open(db)).saveAll(HOURLY_TOTALS.map(({ table }) => remove(PROGRESS, table)));
  await db.command(`DROP VIEW ${MARKER}`);
}
