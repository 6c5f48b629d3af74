import { z } from "zod";
import type { Dimension, Split } from "../model/dimension.ts";
import { labelNameOf } from "../model/label.ts";
import { HOUR_MS, iso } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { type Filter, MCP_SERVER_SQL, PAGE_SQL, type Page } from "./filter.ts";
import { callTotals } from "./hourly/label-hours.ts";
import { byClassSql, healthOf, healthSchema, TOTALS_SQL, type Totals } from "./tools.ts";

export const pointSchema = healthSchema.extend({ time: z.iso.datetime().describe("The start of the step") });
export type Point = z.infer<typeof pointSchema>;

export const seriesSchema = z.object({
  key: z.string().describe("The value of `by`; empty for calls without one, or when it is not split"),
  total: healthSchema,
  points: z.array(pointSchema).describe("In order of time. A step without calls is left out."),
});
export type Series = z.infer<typeof seriesSchema>;

export interface SeriesShape {
  stepMs: number;
  by?: Split | undefined;
  keys?: readonly string[] | undefined;
}

/** A split's value in a row of `callTotals`. */
function keySql(by: Split | undefined): string {
  if (by === undefined) return "''";
  if (labelNameOf(by) !== undefined) return "labelValue";
  return by === "mcpServer" ? MCP_SERVER_SQL : "{by:Identifier}";
}

export const sliceSchema = z.object({
  key: z.string().describe("The value of `by`; empty for calls without one"),
  ...healthSchema.shape,
});
export type Slice = z.infer<typeof sliceSchema>;

/** Health for each value of a dimension, the busiest first. */
export async function listSlices(db: Database, filter: Filter, by: Dimension, page: Page): Promise<Slice[]> {
  const source = await callTotals(db, filter, HOUR_MS, labelNameOf(by));
  const rows = await db.rows<Totals & { key: string }>(
    `SELECT key, ${TOTALS_SQL}
    FROM ${byClassSql(`${keySql(by)} AS key`, source.sql)}
    GROUP BY key
    ORDER BY total DESC, key
    ${PAGE_SQL}`,
    { ...source.params, ...page, by },
  );
  return rows.map(({ key, ...totals }) => ({ key, ...healthOf(totals) }));
}

/** Health over time, the busiest series first. */
export async function listSeries(db: Database, filter: Filter, shape: SeriesShape, page: Page): Promise<Series[]> {
  const source = await callTotals(db, filter, shape.stepMs, labelNameOf(shape.by));
  const key = keySql(shape.by);
  const step = "intDiv(toUnixTimestamp(time) * 1000, {stepMs:UInt64}) * {stepMs:UInt64}";
  const { keys } = shape;
  const fitOnPage = keys && page.offset === 0 && keys.length <= page.limit;
  // By label, short steps are made from single calls, but whole hours tell the busiest keys as well.
  const isLabelled = filter.label || labelNameOf(shape.by) !== undefined;
  const whole =
    isLabelled && shape.by && !fitOnPage ? await callTotals(db, filter, HOUR_MS, labelNameOf(shape.by)) : source;
  const listed = fitOnPage ? "{keys:Array(String)}" : `(${busiestKeys(whole.sql, shape)})`;
  const chosen = shape.by ? `${source.sql} WHERE ${key} IN ${listed}` : source.sql;
  // The first grouping set gives the total of each key, as a row without a start, in the same pass.
  const rows = await db.rows<Totals & { key: string; start: number | null }>(
    `SELECT key, toNullable(step) AS start, ${TOTALS_SQL}
    FROM ${byClassSql(`${key} AS key, ${step} AS step`, chosen)}
    GROUP BY GROUPING SETS ((key), (key, start))
    HAVING total > 0
    ORDER BY start NULLS FIRST, total DESC, key`,
    { ...source.params, ...whole.params, ...page, stepMs: shape.stepMs, by: shape.by ?? "", keys: shape.keys ?? [] },
  );
  const series = new Map<string, Series>();
  for (const { key, start, ...totals } of rows) {
    if (start === null) series.set(key, { key, total: healthOf(totals), points: [] });
    else series.get(key)?.points.push({ time: iso(start), ...healthOf(totals) });
  }
  return shape.by || page.offset === 0 ? [...series.values()] : [];
}

function busiestKeys(source: string, { by, keys }: SeriesShape): string {
  return `SELECT ${keySql(by)} AS name FROM ${source} ${keys ? "WHERE name IN {keys:Array(String)}" : ""}
    GROUP BY name ORDER BY sum(calls) DESC, name ${PAGE_SQL}`;
}
