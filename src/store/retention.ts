import { DAY_MS, floorTo } from "../shared/time.ts";
import { onlyRow } from "./database.ts";
import { EVENT_TABLES } from "./rows.ts";
import type { Store } from "./store.ts";

export interface Retention {
  rawDays: number;
  rollupMonths: number;
}

/** Deletes what has outlived its retention, which counts whole UTC days from arrival. */
export async function expire(store: Store, { rawDays, rollupMonths }: Retention, now: number): Promise<void> {
  const today = floorTo(now, DAY_MS);
  const rawHorizon = today - rawDays * DAY_MS;
  const rollupHorizon = new Date(today).setUTCMonth(new Date(today).getUTCMonth() - rollupMonths);

  await store.rollups.seal(rawHorizon);
  for (const table of EVENT_TABLES) await deleteBefore(store, table, "receivedAt", rawHorizon);
  await deleteBefore(store, "model_call_checks", "receivedAt", rawHorizon);
  await deleteBefore(store, "tool_minutes", "receivedDay", rollupHorizon);
  await deleteBefore(store, "tool_hours", "receivedDay", rollupHorizon);
  await deleteBefore(store, "imported_events", "receivedAt", rollupHorizon);
}

async function deleteBefore({ db }: Store, table: string, column: string, horizon: number): Promise<void> {
  const expired = `${column} < fromUnixTimestamp64Milli({horizon:Int64})`;
  // A mutation touches every part, so none is started when there is nothing to delete.
  const probe = `SELECT count() AS found FROM (SELECT 1 FROM ${table} WHERE ${expired} LIMIT 1)`;
  const { found } = await onlyRow<{ found: number }>(db, probe, { horizon });
  if (found) await db.command(`ALTER TABLE ${table} DELETE WHERE ${expired}`, { horizon });
}
