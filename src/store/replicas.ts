import { SECOND_MS } from "../shared/time.ts";
import { listTables } from "./catalog.ts";
import { type Database, onlyRow } from "./database.ts";

export interface ReplicaStatus {
  /** The names of the replicas that are not connected to Keeper. */
  down: string[];
  /** The age of the oldest insert that the replica we talk to has yet to fetch. */
  delayMs: number;
}

const STATUS = `
  SELECT
    arraySort(groupUniqArrayArray(mapKeys(mapFilter((name, isActive) -> NOT isActive, replica_is_active)))) AS down,
    max(absolute_delay) * ${SECOND_MS} AS delayMs
  FROM system.replicas
  WHERE database = currentDatabase()`;

export async function replicaStatus(db: Database): Promise<ReplicaStatus> {
  return db.isReplicated ? onlyRow(db, STATUS) : { down: [], delayMs: 0 };
}

/**
 * Resolves once every replica has applied every insert, merge and mutation so far, and rejects if one is down.
 * Mutations are applied in order and to every part, so waiting for one that deletes nothing shows all of that.
 */
export async function waitForReplicas(db: Database): Promise<void> {
  for (const { name } of await listTables(db)) {
    await db.command(`ALTER TABLE ${name} DELETE WHERE false SETTINGS mutations_sync = 2`);
  }
}
