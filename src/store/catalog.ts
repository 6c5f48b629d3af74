import type { Database } from "./database.ts";

export interface Table {
  name: string;
  /** The expressions that tell one row from another. */
  sortingKey: string;
  columns: string[];
}

/** The tables that hold data, as the store itself lists them, so that a new one cannot be missed by backup or erasure. */
export function listTables(db: Database): Promise<Table[]> {
  return db.rows<Table>(`
    SELECT tables.name AS name, any(sorting_key) AS sortingKey,
      arraySort((column, place) -> place, groupArray(columns.name), groupArray(position)) AS columns
    FROM (
      SELECT name, sorting_key FROM system.tables
      WHERE database = currentDatabase() AND engine LIKE '%MergeTree' AND name != 'schema_migrations'
    ) AS tables
    JOIN (
      SELECT table, name, position FROM system.columns
      WHERE database = currentDatabase() AND default_kind NOT IN ('MATERIALIZED', 'ALIAS')
    ) AS columns ON columns.table = tables.name
    GROUP BY tables.name
    ORDER BY name`);
}

export async function eventTables(db: Database): Promise<Table[]> {
  return (await listTables(db)).filter(holdsEvents);
}

/** Whether its rows belong to sessions, as events do and totals do not. */
export function holdsEvents({ columns }: Table): boolean {
  return columns.includes("sessionId") && columns.includes("userHash");
}
