import { closeSync, existsSync, mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { open, unlink } from "node:fs/promises";
import { devNull } from "node:os";
import { join, resolve } from "node:path";
import { isatty } from "node:tty";
import { type ClickHouseClientConfigOptions, createClient } from "@clickhouse/client";
import { Session } from "chdb";
import { createChdbConnection } from "chdb/connection";
import { messageOf, UserError } from "../shared/errors.ts";
import { serial } from "../shared/serial.ts";
import { withCachedReads } from "./cached-reads.ts";
import { queriesOn } from "./client-queries.ts";
import { DATABASE_NOW, type Database, onlyRow, SESSION_SETTINGS } from "./database.ts";
import { fileInserts } from "./file-insert.ts";
import { inlineParameters } from "./inline-parameters.ts";

const MIB = 1024 * 1024;
/** The free memory that earns a read one more thread. ClickHouse's own 1 GiB is past the default cap, and leaves one. */
const READ_THREAD_BYTES = 128 * MIB;
/**
 * ClickHouse compiles an expression to machine code at its third use, which costs more than most queries take.
 * Compiled, the heaviest queries over 20 million calls were at most an eighth faster.
 */
const USES_BEFORE_COMPILING = 500;

/** Rewrites that none of our queries gains from. Looking for them is a quarter of planning one that prices calls. */
const IDLE_REWRITES = [
  "optimize_aggregators_of_group_by_keys",
  "optimize_arithmetic_operations_in_aggregate_functions",
  "optimize_group_by_function_keys",
  "optimize_injective_functions_in_group_by",
  "optimize_redundant_functions_in_order_by",
  "optimize_rewrite_aggregate_function_with_if",
  "optimize_rewrite_sum_if_to_count_if",
];

const READERS = 2;

export interface EmbeddedOptions {
  folder: string;
  memoryLimitMb: number;
  /** It is deleted when the command ends, so nothing needs to reach the disk. */
  isScratch: boolean;
}

export async function openEmbedded({ folder, memoryLimitMb, isScratch }: EmbeddedOptions): Promise<Database> {
  const path = resolve(folder, "clickhouse");
  emptyStandardInput();
  const engine = startEngine(folder, path, memoryLimitMb * MIB);
  // A connection runs one query at a time, so inserts, upkeep and reads get one each.
  const writer = await connect(path, memoryLimitMb * MIB);
  const worker = await connect(path, memoryLimitMb * MIB);
  // A page asks several queries at once, and planning one takes a single core.
  const readers: Connection[] = [];
  while (readers.length < READERS) {
    const reader = await connect(path, memoryLimitMb * MIB);
    await reader.queries.command(`SET max_threads_min_free_memory_per_thread = ${READ_THREAD_BYTES}`);
    readers.push(reader);
  }
  // Nobody waits for upkeep, so it goes on on disk sooner.
  await worker.queries.command(`SET max_bytes_before_external_group_by = ${Math.round((memoryLimitMb * MIB) / 12)}`);
  const read = onFirstFree(readers);
  const insertFile = fileInserts(writer.queries);
  if (isScratch) await worker.queries.command("SET fsync_metadata = 0");

  // Every write passes through this process, so no polled answer is ever stale.
  return withCachedReads({
    isEmbedded: true,
    isReplicated: false,
    rows: (sql, params) => read(({ queries }) => queries.rows(sql, params)),
    tuples: (sql, params) => read(({ queries }) => queries.tuples(sql, params)),
    json: (sql, params) => read(({ queries }) => queries.json(sql, params)),
    command: (sql, params) => worker.inTurn(() => worker.queries.command(isScratch ? forScratch(sql) : sql, params)),
    insert: (table, columns, lines) =>
      writer.inTurn(() => withUnnamedFile(folder, lines, (file) => insertFile(table, columns, file))),
    settlingMs: 0,
    async settledAt() {
      // Asked in the writer's turn and then the worker's, so that no earlier write is still in flight.
      const { now } = await writer.inTurn(() => onlyRow<{ now: number }>(writer.queries, DATABASE_NOW));
      return worker.inTurn(async () => now);
    },
    async close() {
      for (const { inTurn, client } of [writer, worker]) await inTurn(() => client.close());
      await Promise.all(readers.map(() => read(async () => undefined)));
      for (const { inTurn, client } of readers) await inTurn(() => client.close());
      engine.close();
    },
  });
}

type Connection = Awaited<ReturnType<typeof connect>>;

/** Gives each task, in the order of asking, the connection that is free first. */
function onFirstFree(connections: readonly Connection[]) {
  const free = [...connections];
  const waiting: ((connection: Connection) => void)[] = [];
  return async <Result>(task: (connection: Connection) => Promise<Result>): Promise<Result> => {
    const connection = free.pop() ?? (await new Promise<Connection>((resolve) => waiting.push(resolve)));
    try {
      return await connection.inTurn(() => task(connection));
    } finally {
      const next = waiting.shift();
      if (next) next(connection);
      else free.push(connection);
    }
  };
}

/** The same table, but with no fsync, the quickest compression, and each part in few files. */
function forScratch(sql: string): string {
  if (!/^\s*CREATE TABLE/.test(sql)) return sql;
  return sql
    .replace("fsync_after_insert = 1", `min_bytes_for_wide_part = ${256 * MIB}`)
    .replace(/, (fsync_part_directory|min_rows_to_fsync_after_merge) = 1/g, "")
    .replace(/ CODEC\((\w+, )?ZSTD\(1\)\)/g, "");
}

/**
 * Rows must never be part of a query's text, which is where chdb's own inserts put them. The engine is ClickHouse's
 * command-line client inside: it looks for test hints such as `-- { error 62 }` in the whole text, and runs what
 * follows an empty line as SQL. So rows go through a file, which has no name and cannot outlast a crash.
 */
async function withUnnamedFile(folder: string, bytes: Buffer, use: (path: string) => Promise<void>): Promise<void> {
  const name = resolve(folder, "insert.tmp");
  const file = await open(name, "w+", 0o600);
  try {
    await unlink(name);
    // At stated positions, since on macOS the engine's descriptor shares this one's offset.
    for (let at = 0; at < bytes.length; ) at += (await file.write(bytes, at, bytes.length - at, at)).bytesWritten;
    await use(`/dev/fd/${file.fd}`);
  } finally {
    await file.close();
  }
}

/** The command-line client also adds whatever waits on standard input to an INSERT. */
function emptyStandardInput(): void {
  if (isatty(0)) return;
  closeSync(0);
  // A new descriptor takes the lowest free number.
  openSync(devNull, "r");
}

/** The first session on a folder starts the engine, and only it can pass server settings. */
function startEngine(folder: string, path: string, memoryBytes: number): Session {
  const configFile = resolve(folder, "clickhouse.xml");
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
    writeFileSync(configFile, engineConfig(memoryBytes));
    return new Session(path, { connectionArgs: [`--config-file=${configFile}`] });
  } catch (error) {
    const holder = holderOf(path);
    throw new UserError(
      holder
        ? `The data folder ${folder} is in use by process ${holder}. Stop that one, or give this one another --data.`
        : `Cannot open the data folder ${folder}: ${messageOf(error)}`,
    );
  }
}

