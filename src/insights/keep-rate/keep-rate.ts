import { keepTotals } from "../../store/insights/code-changes.ts";
import type { InsightFilter } from "../../store/insights/scope.ts";
import { clusteredShare } from "../estimate.ts";
import type { InsightSource } from "../insight-source.ts";
import type { KeepRateRow } from "./schema.ts";

/** Of the changes made in the range: all models together first, and then each. */
export async function readKeepRate(source: InsightSource, filter: InsightFilter): Promise<KeepRateRow[]> {
  const totals = await keepTotals(source.store.db, filter, source.config.keepRate.intervals, source.clock());
  return totals.map(({ agent, seconds, moments, ...changes }) => ({
    model: agent || null,
    afterSeconds: seconds,
    keepRate: clusteredShare(moments),
    keptLines: moments.y,
    ...changes,
  }));
}
