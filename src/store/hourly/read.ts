import { ALL_TIME, ceilTo, HOUR_MS, type TimeRange } from "../../shared/time.ts";
import type { Database } from "../database.ts";
import { columnConditions, type Filter, type Sql } from "../filter.ts";
import { cardsAsJson } from "../insights/priced-calls.ts";
import { listWrittenHours, readProgress, splitRange } from "./progress.ts";
import { countSql, type HourlyTotals, inRangesSql, type Prices } from "./totals.ts";

const BUSY_HOURS = 3;

/** Which hours of the range the table is right about at this moment, and the rest. */
export async function findCounted(
  db: Database,
  { table, sources }: HourlyTotals,
  { from, to }: TimeRange,
  prices?: Prices,
): Promise<{ counted: TimeRange[]; rest: TimeRange[] }> {
  const none = { counted: [], rest: [{ from, to }] };
  if (ceilTo(from, HOUR_MS) + HOUR_MS > to) return none;
  const progress = (await readProgress(db)).get(table);
  if (!progress || progress.revision === null || (prices && prices.revision !== progress.revision)) return none;
  const { counted } = splitRange({ from, to }, progress.uncounted);
  if (counted.length === 0) return none;
  // The latest uncounted hours have nearly all the writes, and need not be looked at.
  const others = splitRange(ALL_TIME, progress.uncounted.slice(-BUSY_HOURS)).counted;
  const written = await listWrittenHours(db, sources, progress.watermark, others);
  return splitRange({ from, to }, [...progress.uncounted, ...written.map(([hour]) => hour)]);
}

export interface TotalsQuery {
  /** Beside `hour` and `calls`. */
  columns: readonly string[];
  /** A condition on the dimensions. */
  having?: string;
  /** For the columns that are made from prices. */
  prices?: Prices | undefined;
  /** False when the filter asks for something that the table does not hold. */
  isAnswerable?: boolean;
}

/**
 * A subquery with the totals of the rows in the filter: stored ones for the hours that are counted, and fresh ones for
 * the rest. Several rows may have the same dimensions, so add them up.
 */
export async function totalsRows(
  db: Database,
  totals: HourlyTotals,
  filter: Filter & { sessionId?: string | undefined },
  { columns, having = "true", prices, isAnswerable = true }: TotalsQuery,
): Promise<Sql> {
  const { table } = totals;
  const split = isAnswerable ? await findCounted(db, totals, filter, prices) : { counted: [], rest: [filter] };
  const [counted, rest] = [inRangesSql("hour", split.counted), inRangesSql("time", split.rest)];
  const asked = columnConditions(filter);
  const ofSession = filter.sessionId === undefined ? "" : " AND sessionId = {sessionId:String}";
  const cards = prices && "{cards:String}";
  // PREWHERE drops rows before FINAL picks among them, which is safe for dimensions, since a row's copies share them.
  const stored = `
    SELECT ${["hour", "calls", ...columns].join(", ")} FROM ${table} FINAL
    PREWHERE ${counted.sql}${asked.sql} AND (${having}) WHERE calls > 0`;
  const fresh = countSql(totals, columns, { where: rest.sql + asked.sql + ofSession, having }, cards);
  const parts = split.counted.length === 0 ? [fresh] : split.rest.length === 0 ? [stored] : [stored, fresh];
  return {
    sql: `(${parts.join(" UNION ALL ")})`,
    params: {
      ...counted.params,
      ...rest.params,
      ...asked.params,
      sessionId: filter.sessionId ?? "",
      ...(prices && { cards: cardsAsJson(prices.cards) }),
    },
  };
}
