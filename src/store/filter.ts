import { ceilTo, floorTo, HOUR_MS, MINUTE_MS, SECOND_MS, type TimeRange } from "../shared/time.ts";
import type { Params } from "./database.ts";

const FILTER_COLUMNS = ["service", "environment", "tool", "model", "harnessVersion", "errorClass", "groupId"] as const;

export type Filter = TimeRange & { [Column in (typeof FILTER_COLUMNS)[number]]?: string | undefined } & {
  /** Any of these, in place of one `tool`. */
  tools?: readonly string[] | undefined;
};

/** A piece of SQL with the parameters that it needs. */
export interface Sql {
  sql: string;
  params: Params;
}

function columnConditions(filter: Filter): Sql {
  const { tools } = filter;
  const columns = FILTER_COLUMNS.filter((column) => filter[column] !== undefined);
  return {
    sql:
      columns.map((column) => ` AND ${column} = {${column}:String}`).join("") +
      (tools ? " AND tool IN {tools:Array(String)}" : ""),
    params: { ...Object.fromEntries(columns.map((column) => [column, filter[column]])), ...(tools && { tools }) },
  };
}

/** The condition for a raw table. Read those with FINAL, or a resent event is seen twice. */
export function rawCondition(filter: Filter): Sql {
  const { sql, params } = columnConditions(filter);
  return {
    sql: `time >= fromUnixTimestamp64Milli({from:Int64}) AND time < fromUnixTimestamp64Milli({to:Int64})${sql}`,
    params: { ...params, from: Math.floor(filter.from), to: Math.ceil(filter.to) },
  };
}

/**
 * A subquery with the rollup rows of every minute that the range touches. Whole hours come from `tool_hours`,
 * unless the caller is going to group by a step that is not a whole number of hours.
 */
export function rollupRows(filter: Filter, stepMs: number = HOUR_MS): Sql {
  const { sql, params } = columnConditions(filter);
  const [start, end] = [floorTo(filter.from, MINUTE_MS), ceilTo(filter.to, MINUTE_MS)];
  const hoursStart = stepMs % HOUR_MS === 0 ? Math.min(ceilTo(start, HOUR_MS), end) : end;
  const hoursEnd = Math.max(floorTo(end, HOUR_MS), hoursStart);
  const between = (from: string, to: string): string =>
    `time >= toDateTime({${from}:UInt32}) AND time < toDateTime({${to}:UInt32})`;
  const edges = Object.entries({ start, end, hoursStart, hoursEnd });
  // PREWHERE drops rows before FINAL picks among them, which is safe for columns of the sort key and no others.
  return {
    sql: `(
      SELECT * FROM tool_hours FINAL
      PREWHERE ${between("hoursStart", "hoursEnd")}${sql} WHERE calls > 0
      UNION ALL
      SELECT * FROM tool_minutes FINAL
      PREWHERE (${between("start", "hoursStart")} OR ${between("hoursEnd", "end")})${sql} WHERE calls > 0
    )`,
    params: { ...params, ...Object.fromEntries(edges.map(([edge, time]) => [edge, time / SECOND_MS])) },
  };
}

export interface Page {
  limit: number;
  offset: number;
}

export const PAGE_SQL = "LIMIT {limit:UInt32} OFFSET {offset:UInt32}";
export const EVERY_ROW: Page = { limit: 2 ** 32 - 1, offset: 0 };