/** ClickHouse keeps its process id in the file that it locks. */
function holderOf(path: string): string | undefined {
  const status = join(path, "status");
  return existsSync(status) ? /^PID: (\d+)/.exec(readFileSync(status, "utf8"))?.[1] : undefined;
}

function engineConfig(memoryBytes: number): string {
  return `<!-- Written by toolnines at every start. Change store.memoryLimitMb instead. -->
<clickhouse>
  <max_server_memory_usage>${memoryBytes}</max_server_memory_usage>
  <mark_cache_size>${Math.round(memoryBytes / 16)}</mark_cache_size>
  <index_mark_cache_size>${Math.round(memoryBytes / 64)}</index_mark_cache_size>
  <timezone>UTC</timezone>
  <!-- At the default of 50 ms, reading its own size would cost an idle engine more than all else. -->
  <memory_worker_period_ms>250</memory_worker_period_ms>
  <!-- Fewer and cheaper merges, which are a quarter of the cost of intake. No query here gains from statistics. -->
  <merge_tree>
    <merge_selector_base>10</merge_selector_base>
    <auto_statistics_types></auto_statistics_types>
  </merge_tree>
</clickhouse>
`;
}

async function connect(path: string, memoryBytes: number) {
  const connection = createChdbConnection({ path });
  // chdb declares the same interface from its own copy of the client's types.
  const client = createClient({ connection: connection as unknown as ClickHouseClientConfigOptions["connection"] });
  const bound = queriesOn(client);
  const queries: typeof bound = {
    rows: (sql, params) => bound.rows(...inlineParameters(sql, params)),
    tuples: (sql, params) => bound.tuples(...inlineParameters(sql, params)),
    json: (sql, params) => bound.json(...inlineParameters(sql, params)),
    command: (sql, params) => bound.command(...inlineParameters(sql, params)),
  };
  // Large sorts and groupings go on on disk before they reach the cap.
  const spillBytes = Math.round(memoryBytes / 4);
  const settings = {
    ...SESSION_SETTINGS,
    ...Object.fromEntries(IDLE_REWRITES.map((setting) => [setting, 0])),
    max_bytes_before_external_group_by: spillBytes,
    max_bytes_before_external_sort: spillBytes,
    // Copies are dropped on reading, so an insert need not look for them.
    optimize_on_insert: 0,
    min_count_to_compile_expression: USES_BEFORE_COMPILING,
    min_count_to_compile_aggregate_expression: USES_BEFORE_COMPILING,
    min_count_to_compile_sort_description: USES_BEFORE_COMPILING,
  };
  const assignments = Object.entries(settings).map(([setting, value]) => `${setting} = '${value}'`);
  await queries.command(`SET ${assignments.join(", ")}`);
  await queries.command("CREATE DATABASE IF NOT EXISTS toolnines");
  await queries.command("USE toolnines");
  // A query that waits inside the engine holds one of Node's four pool threads, so they wait here.
  return { client, queries, inTurn: serial() };
}
