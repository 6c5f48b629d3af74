import { UserError } from "../shared/errors.ts";
import { withCachedReads } from "./cached-reads.ts";
import type { Database } from "./database.ts";
import { isHalfRestored } from "./dump.ts";
import { migrate } from "./migrate.ts";
import { watchOtherWriters } from "./other-writers.ts";
import { Records } from "./records.ts";
import { Rollups } from "./rollups.ts";
import { createViews } from "./views.ts";

export interface Store {
  db: Database;
  records: Records;
  rollups: Rollups;
}

/** The store for recurring jobs. On a server, a polled answer may lack what another process wrote a moment ago. */
export function storeForJobs(store: Store): Store {
  if (store.db.isEmbedded) return store;
  const db = withCachedReads(store.db, watchOtherWriters(store.db));
  return { ...store, db, records: store.records.through(db) };
}

/**
 * Merging a call costs as much as inserting it, so this table's parts are merged about 25 at a time and not 10. It is no
 * migration, since an older server lacks the setting.
 */
const FEWER_MERGES = "ALTER TABLE tool_calls MODIFY SETTING merge_selector_base = 40";

/** Migrates the database, and closes it if that fails. */
export async function openStore(db: Database): Promise<Store> {
  try {
    if (await isHalfRestored(db)) throw new UserError("A restore into this store did not finish. Run it again.");
    await migrate(db);
    if (db.isEmbedded) await db.command(FEWER_MERGES);
    await createViews(db);
    const records = await Records.open(db);
    return { db, records, rollups: new Rollups(db, records) };
  } catch (error) {
    await db.close();
    throw error;
  }
}
