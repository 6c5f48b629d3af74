import { type Database, onlyRow } from "./database.ts";

/** One server; replicas that each keep a copy; or ClickHouse Cloud's, which share their storage. */
export type Topology = "single" | "replicated" | "shared";

/** Before the first start there are no tables, so the database's engine and `cloud_mode` say what they will be. */
const TOPOLOGY = `
  WITH (
    SELECT groupArray(engine) FROM (
      SELECT engine FROM system.databases WHERE name = {database:String}
      UNION ALL
      SELECT engine FROM system.tables WHERE database = {database:String}
    )
  ) AS engines
  SELECT multiIf(
    arrayExists(engine -> startsWith(engine, 'Shared'), engines), 'shared',
    (SELECT count() FROM system.settings WHERE name = 'cloud_mode' AND value = '1') > 0, 'shared',
    arrayExists(engine -> startsWith(engine, 'Replicated'), engines), 'replicated',
    'single'
  ) AS topology`;

export async function readTopology(db: Pick<Database, "rows">, database: string): Promise<Topology> {
  return (await onlyRow<{ topology: Topology }>(db, TOPOLOGY, { database })).topology;
}

const ON_SEVERAL_REPLICAS = {
  // A replica that is down applies the definitions when it returns.
  distributed_ddl_output_mode: "none_only_active",
  // ALTER and OPTIMIZE wait for the replica that was asked. Cloud's default is to wait for none.
  alter_sync: "1",
};

export const TOPOLOGY_SETTINGS: Record<Topology, Record<string, string>> = {
  single: {},
  replicated: ON_SEVERAL_REPLICAS,
  // Cloud sends each request to any replica, which may not have heard of the last write.
  shared: { ...ON_SEVERAL_REPLICAS, select_sequential_consistency: "1" },
};
