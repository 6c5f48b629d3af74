import { z } from "zod";
import type { RecordKind } from "../model/record-kind.ts";
import { inBatches } from "../shared/batches.ts";
import { serial } from "../shared/serial.ts";
import { floorTo, HOUR_MS, SECOND_MS } from "../shared/time.ts";
import { DATABASE_NOW, type Database, onlyRow } from "./database.ts";
import { HourlyCounter } from "./hourly/counter.ts";
import { LATENCY_BUCKET_SQL } from "./latency.ts";
import { put, type Records } from "./records.ts";

const progressSchema = z.object({
  /** Every row written before this is in the rollups. */
  watermark: z.number(),
  generation: z.number(),
  /** Raw rows received before this day have expired, so their totals are final. */
  sealedBefore: z.number(),
});
type Progress = z.infer<typeof progressSchema>;

const PROGRESS: RecordKind<Progress> = { name: "rollup_progress", schema: progressSchema, id: () => "tool_calls" };

/** A ClickHouse server refuses much longer lists as a parameter. */
const PERIODS_PER_QUERY = 1000;

/** With `time`, what tells one rollup row from another. */
export const KEY = "service, environment, tool, model, harnessVersion, errorClass, groupId, receivedDay";
export const TOTAL_COLUMNS =
  "calls, durationSumMs, latency, failedSessions, firstAt, lastAt, fingerprint, title, hiddenCalls";

/** Adds rollup rows up, in the order of TOTAL_COLUMNS. */
export const SUMMED_TOTALS = `
  sum(calls) AS total, sum(durationSumMs) AS duration, sumMap(latency) AS buckets,
  groupUniqArrayArray(failedSessions) AS sessions,
  min(firstAt) AS first, max(lastAt) AS last, max(fingerprint) AS print, min(title) AS heading,
  sum(hiddenCalls) AS hiddenTotal`;

/** Adds raw rows up, in the order of TOTAL_COLUMNS. */
const COUNTED_TOTALS = `
  count() AS total,
  sum(ifNull(durationMs, 0)) AS duration,
  sumMapIf([${LATENCY_BUCKET_SQL}], [toUInt64(1)], durationMs IS NOT NULL)::Map(UInt8, UInt64) AS buckets,
  groupUniqArrayIf(cityHash64(sessionId), errorClass != '') AS sessions,
  min(time) AS first, max(time) AS last, max(fingerprint) AS print, min(title) AS heading,
  countIf(hidden) AS hiddenTotal`;

/** How often the watermark is saved when it only moves past writes that are already counted. */
const IDLE_SAVE_MS = 30 * SECOND_MS;

/** Each insert's share of each minute, with a mark that changes if that share does. */
const WRITES_SINCE = `
  SELECT toUnixTimestamp(toStartOfMinute(time)) * 1000 AS minute,
    toString(cityHash64(minute, writtenAt, count(), sum(version)))
  FROM tool_calls
  WHERE writtenAt >= fromUnixTimestamp64Milli({since:Int64})
  GROUP BY minute, writtenAt
  ORDER BY minute`;

const MINUTES_FROM_CALLS = `
  SELECT
    toStartOfMinute(time) AS period,
    service, environment, tool, model, harnessVersion, errorClass, groupId, toDate(receivedAt) AS receivedDay,
    ${COUNTED_TOTALS}
  FROM tool_calls FINAL
  WHERE toStartOfMinute(time) IN {periods:Array(DateTime('UTC'))} AND receivedDay >= toDate({sealedBefore:UInt32})
  GROUP BY period, ${KEY}`;

const HOURS_FROM_MINUTES = `
  SELECT toStartOfHour(time) AS period, ${KEY}, ${SUMMED_TOTALS}
  FROM tool_minutes FINAL
  WHERE toStartOfHour(time) IN {periods:Array(DateTime('UTC'))} AND receivedDay >= toDate({sealedBefore:UInt32})
    AND calls > 0
  GROUP BY period, ${KEY}`;

/**
 * Writes the fresh totals, and a zero for every key that was there before. Within one generation the fresh row
 * outranks the zero, so only keys that have vanished stay at zero. One insert is atomic within a month.
 */
