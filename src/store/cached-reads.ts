import { LRUCache } from "lru-cache";
import { entryOf } from "../shared/maps.ts";
import type { Database, Params } from "./database.ts";

/** Enough for the jobs' queries, and for the evidence of a few dozen open alerts. */
const MAX_ANSWERS = 400;
/** Stands for every table, since it is part of every query's text. */
const ANY_TABLE = "";

/** How a process learns of writes that did not pass through it. */
export interface OtherWriters {
  /** Calls `note` for each table that has changed since the last time. */
  tellChanges(note: (table: string, recordKinds?: readonly string[]) => void): Promise<void>;
}

export type UncachedDatabase = Omit<Database, "poll" | "pollRows" | "revision">;

/** Keeps each polled answer until a table that its query names is written. That is what keeps an idle service idle. */
export function withCachedReads(db: UncachedDatabase, others?: OtherWriters): Database {
  const answers = new LRUCache<string, { rows: Promise<unknown[]>; recordKind: unknown }>({ max: MAX_ANSWERS });
  const revisions = new Map<string, number>();
  let eventsWrittenAt = performance.now();
  let settled: number | undefined;

  function noteWrite(table: string, recordKinds?: readonly unknown[]): void {
    for (const [key, { recordKind }] of [...answers.entries()]) {
      const isOtherKind = recordKinds && recordKind !== undefined && !recordKinds.includes(recordKind);
      if (!isOtherKind && key.includes(table)) answers.delete(key);
    }
    revisions.set(table, (revisions.get(table) ?? 0) + 1);
    // No record bears the database's time.
    if (table !== "records") [eventsWrittenAt, settled] = [performance.now(), undefined];
  }

  async function hearOthers(): Promise<void> {
    await others?.tellChanges(noteWrite);
  }

  const cached =
    (format: "rows" | "tuples") =>
    async <Row>(sql: string, params?: Params): Promise<readonly Row[]> => {
      if (others) await hearOthers();
      const key = JSON.stringify([format, sql, params]);
      let rows = answers.get(key)?.rows;
      if (!rows) {
        rows = format === "rows" ? db.rows(sql, params) : db.tuples(sql, params);
        answers.set(key, { rows, recordKind: params?.recordKind });
        rows.catch(() => answers.delete(key));
      }
      return rows as Promise<Row[]>;
    };

  return {
    ...db,
    poll: cached("tuples"),
    pollRows: cached("rows"),
    async revision(table) {
      await hearOthers();
      return (revisions.get(table) ?? 0) + (revisions.get(ANY_TABLE) ?? 0);
    },
    command: (sql, params) =>
      db.command(sql, params).finally(() => noteWrite(/^\s*INSERT INTO (\w+)\s/.exec(sql)?.[1] ?? ANY_TABLE)),
    insert: (table, columns, lines, recordKinds) =>
      db.insert(table, columns, lines).finally(() => noteWrite(table, recordKinds)),
    // Once it is past the last write it stands still, so that the queries which start from it repeat too.
    async settledAt() {
      await hearOthers();
      if (settled !== undefined) return settled;
      const [writtenAt, askedAt] = [eventsWrittenAt, performance.now()];
      const time = await db.settledAt();
      if (writtenAt === eventsWrittenAt && askedAt > writtenAt + db.settlingMs + 1) settled = time;
      return time;
    },
  };
}

/** The same database for one piece of work whose parts ask some of the same queries. Each is run once. */
export function askingOnce(db: Database): Database {
  const answers = new Map<string, Promise<unknown[]>>();
  const once =
    (format: "rows" | "tuples") =>
    async <Row>(sql: string, params?: Params): Promise<Row[]> => {
      const ask = (): Promise<unknown[]> => (format === "rows" ? db.rows(sql, params) : db.tuples(sql, params));
      const answer = entryOf(answers, JSON.stringify([format, sql, params]), ask);
      return [...(await answer)] as Row[];
    };
  return { ...db, rows: once("rows"), tuples: once("tuples") };
}

/** The same database with every read polled, for work that is repeated as a whole. Do not alter the results. */
export function pollingAll(db: Database): Database {
  return { ...db, rows: db.pollRows as Database["rows"], tuples: db.poll as Database["tuples"] };
}
