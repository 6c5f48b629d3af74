import { z } from "zod";
import { unknownOf } from "../model/failure-counts.ts";
import { ninesOf, ninesSchema } from "../shared/nines.ts";
import type { Database } from "./database.ts";
import { EVERY_ROW, type Filter, PAGE_SQL, type Page } from "./filter.ts";
import { callTotals } from "./hourly/label-hours.ts";
import { histogramSql, LATENCY_COUNTS_SQL, type LatencyHistogram, latencyQuantileMs, timedCalls } from "./latency.ts";

export const healthSchema = z.object({
  calls: z.number(),
  failures: z.number().describe("Calls that their source reported as failed"),
  hiddenFailures: z.number().describe("Calls reported as ok whose result was an error"),
  byClass: z.record(z.string(), z.number()).describe("Of `failures`"),
  hiddenByClass: z.record(z.string(), z.number()).describe("Of `hiddenFailures`"),
  successRate: z.number().describe("The share of calls with neither kind of failure"),
  ...ninesSchema.shape,
  latency: z.object({ calls: z.number(), p50Ms: z.number().nullable(), p95Ms: z.number().nullable() }),
});
export type Health = z.infer<typeof healthSchema>;

export const toolHealthSchema = z.object({
  service: z.string(),
  environment: z.string(),
  tool: z.string(),
  model: z.string(),
  ...healthSchema.shape,
});
export type ToolHealth = z.infer<typeof toolHealthSchema>;

/** What `TOTALS_SQL` selects from `byClassSql`. */
export interface Totals {
  total: number;
  byClass: Record<string, number>;
  hiddenByClass: Record<string, number>;
  histogram: LatencyHistogram;
}

/** A subquery that adds rollup rows up by these columns and by class. Maps are slow, so they are made from its few rows. */
export function byClassSql(columns: string, rows: string): string {
  return `(SELECT ${columns}, errorClass, sum(calls) AS ofClass, sum(hiddenCalls) AS hiddenOfClass,
    ${LATENCY_COUNTS_SQL} AS counts FROM ${rows} GROUP BY ALL)`;
}

export const TOTALS_SQL = `
  sum(ofClass) AS total,
  sumMapIf([toString(errorClass)], [toUInt64(ofClass - hiddenOfClass)], errorClass != '' AND ofClass > hiddenOfClass)
    ::Map(String, UInt64) AS byClass,
  sumMapIf([toString(errorClass)], [hiddenOfClass], hiddenOfClass > 0)::Map(String, UInt64) AS hiddenByClass,
  ${histogramSql("sumForEach(counts)")} AS histogram`;

const sumOf = (counts: Record<string, number>): number => Object.values(counts).reduce((sum, count) => sum + count, 0);

export function healthOf({ total: calls, byClass, hiddenByClass, histogram }: Totals): Health {
  const [failures, hiddenFailures] = [sumOf(byClass), sumOf(hiddenByClass)];
  return {
    calls,
    failures,
    hiddenFailures,
    byClass,
    hiddenByClass,
    successRate: 1 - (failures + hiddenFailures) / calls,
    ...ninesOf(unknownOf({ byClass, hiddenByClass }), calls),
    latency: {
      calls: timedCalls(histogram),
      p50Ms: latencyQuantileMs(histogram, 0.5),
      p95Ms: latencyQuantileMs(histogram, 0.95),
    },
  };
}

/** One row for each tool and model, the busiest first. */
export async function listTools(db: Database, filter: Filter, page: Page = EVERY_ROW): Promise<ToolHealth[]> {
  const source = await callTotals(db, filter);
  const rows = await db.rows<Totals & Omit<ToolHealth, keyof Health>>(
    `SELECT service, environment, tool, model, ${TOTALS_SQL}
    FROM ${byClassSql("service, environment, tool, model", source.sql)}
    GROUP BY service, environment, tool, model
    ORDER BY total DESC, service, environment, tool, model
    ${PAGE_SQL}`,
    { ...source.params, ...page },
  );
  return rows.map(({ service, environment, tool, model, ...totals }) => ({
    service,
    environment,
    tool,
    model,
    ...healthOf(totals),
  }));
}
