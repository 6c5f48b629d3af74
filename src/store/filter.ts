import type { Label } from "../model/label.ts";
import { ceilTo, floorTo, HOUR_MS, MINUTE_MS, SECOND_MS, type TimeRange } from "../shared/time.ts";
import type { Params } from "./database.ts";

export const FILTER_COLUMNS = [
  "service",
  "environment",
  "tool",
  "model",
  "harnessVersion",
  "errorClass",
  "groupId",
] as const;

export type Filter = TimeRange & { [Column in (typeof FILTER_COLUMNS)[number]]?: string | undefined } & {
  /** Any of these, in place of one `tool`. */
  tools?: readonly string[] | undefined;
  mcpServer?: string | undefined;
  /** All of them must hold. The rollups have no labels. */
  label?: readonly Label[] | undefined;
};

/** Harnesses name an MCP server's tools `mcp__SERVER__TOOL`. Empty for any other tool. */
export const MCP_SERVER_SQL = "extract(toString(tool), '^mcp__(.+?)__')";

/** A piece of SQL with the parameters that it needs. */
export interface Sql {
  sql: string;
  params: Params;
}

/** The filter's conditions but for its range, each after an AND. `labelSql` gives the value of a named label. */
export function columnConditions(filter: Filter, labelSql = (name: string): string => `labels[${name}]`): Sql {
  const { tools, mcpServer, label = [] } = filter;
  const conditions: Sql[] = [
    ...FILTER_COLUMNS.filter((column) => filter[column] !== undefined).map((column) => ({
      sql: `${column} = {${column}:String}`,
      params: { [column]: filter[column] },
    })),
    ...label.map(({ name, value }, n) => ({
      sql: `${labelSql(`{labelName${n}:String}`)} = {labelValue${n}:String}`,
      params: { [`labelName${n}`]: name, [`labelValue${n}`]: value },
    })),
  ];
  if (tools) conditions.push({ sql: "tool IN {tools:Array(String)}", params: { tools } });
  if (mcpServer !== undefined)
    conditions.push({ sql: `${MCP_SERVER_SQL} = {mcpServer:String}`, params: { mcpServer } });
  return {
    sql: conditions.map(({ sql }) => ` AND ${sql}`).join(""),
    params: Object.assign({}, ...conditions.map(({ params }) => params)),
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
 * unless the caller is going to group by a step that is not a whole number of hours. For a filter that may name
 * labels, use `callTotals`.
 */
export function rollupRows(filter: Filter, stepMs: number = HOUR_MS): Sql {
  const [start, end] = [floorTo(filter.from, MINUTE_MS), ceilTo(filter.to, MINUTE_MS)];
  const { sql, params } = columnConditions(filter);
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
