import { MINUTE_MS } from "../shared/time.ts";
import type { OtherWriters } from "./cached-reads.ts";
import type { Database } from "./database.ts";

/** Jobs that wake together share one query. */
const SHARED_FOR_MS = 250;
/** Behind a load balancer, an answer may have come from a replica that had yet to get the last write. */
const TRUSTED_FOR_MS = 10 * MINUTE_MS;

/** Reads no data. `parts` counts the replaced ones too, so a write still shows once a merge has dropped its rows. */
const STAMPS = `
  SELECT name, toString((total_rows, total_bytes, parts)) FROM system.tables
  WHERE database = currentDatabase() AND engine LIKE '%MergeTree'`;

/** Tells what other processes have written to a server, from one query for all tables. */
export function watchOtherWriters(db: Pick<Database, "tuples">): OtherWriters {
  const known = new Map<string, string>();
  let latest: { askedAt: number; stamps: Promise<[string, string][]> } | undefined;
  return {
    async changedTables() {
      const now = performance.now();
      if (!latest || now - latest.askedAt >= SHARED_FOR_MS) latest = { askedAt: now, stamps: db.tuples(STAMPS) };
      const period = Math.floor(latest.askedAt / TRUSTED_FOR_MS);
      const stamps = (await latest.stamps).map(([table, stamp]) => [table, `${period} ${stamp}`] as const);
      const changed = stamps.filter(([table, stamp]) => known.get(table) !== stamp);
      for (const [table, stamp] of changed) known.set(table, stamp);
      return changed.map(([table]) => table);
    },
  };
}
