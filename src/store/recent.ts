import { MINUTE_MS } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { type Filter, rawCondition, rollupRows, type Sql } from "./filter.ts";
import type { InsightFilter } from "./insights/scope.ts";

export const EVERY_CALL: Sql = { sql: "true", params: {} };

/** The start of the latest minutes that hold `limit` rows, or the range's own if it holds no more. */
async function startOfLatest(db: Database, minutes: string, params: object, limit: number): Promise<number> {
  const [[start = 0, earliest = 0] = []] = await db.tuples<[number, number]>(
    `SELECT maxIf(minute, later >= {limit:UInt32}), min(minute)
    FROM (SELECT minute, sum(found) OVER (ORDER BY minute DESC) AS later FROM (${minutes}))`,
    { ...params, limit },
  );
  return start > earliest ? start : 0;
}

const MINUTE = "toUnixTimestamp(toStartOfMinute(time)) * 1000 AS minute";

/** Narrows a range to about its latest `limit` model calls. */
export async function latestModelCalls(db: Database, filter: InsightFilter, limit: number): Promise<InsightFilter> {
  const { sql, params } = rawCondition(filter);
  const minutes = `SELECT ${MINUTE}, count() AS found FROM model_calls WHERE ${sql} GROUP BY minute`;
  return { ...filter, from: Math.max(filter.from, await startOfLatest(db, minutes, params, limit)) };
}

/** Narrows a range to about its latest `limit` tool calls: to the hour first, since hours are far fewer to read. */
export async function latestToolCalls(
  db: Database,
  filter: Filter,
  limit: number,
  also: Sql = EVERY_CALL,
): Promise<Filter> {
  const narrowed = { ...filter };
  for (const stepMs of [undefined, MINUTE_MS]) {
    const { sql, params } = rollupRows(narrowed, stepMs);
    const minutes = `SELECT ${MINUTE}, sum(calls) AS found FROM ${sql} WHERE ${also.sql} GROUP BY minute`;
    narrowed.from = Math.max(narrowed.from, await startOfLatest(db, minutes, { ...params, ...also.params }, limit));
  }
  return narrowed;
}

export async function countModelCalls(db: Database, filter: InsightFilter): Promise<number> {
  const { sql, params } = rawCondition(filter);
  const [[calls = 0] = []] = await db.tuples<[number]>(`SELECT count() FROM model_calls FINAL WHERE ${sql}`, params);
  return calls;
}
