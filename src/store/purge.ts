import { setTimeout as sleep } from "node:timers/promises";
import { inParameterBatches } from "./batches.ts";
import { type Database, onlyRow } from "./database.ts";
import { waitForReplicas } from "./replicas.ts";

/** As the tables are created. */
const OLD_PARTS_LIFETIME_SECONDS = 20;
const POLL_MS = 100;
/** A query that still reads an old part holds it on disk. */
const MAX_POLLS = 600;
const KILL_FINISHED = "KILL MUTATION WHERE database = currentDatabase() AND is_done";

/** Takes rows that a later version has replaced out of the tables' parts. */
export async function dropReplacedRows(db: Database, tables: readonly string[]): Promise<void> {
  for (const table of tables) {
    await db.command(
      `OPTIMIZE TABLE ${table} FINAL SETTINGS optimize_skip_merged_partitions = 1, optimize_throw_if_noop = 1`,
    );
  }
}

/** ClickHouse keeps the text of a mutation, with the ids in its condition, long after it has finished. */
export async function dropFinishedMutations(db: Database): Promise<void> {
  // `is_done` speaks for this replica alone, and a kill takes the mutation from those that have yet to apply it.
  if (!db.isReplicated) await db.command(KILL_FINISHED);
}

/** Waits until every replica has made every deletion so far, and then drops those mutations. */
export async function purgeReplicas(db: Database): Promise<void> {
  const key = "concat(table, '/', mutation_id)";
  const earlier = await db.tuples<[string]>(`SELECT ${key} FROM system.mutations WHERE database = currentDatabase()`);
  await waitForReplicas(db);
  for (const keys of inParameterBatches(earlier.flat())) {
    await db.command(`${KILL_FINISHED} AND ${key} IN {keys:Array(String)}`, { keys });
  }
}

/** Removes what ClickHouse keeps of deleted data: finished mutations, and the parts that were rewritten. */
export async function purgeDisk(db: Database): Promise<void> {
  await dropFinishedMutations(db);
  // A server removes old parts within minutes, on each replica, and hurrying it takes an administrator's rights.
  if (!db.isEmbedded) return;
  const OLD = "FROM system.parts WHERE database = currentDatabase() AND NOT active";
  for (const [table, parts] of await db.tuples<[string, string[]]>(
    `SELECT table, groupArray(name) ${OLD} GROUP BY table`,
  )) {
    const setLifetime = (seconds: number): Promise<void> =>
      db.command(`ALTER TABLE ${table} MODIFY SETTING old_parts_lifetime = ${seconds}`);
    // Merges are synced to disk, so no crash can need the parts that they replaced.
    await setLifetime(0);
    await waitForRemoval(db, table, parts).finally(() => setLifetime(OLD_PARTS_LIFETIME_SECONDS));
  }
}

async function waitForRemoval(db: Database, table: string, parts: readonly string[]): Promise<void> {
  // Naming `_state` also lists the parts that are being deleted.
  const sql = `
    SELECT count(_state) AS remaining FROM system.parts
    WHERE database = currentDatabase() AND table = {table:String} AND name IN {parts:Array(String)}`;
  for (let polls = 0; polls < MAX_POLLS; polls++) {
    await db.command(`SYSTEM START CLEANUP ${table}`);
    if ((await onlyRow<{ remaining: number }>(db, sql, { table, parts })).remaining === 0) return;
    await sleep(POLL_MS);
  }
  throw new Error(`Old parts of ${table} are still on disk`);
}
