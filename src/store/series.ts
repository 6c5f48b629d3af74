import { z } from "zod";
import { iso } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { type Filter, PAGE_SQL, type Page, rollupRows } from "./filter.ts";
import { byClassSql, healthOf, healthSchema, TOTALS_SQL, type Totals } from "./tools.ts";

export const SPLITS = ["tool", "model", "harnessVersion", "groupId"] as const;
export type Split = (typeof SPLITS)[number];

export const pointSchema = healthSchema.extend({ time: z.iso.datetime().describe("The start of the step") });
export type Point = z.infer<typeof pointSchema>;

export const seriesSchema = z.object({
  key: z.string().describe("The tool, model, version or group that the series is of; empty when it is not split"),
  total: healthSchema,
  points: z.array(pointSchema).describe("In order of time. A step without calls is left out."),
});
export type Series = z.infer<typeof seriesSchema>;

export interface SeriesShape {
  stepMs: number;
  by?: Split | undefined;
  keys?: readonly string[] | undefined;
}

/** Health over time, the busiest series first. */
export async function listSeries(db: Database, filter: Filter, shape: SeriesShape, page: Page): Promise<Series[]> {
  const source = rollupRows(filter, shape.stepMs);
  const key = shape.by ? "{by:Identifier}" : "''";
  const step = "intDiv(toUnixTimestamp(time) * 1000, {stepMs:UInt64}) * {stepMs:UInt64}";
  const chosen = shape.by ? `${source.sql} WHERE {by:Identifier} IN (${busiestKeys(source.sql, shape)})` : source.sql;
  // The first grouping set gives the total of each key, as a row without a start, in the same pass.
  const rows = await db.rows<Totals & { key: string; start: number | null }>(
    `SELECT key, toNullable(step) AS start, ${TOTALS_SQL}
    FROM ${byClassSql(`${key} AS key, ${step} AS step`, chosen)}
    GROUP BY GROUPING SETS ((key), (key, start))
    HAVING total > 0
    ORDER BY start NULLS FIRST, total DESC, key`,
    { ...source.params, ...page, stepMs: shape.stepMs, by: shape.by ?? "", keys: shape.keys ?? [] },
  );
  const series = new Map<string, Series>();
  for (const { key, start, ...totals } of rows) {
    if (start === null) series.set(key, { key, total: healthOf(totals), points: [] });
    else series.get(key)?.points.push({ time: iso(start), ...healthOf(totals) });
  }
  return shape.by || page.offset === 0 ? [...series.values()] : [];
}

function busiestKeys(source: string, { keys }: SeriesShape): string {
  return `SELECT {by:Identifier} AS name FROM ${source} ${keys ? "WHERE name IN {keys:Array(String)}" : ""}
    GROUP BY name ORDER BY sum(calls) DESC, name ${PAGE_SQL}`;
}
