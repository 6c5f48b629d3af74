import { z } from "zod";
import type { RecordKind } from "../../model/record-kind.ts";
import { ceilTo, floorTo, HOUR_MS, type TimeRange } from "../../shared/time.ts";
import type { Database } from "../database.ts";
import { inRangesSql } from "./totals.ts";

const progressSchema = z.object({
  table: z.string(),
  /** Every row written before this is in the table, unless its hour is `uncounted`. */
  watermark: z.number(),
  /** In order. */
  uncounted: z.array(z.number()),
  /** Of the prices that it was counted with. Null while nothing needs the table, and nothing is counted. */
  revision: z.string().nullable(),
});
export type Progress = z.infer<typeof progressSchema>;

export const PROGRESS: RecordKind<Progress> = {
  name: "hourly_progress",
  schema: progressSchema,
  id: (one) => one.table,
};

/** By table. One query serves them all, since a page reads several. */
export async function readProgress(db: Database): Promise<Map<string, Progress>> {
  const rows = await db.poll<[string, string]>(`SELECT id, body FROM records FINAL WHERE kind = {recordKind:String}`, {
    recordKind: PROGRESS.name,
  });
  return new Map(rows.map(([table, body]) => [table, progressSchema.parse(JSON.parse(body))]));
}

const WATERMARK = "fromUnixTimestamp64Milli({watermark:Int64})";
/** If the clock was set back, the latest rows bear times before the stored watermark. */
export const WRITTEN_SINCE = `writtenAt >= if(now64(3) < ${WATERMARK}, now64(3) - INTERVAL 1 HOUR, ${WATERMARK})`;

/** The hours of the range that have rows written since the watermark, each with the time of its last write. */
export function listWrittenHours(
  db: Database,
  tables: readonly string[],
  watermark: number,
  ranges: readonly TimeRange[],
): Promise<readonly [hour: number, writtenAt: number][]> {
  const { sql, params } = inRangesSql("time", ranges);
  const writes = tables.map(
    (table) => `
      SELECT toUnixTimestamp(toStartOfHour(time)) * 1000 AS hour, toUnixTimestamp64Milli(max(writtenAt))
      FROM ${table} WHERE ${WRITTEN_SINCE} AND ${sql} GROUP BY hour`,
  );
  return db.poll(writes.join(" UNION ALL "), { ...params, watermark });
}

/** Keeps a query's condition short. Shorter runs of counted hours are read from the raw rows. */
const MAX_RUNS = 24;

/** Cuts a range into runs of whole hours that are not `uncounted`, and the rest. Both are in order. */
export function splitRange(
  range: TimeRange,
  uncounted: readonly number[],
): { counted: TimeRange[]; rest: TimeRange[] } {
  const wholeHours = { from: ceilTo(range.from, HOUR_MS), to: floorTo(range.to, HOUR_MS) };
  const gaps = uncounted.map((hour) => ({ from: hour, to: hour + HOUR_MS }));
  const counted = without(wholeHours, gaps.sort(byStart))
    .sort((a, b) => b.to - b.from - (a.to - a.from))
    .slice(0, MAX_RUNS)
    .sort(byStart);
  return { counted, rest: without(range, counted) };
}

const byStart = (a: TimeRange, b: TimeRange): number => a.from - b.from;

/** The gaps are in order. */
function without(range: TimeRange, gaps: readonly TimeRange[]): TimeRange[] {
  const left: TimeRange[] = [];
  let from = range.from;
  for (const gap of [...gaps, { from: range.to, to: range.to }]) {
    const to = Math.min(gap.from, range.to);
    if (from < to) left.push({ from, to });
    from = Math.max(from, gap.to);
  }
  return left;
}