const recomputeSql = (table: string, fresh: string): string => `
  INSERT INTO ${table} (time, ${KEY}, ${TOTAL_COLUMNS}, generation)
  SELECT period, ${KEY}, total, duration, buckets, sessions, first, last, print, heading, hiddenTotal,
    {generation:UInt64} * 2 + (total > 0)
  FROM (
    ${fresh}
    UNION ALL
    SELECT time, ${KEY}, 0, 0, map(), [], firstAt, lastAt, '', '', 0
    FROM ${table} FINAL
    WHERE time IN {periods:Array(DateTime('UTC'))} AND receivedDay >= toDate({sealedBefore:UInt32}) AND calls > 0
  )`;

/**
 * Keeps `tool_minutes` and `tool_hours` true to the raw rows. A minute that got a row is counted again from
 * scratch, so a resend, a crash or a correction can never make it count twice.
 */
export class Rollups {
  /** The totals that only pages read. */
  readonly hourly: HourlyCounter;
  readonly #db: Database;
  readonly #records: Records;
  readonly #inTurn = serial();
  /** The writes that the last refresh brought in. A server's watermark trails, so it shows them again and again. */
  #counted = new Set<string>();

  constructor(db: Database, records: Records) {
    this.#db = db;
    this.#records = records;
    this.hourly = new HourlyCounter(db, records);
  }

  /** Brings in everything written so far. */
  refresh(): Promise<void> {
    return this.#inTurn(async () => {
      const progress = await this.#progress();
      const watermark = await this.#db.settledAt();
      // If the clock was set back, the latest rows bear times before the stored watermark.
      const since = watermark < progress.watermark ? watermark - HOUR_MS : progress.watermark;
      const writes = await this.#db.poll<[minute: number, write: string]>(WRITES_SINCE, { since });
      if (writes.length === 0) return;
      const dirty = new Set(writes.filter(([, write]) => !this.#counted.has(write)).map(([minute]) => minute));
      if (dirty.size > 0) await this.#recompute([...dirty], { ...progress, watermark });
      else if (watermark > progress.watermark + IDLE_SAVE_MS) {
        await this.#records.save(put(PROGRESS, { ...progress, watermark }));
      }
      this.#counted = new Set(writes.map(([, write]) => write));
    });
  }

  /** For minutes that lost rows, which leaves nothing behind for `refresh` to find. */
  async recompute(minutes: readonly number[]): Promise<void> {
    await this.hourly.forget(minutes);
    await this.#inTurn(async () => this.#recompute(minutes, await this.#progress()));
  }

  /** Makes the totals of rows received before `day` final. Call it before those rows are deleted. */
  async seal(day: number): Promise<void> {
    await this.refresh();
    await this.#inTurn(async () => {
      const progress = await this.#progress();
      if (day > progress.sealedBefore) await this.#records.save(put(PROGRESS, { ...progress, sealedBefore: day }));
    });
  }

  /** Totals of rows received before this day are final. */
  async sealedBefore(): Promise<number> {
    return (await this.#progress()).sealedBefore;
  }

  async #progress(): Promise<Progress> {
    return (await this.#records.get(PROGRESS, "tool_calls")) ?? { watermark: 0, generation: 0, sealedBefore: 0 };
  }

  async #recompute(minutes: readonly number[], progress: Progress): Promise<void> {
    const { now } = await onlyRow<{ now: number }>(this.#db, DATABASE_NOW);
    const generation = Math.max(now, progress.generation + 1);
    const hours = [...new Set(minutes.map((minute) => floorTo(minute, HOUR_MS)))];
    const steps = [
      { sql: recomputeSql("tool_minutes", MINUTES_FROM_CALLS), periods: minutes },
      { sql: recomputeSql("tool_hours", HOURS_FROM_MINUTES), periods: hours },
    ];
    for (const { sql, periods } of steps) {
      for (const batch of inBatches(periods, PERIODS_PER_QUERY)) {
        await this.#db.command(sql, {
          periods: batch.map((period) => period / SECOND_MS),
          sealedBefore: progress.sealedBefore / SECOND_MS,
          generation,
        });
      }
    }
    await this.#records.save(put(PROGRESS, { ...progress, generation }));
  }
}
