import { STORED_VERDICT } from "../model/stored-verdict.ts";
import { DAY_MS, floorTo } from "../shared/time.ts";
import { eventTables } from "./catalog.ts";
import { onlyRow } from "./database.ts";
import { REFUSED_EVENT } from "./refused-events.ts";
import type { Store } from "./store.ts";

export interface Retention {
  rawDays: number;
  rollupMonths: number;
}

/** Events that arrived before this have expired. */
export function rawHorizon({ rawDays }: Retention, now: number): number {
  return floorTo(now, DAY_MS) - rawDays * DAY_MS;
}

/** Deletes what has outlived its retention, which counts whole UTC days from arrival. */
export async function expire(store: Store, retention: Retention, now: number): Promise<void> {
  const today = floorTo(now, DAY_MS);
  const horizon = rawHorizon(retention, now);
  const rollupHorizon = new Date(today).setUTCMonth(new Date(today).getUTCMonth() - retention.rollupMonths);

  await store.rollups.seal(horizon);
  for (const { name } of await eventTables(store.db)) await deleteBefore(store, name, "receivedAt", horizon);
  await store.rollups.hourly.expire(horizon);
  await deleteBefore(store, "records", "time", horizon, `kind IN ('${REFUSED_EVENT.name}', '${STORED_VERDICT.name}')`);
  await deleteBefore(store, "tool_minutes", "receivedDay", rollupHorizon);
  await deleteBefore(store, "tool_hours", "receivedDay", rollupHorizon);
  await deleteBefore(store, "imported_events", "receivedAt", rollupHorizon);
}

async function deleteBefore(
  { db }: Store,
  table: string,
  column: string,
  horizon: number,
  where = "true",
): Promise<void> {
  const expired = `${where} AND ${column} < fromUnixTimestamp64Milli({horizon:Int64})`;
  // A mutation touches every part, so none is started when there is nothing to delete.
  const probe = `SELECT count() AS found FROM (SELECT 1 FROM ${table} WHERE ${expired} LIMIT 1)`;
  const { found } = await onlyRow<{ found: number }>(db, probe, { horizon });
  if (found) await db.command(`ALTER TABLE ${table} DELETE WHERE ${expired}`, { horizon });
}
