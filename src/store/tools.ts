import { z } from "zod";
import { UNKNOWN } from "../events/error-classes.ts";
import { ninesOf, ninesSchema } from "../shared/nines.ts";
import type { Database } from "./database.ts";
import { EVERY_ROW, type Filter, PAGE_SQL, type Page, rollupRows } from "./filter.ts";
import { type LatencyHistogram, latencyQuantileMs, timedCalls } from "./latency.ts";

export const toolHealthSchema = z.object({
  service: z.string(),
  environment: z.string(),
  tool: z.string(),
  model: z.string(),
  calls: z.number(),
  failures: z.number(),
  byClass: z.record(z.string(), z.number()),
  successRate: z.number(),
  ...ninesSchema.shape,
  latency: z.object({ calls: z.number(), p50Ms: z.number().nullable(), p95Ms: z.number().nullable() }),
});
export type ToolHealth = z.infer<typeof toolHealthSchema>;

type Totals = Pick<ToolHealth, "service" | "environment" | "tool" | "model" | "byClass"> & {
  total: number;
  histogram: LatencyHistogram;
};

/** One row for each tool and model, the busiest first. */
export async function listTools(db: Database, filter: Filter, page: Page = EVERY_ROW): Promise<ToolHealth[]> {
  const source = rollupRows(filter);
  const rows = await db.rows<Totals>(
    `SELECT service, environment, tool, model,
      sum(calls) AS total,
      sumMapIf(map(toString(errorClass), calls), errorClass != '') AS byClass,
      sumMap(latency) AS histogram
    FROM ${source.sql}
    GROUP BY service, environment, tool, model
    ORDER BY total DESC, service, environment, tool, model
    ${PAGE_SQL}`,
    { ...source.params, ...page },
  );
  return rows.map(({ total: calls, byClass, histogram, ...key }) => {
    const failures = Object.values(byClass).reduce((sum, count) => sum + count, 0);
    return {
      ...key,
      calls,
      failures,
      byClass,
      successRate: 1 - failures / calls,
      ...ninesOf(byClass[UNKNOWN] ?? 0, calls),
      latency: {
        calls: timedCalls(histogram),
        p50Ms: latencyQuantileMs(histogram, 0.5),
        p95Ms: latencyQuantileMs(histogram, 0.95),
      },
    };
  });
}
