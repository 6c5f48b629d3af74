import { clusteredShare } from "../../shared/estimate.ts";
import type { InsightFilter } from "../../store/insights/scope.ts";
import { countMessages, listScoreTotals } from "../../store/insights/user-messages.ts";
import type { InsightSource } from "../insight-source.ts";
import type { Satisfaction } from "./schema.ts";

export async function readSatisfaction({ store, config }: InsightSource, filter: InsightFilter): Promise<Satisfaction> {
  const [counts, totals] = await Promise.all([countMessages(store.db, filter), listScoreTotals(store.db, filter)]);
  return {
    judge: config.satisfaction.model ?? null,
    ...counts,
    scores: totals.map(({ agent, isJudged, moments }) => ({
      model: agent || null,
      source: isJudged ? "model-labelled" : "harness",
      score: clusteredShare(moments),
    })),
  };
}
