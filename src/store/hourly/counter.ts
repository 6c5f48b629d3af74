import { inBatches } from "../../shared/batches.ts";
import { serial } from "../../shared/serial.ts";
import { ALL_TIME, floorTo, HOUR_MS, MINUTE_MS, SECOND_MS, type TimeRange } from "../../shared/time.ts";
import type { Database } from "../database.ts";
import type { Sql } from "../filter.ts";
import { cardsAsJson, type RateCard } from "../insights/priced-calls.ts";
import { put, type Records } from "../records.ts";
import { EVENT_TABLES } from "../rows.ts";
import { listWrittenHours, PROGRESS, type Progress, readProgress, WRITTEN_SINCE } from "./progress.ts";
import { HOURLY_TOTALS } from "./tables.ts";
import { countSql, type HourlyTotals, inRangesSql } from "./totals.ts";

/** An hour is counted once it has had no write for this long, which for most hours is just once. */
const QUIET_MS = 5 * MINUTE_MS;
const HOURS_PER_STEP = 168;
const ROWS_PER_STEP = 250_000;
/** The embedded engine runs one command at a time, and alerts would wait for an hour that is larger than this. */
const MAX_EMBEDDED_ROWS = 2_000_000;
/** Totals that are more than this share of an hour's rows save little. A small hour costs little either way. */
const MAX_VARIETY = { share: 0.25, always: 1000 };
/** A ClickHouse server refuses much longer lists as a parameter. */
const HOURS_PER_QUERY = 1000;
/** One core, and blocks that stay small when every row holds a long message. */
const IN_THE_BACKGROUND = "SETTINGS max_threads = 1, max_block_size = 8192, min_insert_block_size_bytes = 32000000";

const HOURS = "{hours:Array(DateTime('UTC'))}";
const inSeconds = (hours: readonly number[]): number[] => hours.map((hour) => hour / SECOND_MS);
const sorted = (hours: Iterable<number>): number[] => [...new Set(hours)].sort((a, b) => a - b);

/** For a raw table, whose sort key narrows a read by ranges of time, and not by a list of hours. */
function inHours(hours: readonly number[]): Sql {
  const runs: TimeRange[] = [];
  for (const hour of sorted(hours)) {
    const last = runs.at(-1);
    if (last?.to === hour) last.to += HOUR_MS;
    else runs.push({ from: hour, to: hour + HOUR_MS });
  }
  return inRangesSql("time", runs);
}

export interface Pricing {
  revision: string;
  cardsFor(range: TimeRange): Promise<readonly RateCard[]>;
}

/**
 * Writes the fresh totals, and a zero for every key that was there before. Within one generation the fresh row
 * outranks the zero, so only keys that have vanished stay at zero.
 */
function recountSql(totals: HourlyTotals, where: string): string {
  const { table, dimensions, measures = {}, details = [], isPriced } = totals;
  const columns = ["firstReceivedAt", ...dimensions, ...Object.keys(measures), ...details];
  const listed = columns.join(", ");
  return `
    INSERT INTO ${table} (hour, rowKey, generation, calls, ${listed})
    SELECT hour, sipHash64(${dimensions.join(", ")}), {generation:UInt64} * 2 + 1, calls, ${listed}
    FROM (${countSql(totals, columns, { where }, isPriced ? "{cards:String}" : undefined)})
    UNION ALL
    SELECT hour, rowKey, {generation:UInt64} * 2, 0, ${listed} FROM ${table} FINAL WHERE hour IN ${HOURS} AND calls > 0
    ${IN_THE_BACKGROUND}`;
}

/**
 * Keeps the hourly totals true to the raw rows, as `Rollups` does the minutes, but lazily: an hour that got a row is
 * only noted as uncounted, and is counted again from scratch once it is quiet. Readers take uncounted hours from the
 * raw rows, so no delay and no crash can show in an answer.
 */
export class HourlyCounter {
  readonly #db: Database;
  readonly #records: Records;
  readonly #inTurn = serial();
  /** By table, the hours that were quiet at the last look, in order. */
  readonly #due = new Map<string, number[]>();
  /** By table, the hours that were not worth counting. They get another chance when they get a row. */
  readonly #passedOver = new Map(HOURLY_TOTALS.map(({ table }) => [table, new Set<number>()]));

