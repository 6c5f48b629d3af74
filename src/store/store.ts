import { UserError } from "../shared/errors.ts";
import type { Database } from "./database.ts";
import { isHalfRestored } from "./dump.ts";
import { migrate } from "./migrate.ts";
import { Records } from "./records.ts";
import { Rollups } from "./rollups.ts";
import { createViews } from "./views.ts";

export interface Store {
  db: Database;
  records: Records;
  rollups: Rollups;
}

/** Migrates the database, and closes it if that fails. */
export async function openStore(db: Database): Promise<Store> {
  try {
    if (await isHalfRestored(db)) throw new UserError("A restore into this store did not finish. Run it again.");
    await migrate(db);
    await createViews(db);
    const records = await Records.open(db);
    return { db, records, rollups: new Rollups(db, records) };
  } catch (error) {
    await db.close();
    throw error;
  }
}
