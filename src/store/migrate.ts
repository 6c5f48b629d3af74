import { UserError } from "../shared/errors.ts";
import { type Database, onlyRow } from "./database.ts";
import { tables } from "./migrations/001-tables.ts";

/**
 * Migration N is entry N - 1. A released one never changes. ClickHouse has no transactions for DDL, so each
 * statement must be safe to run again after a crash, and by two processes at once.
 */
const MIGRATIONS: readonly (readonly string[])[] = [tables];

export const SCHEMA_VERSION = MIGRATIONS.length;

export async function migrate(db: Database): Promise<void> {
  await db.command(`
    CREATE TABLE IF NOT EXISTS schema_migrations (version UInt32, appliedAt DateTime('UTC') DEFAULT now())
    ENGINE = ReplacingMergeTree ORDER BY version
    SETTINGS fsync_after_insert = 1, fsync_part_directory = 1`);
  const { stored } = await onlyRow<{ stored: number }>(db, "SELECT max(version) AS stored FROM schema_migrations");
  if (stored > SCHEMA_VERSION) {
    throw new UserError(
      `This store has schema version ${stored}, and this toolnines knows only up to ${SCHEMA_VERSION}. ` +
        "Upgrade toolnines, or restore a backup made before the store was upgraded.",
    );
  }
  for (const [index, statements] of MIGRATIONS.entries()) {
    if (index < stored) continue;
    for (const statement of statements) await db.command(statement);
    await db.command("INSERT INTO schema_migrations (version) SELECT {version:UInt32}", { version: index + 1 });
  }
}
