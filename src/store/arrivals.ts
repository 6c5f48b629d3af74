import type { Scope } from "../events/common.ts";
import type { TimeRange } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { pricedCallsSql } from "./insights/priced-calls.ts";

// Totals by time of arrival. Of an event's copies only the first to arrive is kept, so ranges that follow one another
// count each event once, however late it is or however often it was sent.

const RECEIVED =
  "receivedAt >= fromUnixTimestamp64Milli({from:Int64}) AND receivedAt < fromUnixTimestamp64Milli({to:Int64})";

const arrivedIn = (table: string): string => `
  toStartOfMinute(time) IN (SELECT toStartOfMinute(time) FROM ${table} WHERE ${RECEIVED} AND NOT backfill)
  AND ${RECEIVED} AND NOT backfill`;

export interface ToolArrivals extends Scope {
  tool: string;
  model: string;
  /** By class, with successes under the empty name. */
  calls: Record<string, number>;
  /** By class. These are not among `calls`. */
  hiddenCalls: Record<string, number>;
  /** For each bucket that has calls, how many and their mean duration. */
  durations: [calls: number, meanMs: number][];
}

/** Those with the most successes first. */
export function toolArrivals(db: Database, range: TimeRange, bucketsMs: readonly number[]): Promise<ToolArrivals[]> {
  return db.rows(
    `SELECT service, environment, tool, model,
      sumMapIf([toString(errorClass)], [total], NOT hidden)::Map(String, UInt64) AS calls,
      sumMapIf([toString(errorClass)], [total], hidden)::Map(String, UInt64) AS hiddenCalls,
      groupArrayIf([toFloat64(total), assumeNotNull(meanMs)], meanMs IS NOT NULL) AS durations
    FROM (
      SELECT service, environment, tool, model, errorClass, hidden, count() AS total, avg(durationMs) AS meanMs
      FROM tool_calls FINAL
      WHERE ${arrivedIn("tool_calls")}
      GROUP BY service, environment, tool, model, errorClass, hidden,
        arrayCount(edge -> edge < ifNull(durationMs, 0), {bucketsMs:Array(Float64)}), durationMs IS NULL
    )
    GROUP BY service, environment, tool, model
    ORDER BY calls[''] DESC, tool, model`,
    { ...range, bucketsMs },
  );
}

export interface ModelArrivals extends Scope {
  model: string;
  calls: Record<"priced" | "unpriced", number>;
  tokens: Record<string, number>;
  costUsd: number | null;
}

export function modelArrivals(db: Database, range: TimeRange, cards: string): Promise<ModelArrivals[]> {
  return db.rows(
    `SELECT service, environment, model, sum(cost) AS costUsd,
      map('priced', countIf(cost IS NOT NULL), 'unpriced', countIf(cost IS NULL)) AS calls,
      map('uncached_input', sum(uncached), 'cached_input', sum(cached), 'cache_write', sum(written), 'output', sum(output))
        AS tokens
    FROM ${pricedCallsSql(arrivedIn("model_calls"), "{cards:String}")}
    GROUP BY service, environment, model
    ORDER BY count() DESC, model`,
    { ...range, cards },
  );
}

export interface CheckArrivals extends Scope {
  model: string;
  reasoning: Record<string, number>;
  lostTokens: Record<string, number>;
}

export function checkArrivals(db: Database, range: TimeRange): Promise<CheckArrivals[]> {
  return db.rows(
    `SELECT service, environment, model,
      sumMapIf([toString(checks.reasoning)], [toUInt64(1)], checks.reasoning != 'none')::Map(String, UInt64) AS reasoning,
      sumMapIf([toString(cacheCause)], [checks.lostTokens], cacheCause != '')::Map(String, UInt64) AS lostTokens
    FROM model_call_checks AS checks FINAL
    WHERE ${arrivedIn("model_call_checks")}
    GROUP BY service, environment, model`,
    { ...range },
  );
}
