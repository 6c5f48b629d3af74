import type { Database } from "./database.ts";

/** A time after every row of an event table. It comes from the parts' own bounds, and spares an idle job its queries. */
export async function endOfEvents(db: Database, table: string): Promise<number> {
  const [[latest = 0] = []] = await db.poll<[number]>(`SELECT toUnixTimestamp64Milli(max(time)) FROM ${table}`);
  return latest + 1;
}