  constructor(db: Database, records: Records) {
    this.#db = db;
    this.#records = records;
  }

  /** Notes the hours that got rows, and which of the uncounted ones are due. It writes nothing when none did. */
  look(revision: string, quietMs = QUIET_MS): Promise<void> {
    return this.#inTurn(async () => {
      const stored = await readProgress(this.#db);
      const watermark = await this.#db.settledAt();
      const changed: Progress[] = [];
      const due = new Map<string, number[]>();
      for (const totals of HOURLY_TOTALS) {
        const { table } = totals;
        const before = stored.get(table) ?? { table, watermark: 0, uncounted: [], revision: null };
        const { progress, written } = await this.#lookAt(totals, before, totals.isPriced ? revision : "");
        if (written.length > 0) changed.push({ ...progress, watermark });
        const passedOver = this.#passedOver.get(table);
        for (const [hour] of written) passedOver?.delete(hour);
        const busy = new Set(written.filter(([, at]) => quietMs > 0 && at > watermark - quietMs).map(([hour]) => hour));
        const quiet = progress.uncounted.filter((hour) => !busy.has(hour) && !passedOver?.has(hour));
        due.set(table, quiet);
      }
      await this.#records.saveAll(changed.map((progress) => put(PROGRESS, progress)));
      for (const [table, hours] of due) this.#due.set(table, hours);
    });
  }

  /** Counts some of the hours that are due, the latest first. False when there were none. */
  countNext(pricing: Pricing): Promise<boolean> {
    return this.#inTurn(async () => {
      const latestOf = ({ table }: HourlyTotals): number => this.#due.get(table)?.at(-1) ?? -1;
      const totals = HOURLY_TOTALS.reduce((chosen, other) => (latestOf(other) > latestOf(chosen) ? other : chosen));
      if (latestOf(totals) < 0) return false;
      await this.#count(totals, await this.#takeDue(totals), pricing);
      return true;
    });
  }

  /** Counts every hour that is worth it, quiet or not. */
  async catchUp(pricing: Pricing): Promise<void> {
    await this.look(pricing.revision, 0);
    while (await this.countNext(pricing));
  }

  /** For minutes that lost rows. Totals name sessions and hold labels, so their hours are taken off the disk. */
  async forget(minutes: readonly number[]): Promise<void> {
    const hours = sorted(minutes.map((minute) => floorTo(minute, HOUR_MS)));
    if (hours.length > 0) await this.#inTurn(() => this.#forget(() => hours));
  }

  /** Forgets the hours that count rows received before the horizon. Call it after those rows are deleted. */
  expire(horizon: number): Promise<void> {
    return this.#inTurn(async () => {
      const expired = HOURLY_TOTALS.map(
        ({ table }) => `
          SELECT DISTINCT '${table}', toUnixTimestamp(hour) * 1000 FROM ${table}
          WHERE firstReceivedAt < fromUnixTimestamp64Milli({horizon:Int64})`,
      );
      const rows = await this.#db.tuples<[string, number]>(expired.join(" UNION ALL "), { horizon });
      if (rows.length > 0) await this.#forget((table) => rows.flatMap(([name, hour]) => (name === table ? hour : [])));
    });
  }

  async #lookAt({ sources, neededWhen }: HourlyTotals, before: Progress, revision: string) {
    const since = (watermark: number) => listWrittenHours(this.#db, sources, watermark, [ALL_TIME]);
    if (before.revision === null && neededWhen) {
      const written = await listWrittenHours(this.#db, EVENT_TABLES, before.watermark, [ALL_TIME]);
      const isNeeded = written.length > 0 && (await this.#anyWritten(before.watermark, neededWhen));
      if (!isNeeded) return { progress: before, written };
    }
    // With other prices, or when the table is first needed, every hour is out of date.
    const written = await since(before.revision === revision ? before.watermark : 0);
    const uncounted = sorted([...before.uncounted, ...written.map(([hour]) => hour)]);
    return { progress: { ...before, revision, uncounted }, written };
  }

  async #anyWritten(watermark: number, condition: string): Promise<boolean> {
    const found = EVENT_TABLES.map(
      (table) => `(SELECT 1 FROM ${table} WHERE ${WRITTEN_SINCE} AND ${condition} LIMIT 1)`,
    );
    return (await this.#db.tuples(found.join(" UNION ALL "), { watermark })).length > 0;
  }

  /** As many of the latest due hours as make one step, less those that are not worth counting. */
  async #takeDue({ table, sources: [source], variety }: HourlyTotals): Promise<number[]> {
    const due = this.#due.get(table) ?? [];
    const byHour = async (aggregate: string, hours: readonly number[]): Promise<Map<number, number>> => {
      const { sql, params } = inHours(hours);
      const hour = "toUnixTimestamp(toStartOfHour(time)) * 1000 AS hour";
      return new Map(
        await this.#db.tuples<[number, number]>(
          `SELECT ${hour}, ${aggregate} FROM ${source} WHERE ${sql} GROUP BY hour`,
          params,
        ),
      );
    };
    const latest = due.slice(-HOURS_PER_STEP);
    const sizes = await byHour("count()", latest);
    const sizeOf = (hour: number): number => sizes.get(hour) ?? 0;
    const taken: number[] = [];
    let rows = 0;
    for (const hour of latest.reverse()) {
      rows += sizeOf(hour);
      if (taken.length > 0 && rows > ROWS_PER_STEP) break;
      taken.push(hour);
    }
    due.length -= taken.length;

    const fitting = taken.filter((hour) => !this.#db.isEmbedded || sizeOf(hour) <= MAX_EMBEDDED_ROWS);
    const large = fitting.filter((hour) => sizeOf(hour) > MAX_VARIETY.always);
    const varieties = variety && large.length > 0 ? await byHour(`uniq(${variety})`, large) : undefined;
    const worthIt = fitting.filter(
      (hour) => (varieties?.get(hour) ?? 0) <= Math.max(MAX_VARIETY.always, MAX_VARIETY.share * sizeOf(hour)),
    );
    for (const hour of taken) if (!worthIt.includes(hour)) this.#passedOver.get(table)?.add(hour);
    return worthIt;
  }

  async #count(totals: HourlyTotals, hours: readonly number[], pricing: Pricing): Promise<void> {
    const progress = (await readProgress(this.#db)).get(totals.table);
    if (!progress || hours.length === 0) return;
    const range = { from: Math.min(...hours), to: Math.max(...hours) + HOUR_MS };
    const params = {
      hours: inSeconds(hours),
      cards: cardsAsJson(totals.isPriced ? await pricing.cardsFor(range) : []),
    };
    // From the rows themselves, so that it also outranks what a run that crashed left behind.
    const [[generation = 0] = []] = await this.#db.tuples<[number]>(
      `SELECT greatest(intDiv(max(generation), 2) + 1, toUnixTimestamp64Milli(now64(3))::UInt64)
      FROM ${totals.table} WHERE hour IN ${HOURS}`,
      params,
    );
    const raw = inHours(hours);
    await this.#db.command(recountSql(totals, raw.sql), { ...params, ...raw.params, generation });
    const uncounted = progress.uncounted.filter((hour) => !hours.includes(hour));
    await this.#records.save(put(PROGRESS, { ...progress, uncounted }));
  }

  async #forget(hoursOf: (table: string) => readonly number[]): Promise<void> {
    const counted = [...(await readProgress(this.#db)).values()].filter(({ revision }) => revision !== null);
    await this.#records.saveAll(
      counted.map((one) => put(PROGRESS, { ...one, uncounted: sorted([...one.uncounted, ...hoursOf(one.table)]) })),
    );
    // All tables are asked before any is changed, so that reads which still trust these hours have time to start.
    const held: { table: string; hours: number[] }[] = [];
    for (const { table } of HOURLY_TOTALS) {
      for (const batch of inBatches(hoursOf(table), HOURS_PER_QUERY)) {
        const sql = `SELECT DISTINCT toUnixTimestamp(hour) FROM ${table} WHERE hour IN ${HOURS}`;
        const hours = (await this.#db.tuples<[number]>(sql, { hours: inSeconds(batch) })).flat();
        if (hours.length > 0) held.push({ table, hours });
      }
    }
    for (const { table, hours } of held)
      await this.#db.command(`ALTER TABLE ${table} DELETE WHERE hour IN ${HOURS}`, { hours });
  }
}
