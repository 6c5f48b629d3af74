export type Params = Record<string, unknown>;

/**
 * ClickHouse, embedded or on a server. Values go in as `{name:Type}` parameters only. Times go in as epoch
 * milliseconds (`fromUnixTimestamp64Milli({from:Int64})`) and come out the same way, since a Date loses them.
 */
export interface Database {
  readonly isEmbedded: boolean;
  /** Whether other replicas keep copies of their own, which a deletion reaches later. */
  readonly isReplicated: boolean;
  rows<Row>(sql: string, params?: Params): Promise<Row[]>;
  /** Rows as arrays, for results large enough that column names would cost more than the values. */
  tuples<Tuple extends unknown[]>(sql: string, params?: Params): Promise<Tuple[]>;
  /** The same as text, for another thread to parse: ClickHouse's JSONCompact, which has the rows under `data`. */
  json(sql: string, params?: Params): Promise<string>;
  /**
   * As `tuples`, for a query that jobs repeat and whose answer only a write can change. Do not alter the result.
   * With the parameter `recordKind`, it must read no other kind of record.
   */
  poll<Tuple extends unknown[]>(sql: string, params?: Params): Promise<readonly Tuple[]>;
  /** As `rows`, in the manner of `poll`. */
  pollRows<Row>(sql: string, params?: Params): Promise<readonly Row[]>;
  /** A number that differs after any write to the table. */
  revision(table: string): Promise<number>;
  command(sql: string, params?: Params): Promise<void>;
  /** Resolves once the rows, given as TabSeparated lines, are on disk. `recordKinds` is for `poll`. */
  insert(table: string, columns: readonly string[], lines: Buffer, recordKinds?: readonly string[]): Promise<void>;
  /** A time on the database's clock such that every row written before it can be read. */
  settledAt(): Promise<number>;
  /** How far `settledAt` trails that clock. */
  readonly settlingMs: number;
  close(): Promise<void>;
}

/** What the queries assume, whatever a server's profile says. */
export const SESSION_SETTINGS = {
  async_insert: 0,
  // A first row that happens to spell the columns' names is a row.
  input_format_tsv_detect_header: 0,
  // Waiting for every replica would fail while one is down. What must reach them all calls `waitForReplicas`.
  mutations_sync: "1",
  output_format_json_quote_64bit_integers: 0,
  session_timezone: "UTC",
  // Tables are partitioned by day, and one import may span years.
  max_partitions_per_insert_block: "0",
} as const;

export const DATABASE_NOW = "SELECT toUnixTimestamp64Milli(now64(3)) AS now";

export async function onlyRow<Row>(db: Pick<Database, "rows">, sql: string, params?: Params): Promise<Row> {
  const [row] = await db.rows<Row>(sql, params);
  if (row === undefined) throw new Error(`No row came from: ${sql}`);
  return row;
}
