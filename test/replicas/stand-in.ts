import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { listen } from "../support/ports.ts";

// The embedded library has no Keeper and no port for replicas to fetch from, so replication is played here, after
// ClickHouse's settings reference and StorageReplicatedMergeTree.cpp. Every statement still runs on the real server.

interface Statement {
  sql: string;
  settings: URLSearchParams;
  rows?: Buffer;
  /** As the replica that took it lists it in system.mutations. */
  mutation?: string;
}

interface Replica {
  name: string;
  database: string;
  isUp: boolean;
  queue: Statement[];
}

export interface Signs {
  databaseEngine?: string;
  /** What comes before `ReplacingMergeTree` in the tables' engines. */
  tablePrefix?: string;
  isCloudMode?: boolean;
}

const REPLICATED: Signs = { databaseEngine: "Replicated", tablePrefix: "Replicated" };
const isMutation = (sql: string) => /^ALTER TABLE \w+ (DELETE|UPDATE) /.test(sql);
const isDefinition = (sql: string) => /^(CREATE|DROP|ALTER) /.test(sql) && !isMutation(sql);

const fault = (code: number, type: string, text: string) =>
  new Response(`Code: ${code}. DB::Exception: ${text}. (${type}) (version 26.7.2.1)`, { status: 500 });

/**
 * Three replicas behind one address. r1 and r2 are databases on the server at `upstream`; r3 counts only for the quorum.
 * A write reaches the other replica as late as ClickHouse allows: when a statement waits for it, or on `catchUp`.
 * With `balances`, as in Cloud, reads go to that other replica.
 */
export async function replicatedClickHouse(upstream: string, signs = REPLICATED, { balances = false } = {}) {
  const database = `db_${randomUUID().slice(0, 8)}`;
  const r1: Replica = { name: "r1", database, isUp: true, queue: [] };
  const r2: Replica = { name: "r2", database: `${database}_r2`, isUp: true, queue: [] };
  const r3 = { name: "r3", isUp: true };
  let [local, other] = [r1, r2];
  const statements: string[] = [];
  let held: Promise<unknown> | undefined;

  function run({ database }: Pick<Replica, "database">, { sql, settings, rows }: Statement) {
    const search = new URLSearchParams([...settings].filter(([name]) => !/^(query|query_id|database)$/.test(name)));
    search.set("database", database);
    if (rows) search.set("query", sql);
    return fetch(`${upstream}/?${search}`, { method: "POST", body: rows ? new Uint8Array(rows) : sql });
  }
  async function textOf(answer: Response) {
    const text = await answer.text();
    if (!answer.ok) throw new Error(text);
    return text.trim();
  }
  const ask = async (replica: Pick<Replica, "database">, sql: string) =>
    textOf(await run(replica, { sql, settings: new URLSearchParams() }));
  async function catchUp(replica: Replica) {
    for (const statement of replica.queue.splice(0)) await textOf(await run(replica, statement));
  }
  async function mutationsOf(replica: Replica) {
    const sql = "SELECT table || mutation_id FROM system.mutations WHERE database = currentDatabase()";
    return (await ask(replica, sql)).split("\n");
  }

  function withSystemTables(sql: string) {
    const { databaseEngine = "Atomic", tablePrefix = "", isCloudMode = false } = signs;
    const isActive = [r1, r2, r3].map(({ name, isUp }) => `'${name}', ${+isUp}`);
    const tables: Record<string, string> = {
      databases: `SELECT * REPLACE ('${databaseEngine}' AS engine) FROM system.databases`,
      tables: `SELECT * REPLACE (replaceOne(engine, 'Replacing', '${tablePrefix}Replacing') AS engine) FROM system.tables`,
      settings: `SELECT * REPLACE (if(name = 'cloud_mode', '${+isCloudMode}', value) AS value) FROM system.settings`,
      replicas: `
        SELECT currentDatabase() AS database, map(${isActive}) AS replica_is_active,
          ${local.queue.length > 0 ? 60 : 0} AS absolute_delay`,
    };
    return sql.replace(/system\.(\w+)/g, (whole, name) => (tables[name] ? `(${tables[name]})` : whole));
  }

  async function read(statement: Statement) {
    const isStale = balances && statement.settings.get("select_sequential_consistency") !== "1";
    const replica = statement.settings.get("database") === "system" ? { database: "system" } : isStale ? other : local;
    return run(replica, { ...statement, sql: withSystemTables(statement.sql) });
  }

  async function write(statement: Statement) {
    const { sql, settings } = statement;
    const setting = (name: string) => new RegExp(`${name} = (\\d)`).exec(sql)?.[1] ?? settings.get(name);
    const down = [r1, r2, r3].filter(({ isUp }) => !isUp).map(({ name }) => name);
    const addsRows = sql.startsWith("INSERT") && statement.rows?.length !== 0;
    if (addsRows && setting("insert_quorum") === "auto" && down.length > 1) {
      return fault(285, "TOO_FEW_LIVE_REPLICAS", "Number of alive replicas (1) is less than requested quorum (2/3)");
    }
    const before = isMutation(sql) ? await mutationsOf(local) : undefined;
    const answer = await run(local, statement);
    if (!answer.ok) return answer;
    if (sql.startsWith("KILL MUTATION")) {
      // It is removed from Keeper, whoever has yet to apply it.
      const kept = await mutationsOf(local);
      other.queue = other.queue.filter(({ mutation }) => !mutation || kept.includes(mutation));
      return answer;
    }
    const mutation = before && (await mutationsOf(local)).find((one) => !before.includes(one));
    other.queue.push({ ...statement, mutation });

    const waitsForAll = isDefinition(sql)
      ? !setting("distributed_ddl_output_mode")?.endsWith("_only_active")
      : isMutation(sql) && Number(setting("mutations_sync")) >= 2;
    if (waitsForAll && down.length > 0) {
      return isDefinition(sql)
        ? fault(159, "TIMEOUT_EXCEEDED", "Distributed DDL task is not finished on 1 of 3 hosts")
        : fault(341, "UNFINISHED", `Mutation is not finished because some replicas are inactive right now: ${down}`);
    }
    if (waitsForAll) await held;
    if (waitsForAll || (balances && isDefinition(sql))) await catchUp(other);
    return answer;
  }

  const server = createServer(async (request, response) => {
    const settings = new URL(request.url ?? "", upstream).searchParams;
    const body = await buffer(request);
    const sql = (settings.get("query") ?? `${body}`).trim().replace("ENGINE = Replicated", "ENGINE = ");
    const statement = { sql, settings, rows: settings.has("query") ? body : undefined };
    statements.push(sql);
    const answer = await (/^(SELECT|WITH)\b/.test(sql) ? read(statement) : write(statement));
    response.writeHead(answer.status).end(await answer.text());
  });
  onTestFinished(() => void server.close().closeAllConnections());
  for (const { database } of [r1, r2]) await ask({ database: "system" }, `CREATE DATABASE ${database}`);

  return {
    url: `http://127.0.0.1:${await listen(server)}/${database}`,
    ...{ r1, r2, r3, ask, catchUp, statements },
    definitions: () => statements.filter(isDefinition),
    /** The other replica is up, but applies nothing until this settles. */
    holdUntil(released: Promise<unknown>) {
      held = released;
    },
    failOver() {
      [local, other] = [other, local];
    },
  };
}
