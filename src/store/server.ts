import { Readable } from "node:stream";
import { type ClickHouseClient, ClickHouseError, ClickHouseLogLevel, createClient } from "@clickhouse/client";
import { messageOf, UnavailableError, UserError } from "../shared/errors.ts";
import { SECOND_MS } from "../shared/time.ts";
import { queriesOn } from "./client-queries.ts";
import { DATABASE_NOW, type Database, onlyRow, SESSION_SETTINGS } from "./database.ts";
import { readTopology, TOPOLOGY_SETTINGS, type Topology } from "./topology.ts";

/** The server gives an insert up after this long, and so do we. */
const INSERT_TIMEOUT_SECONDS = 20;
/** Other processes write too. A row that bears an older time than this has been committed, or never will be. */
const SETTLING_MS = 3 * INSERT_TIMEOUT_SECONDS * SECOND_MS;
/** Deleting from a large table can take this long. */
const COMMAND_TIMEOUT_MS = 3600 * SECOND_MS;
const QUERY_TIMEOUT_MS = 120 * SECOND_MS;

/** Too few replicas are up, or this one has lost Keeper. Neither is the fault of what was sent. */
const REPLICA_FAULTS = new Set(["TOO_FEW_LIVE_REPLICAS", "TABLE_IS_READ_ONLY", "NO_ZOOKEEPER"]);

export interface ServerOptions {
  url: string;
  password?: string | undefined;
  ca?: Buffer | undefined;
}

export async function openServer({ url, password, ca }: ServerOptions): Promise<Database> {
  const address = new URL(url);
  const database = decodeURIComponent(address.pathname.replace(/^\/|\/$/g, "")) || "toolnines";
  const connect = (timeoutMs: number, name: string, topology: Topology): ClickHouseClient =>
    createClient({
      url: address.origin,
      username: decodeURIComponent(address.username) || "default",
      password: password ?? decodeURIComponent(address.password),
      database: name,
      application: "toolnines",
      request_timeout: timeoutMs,
      ...(ca && { tls: { ca_cert: ca } }),
      // Faults are thrown, and logged by whoever meets them.
      log: { level: ClickHouseLogLevel.OFF },
      clickhouse_settings: { ...SESSION_SETTINGS, ...REPLICA_SETTINGS, ...TOPOLOGY_SETTINGS[topology] },
    });

  const bootstrap = connect(INSERT_TIMEOUT_SECONDS * SECOND_MS, "system", "single");
  const topology = await createIfMissing(bootstrap, database)
    .then(() => readTopology(queriesOn(bootstrap), database))
    .catch((error: unknown) => {
      throw new UserError(`Cannot use the ClickHouse server at ${address.origin}: ${messageOf(error).trim()}`);
    })
    .finally(() => bootstrap.close());

  // Each has a pool of its own, so that slow reads cannot hold up intake.
  const writer = connect(INSERT_TIMEOUT_SECONDS * SECOND_MS, database, topology);
  const worker = connect(COMMAND_TIMEOUT_MS, database, topology);
  const reader = connect(QUERY_TIMEOUT_MS, database, topology);
  const [reads, upkeep] = [queriesOn(reader), queriesOn(worker)];

  /** An error that is not ClickHouse's own answer means that it was not reached. */
  function unreachable(cause: unknown): never {
    if (!(cause instanceof ClickHouseError)) {
      throw new UnavailableError(`ClickHouse does not answer: ${messageOf(cause)}`, 503, { cause });
    }
    if (!REPLICA_FAULTS.has(cause.type ?? "")) throw cause;
    throw new UnavailableError(`ClickHouse cannot replicate: ${messageOf(cause).trim()}`, 503, { cause });
  }

  const rows: Database["rows"] = <Row>(...query: Parameters<Database["rows"]>) =>
    reads.rows<Row>(...query).catch(unreachable);
  const tuples: Database["tuples"] = <Tuple extends unknown[]>(...query: Parameters<Database["tuples"]>) =>
    reads.tuples<Tuple>(...query).catch(unreachable);

  return {
    isEmbedded: false,
    isReplicated: topology === "replicated",
    rows,
    tuples,
    json: (sql, params) => reads.json(sql, params).catch(unreachable),
    // Other processes write too, so nothing can be remembered. Jobs take `storeForJobs`, which watches for that.
    poll: tuples,
    pollRows: rows,
    revision: async () => performance.now(),
    command: (sql, params) => upkeep.command(sql, params).catch(unreachable),
    async insert(table, columns, lines) {
      const { stream } = await writer
        .exec({
          query: `INSERT INTO ${table} (${columns.join(", ")}) FORMAT TabSeparated`,
          values: Readable.from([lines], { objectMode: false }),
          clickhouse_settings: {
            max_execution_time: INSERT_TIMEOUT_SECONDS,
            insert_quorum_timeout: INSERT_TIMEOUT_SECONDS * SECOND_MS,
            wait_end_of_query: 1,
          },
        })
        .catch(unreachable);
      await stream.toArray().catch(unreachable);
    },
    settlingMs: SETTLING_MS,
    async settledAt() {
      const { now } = await onlyRow<{ now: number }>(reads, DATABASE_NOW).catch(unreachable);
      return now - SETTLING_MS;
    },
    async close() {
      await Promise.all([writer, worker, reader].map((client) => client.close()));
    },
  };
}

/** These bear on replicated tables alone: an insert is on most replicas when it is acknowledged. */
const REPLICA_SETTINGS = { insert_quorum: "auto", insert_deduplicate: 0 } as const;

/** Asks first, so that a user who may not create databases can use one that was made for it. */
async function createIfMissing(client: ClickHouseClient, database: string): Promise<void> {
  const queries = queriesOn(client);
  const found = await queries.rows("SELECT name FROM system.databases WHERE name = {database:String}", { database });
  if (found.length === 0) await queries.command("CREATE DATABASE IF NOT EXISTS {database:Identifier}", { database });
}
