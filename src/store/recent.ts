import { DAY_MS, MINUTE_MS } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { type Filter, rawCondition, type Sql } from "./filter.ts";
import { callTotals } from "./hourly/label-hours.ts";
import { MODEL_CALL_HOURS } from "./hourly/model-call-hours.ts";
import { totalsRows } from "./hourly/read.ts";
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
  const { sql, params } = rawCondition({ ...filter, from: await beforeLatestModelCalls(db, filter, limit) });
  const minutes = `SELECT ${MINUTE}, count() AS found FROM model_calls FINAL WHERE ${sql} GROUP BY minute`;
  return { ...filter, from: Math.max(filter.from, await startOfLatest(db, minutes, params, limit)) };
}

/** A time from which a long range has those calls and some before them, which spares reading the rest. */
async function beforeLatestModelCalls(db: Database, filter: InsightFilter, limit: number): Promise<number> {
  if (filter.to - filter.from < 2 * DAY_MS) return filter.from;
  const { sql, params } = await totalsRows(db, MODEL_CALL_HOURS, filter, { columns: [] });
  const [[start = 0] = []] = await db.tuples<[number]>(
    `SELECT toUnixTimestamp(hour) * 1000 FROM ${sql} GROUP BY hour
    QUALIFY sum(sum(calls)) OVER (ORDER BY hour DESC) - sum(calls) >= {limit:UInt32}
    ORDER BY hour DESC LIMIT 1`,
    { ...params, limit },
  );
  return Math.max(filter.from, start);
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
    const { sql, params } = await callTotals(db, narrowed, stepMs);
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
