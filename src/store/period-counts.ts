import type { PeriodCounts } from "../detect/band.ts";
import { SECOND_MS } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { type Filter, rollupRows } from "./filter.ts";

/** Calls and failures by class for each period, tool and model, in time order. */
export async function listPeriodCounts(db: Database, filter: Filter, periodMs: number): Promise<PeriodCounts[]> {
  const source = rollupRows(filter, periodMs);
  const rows = await db.tuples<[number, string, string, number, Record<string, number>]>(
    `SELECT intDiv(toUnixTimestamp(time), {seconds:UInt32}) * {seconds:UInt32} AS period, tool, model,
      sum(calls), sumMapIf(map(toString(errorClass), calls), errorClass != '')
    FROM ${source.sql}
    GROUP BY period, tool, model
    ORDER BY period, tool, model`,
    { ...source.params, seconds: periodMs / SECOND_MS },
  );
  return rows.map(([period, tool, model, calls, byClass]) => ({
    time: period * SECOND_MS,
    tool,
    model,
    calls,
    byClass,
  }));
}
