import { UserError } from "../shared/errors.ts";
import { type Database, onlyRow } from "./database.ts";
import { tables } from "./migrations/001-tables.ts";
import { hourCacheWrites } from "./migrations/002-hour-cache-writes.ts";
import { hiddenFailures } from "./migrations/003-hidden-failures.ts";
import { toolState } from "./migrations/004-tool-state.ts";
import { callOrder } from "./migrations/005-call-order.ts";
import { hourlyTotals } from "./migrations/006-hourly-totals.ts";

/**
 * Migration N is entry N - 1. A released one never changes. ClickHouse has no transactions for DDL, so each
 * statement must be safe to run again after a crash, and by two processes at once.
 */
const MIGRATIONS: readonly (readonly string[])[] = [
  tables,
  hourCacheWrites,
  hiddenFailures,
  toolState,
  callOrder,
  hourlyTotals,
];

export const SCHEMA_VERSION = MIGRATIONS.length;

const LEDGER = `
  CREATE TABLE IF NOT EXISTS schema_migrations (version UInt32, appliedAt DateTime('UTC') DEFAULT now())
  ENGINE = ReplacingMergeTree ORDER BY version
  SETTINGS fsync_after_insert = 1, fsync_part_directory = 1`;

const DATABASE_STATE = `
  SELECT engine,
    toBool('schema_migrations' IN (SELECT name FROM system.tables WHERE database = currentDatabase())) AS hasLedger
  FROM system.databases WHERE name = currentDatabase()`;

/** Brings the store up to `target`, and gives the version that it then has. A restore stops at its backup's. */
export async function migrate(db: Database, target = SCHEMA_VERSION): Promise<number> {
  const { engine, hasLedger } = await onlyRow<{ engine: string; hasLedger: boolean }>(db, DATABASE_STATE);
  const run = (statement: string): Promise<void> =>
    db.command(engine === "Replicated" ? replicated(statement) : statement);

  // A Replicated database queues even a statement that changes nothing for every replica.
  if (!hasLedger) await run(LEDGER);
  const { stored } = await onlyRow<{ stored: number }>(db, "SELECT max(version) AS stored FROM schema_migrations");
  if (stored > SCHEMA_VERSION) {
    throw new UserError(
      `This store has schema version ${stored}, and this toolnines knows only up to ${SCHEMA_VERSION}. ` +
        "Upgrade toolnines, or restore a backup made before the store was upgraded.",
    );
  }
  for (let version = stored + 1; version <= target; version++) {
    for (const statement of MIGRATIONS[version - 1] ?? []) await run(statement);
    await db.command("INSERT INTO schema_migrations (version) SELECT {version:UInt32}", { version });
  }
  return Math.max(stored, target);
}

/** A Replicated database copies definitions to every replica, but rows only of tables with a Replicated engine. */
function replicated(statement: string): string {
  return statement.replace(/ENGINE = (\w*MergeTree)/, "ENGINE = Replicated$1");
}
