import { MINUTE_MS, type TimeRange } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { type Filter, rollupRows, type Sql } from "./filter.ts";

export type MinuteVolume = [start: number, calls: number];

export const EVERY_CALL: Sql = { sql: "true", params: {} };

/** The latest first. It comes from the totals, so it is cheap at any rate and may trail by some seconds. */
export function listVolumes(db: Database, filter: Filter, also: Sql = EVERY_CALL): Promise<MinuteVolume[]> {
  const source = rollupRows(filter, MINUTE_MS);
  return db.tuples<MinuteVolume>(
    `SELECT toUnixTimestamp(time) * 1000 AS start, sum(calls) FROM ${source.sql} WHERE ${also.sql}
    GROUP BY start ORDER BY start DESC`,
    { ...source.params, ...also.params },
  );
}

/** The range, less the early minutes that it can lose and still hold `enoughCalls`. */
export function latestPart(volumes: readonly MinuteVolume[], { from, to }: TimeRange, enoughCalls: number): TimeRange {
  let calls = 0;
  for (const [start, own] of volumes) {
    if (start >= to) continue;
    if (start <= from) break;
    calls += own;
    if (calls >= enoughCalls) return { from: start, to };
  }
  return { from, to };
}
