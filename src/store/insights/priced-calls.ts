import { rawCondition, type Sql } from "../filter.ts";
import { HAS_EXCESS_CACHE_SQL, WHOLE_INPUT_SQL } from "../model-call-sql.ts";
import type { InsightFilter } from "./scope.ts";

/** US dollars per million tokens. */
export type Rates = [
  uncachedInput: number,
  cachedInput: number,
  cacheWrite: number,
  output: number,
  cacheWrite1h: number,
];

/** A model's prices from one day on. A request with more input than `longAbove` pays `longRates` for all of it. */
export interface RateCard {
  model: string;
  /** Epoch milliseconds. */
  since: number;
  origin: "settings" | "bundled";
  /** The provider and model whose entry in the bundled list this is. */
  listedAs?: string;
  rates: Rates;
  longAbove: number;
  longRates: Rates;
}

const CARD_TYPE = "Array(Tuple(String, Int64, String, Array(Float64), UInt64, Array(Float64)))";
const RATE_COLUMNS = [1, 2, 3, 4, 5].map((n) => `rates[${n}] AS rate${n}, longRates[${n}] AS longRate${n}`).join(", ");
/** A card that an earlier release stored has one price for all cache writes. */
const allRates = (rates: string): string => `arrayResize(${rates}, 5, ${rates}[3])`;
const charge = (tokens: string, n: number): string => `${tokens} * if(isLong, longRate${n}, rate${n}) / 1e6`;

/**
 * A subquery of model calls with their tokens by billing type and their `cost`, which is null when there is no
 * price. A cost that the harness reported wins, and is divided between the types as the list price would be.
 */
export function pricedCallsSql(condition: string, cardsJson: string): string {
  // In layers, because ClickHouse copies an alias into each use of it, which makes one layer slow to plan.
  const counted = `
    SELECT
      time, sessionId, id, parentSessionId, userHash, service, environment, model, harnessVersion,
      experiments, labels, backfill, receivedAt, durationMs, body, costUsd, toUnixTimestamp64Milli(time) AS calledAt,
      inputTokens IS NOT NULL OR outputTokens IS NOT NULL AS hasUsage,
      inputTokens IS NOT NULL AND outputTokens IS NOT NULL AS hasWholeUsage,
      inputTokens IS NOT NULL AND cachedInputTokens IS NOT NULL AS hasCacheCount,
      ${HAS_EXCESS_CACHE_SQL} AS hasExcessCache,
      ifNull(cachedInputTokens, 0) AS cached,
      ifNull(cacheWriteTokens, 0) AS written,
      least(cacheWrite1hTokens, written) AS writtenForAnHour,
      ifNull(${WHOLE_INPUT_SQL}, cached + written) AS input,
      toUInt64(input - cached - written) AS uncached,
      ifNull(reasoningTokens, 0) AS reasoning,
      greatest(ifNull(outputTokens, 0), reasoning) AS output
    FROM model_calls FINAL WHERE ${condition}`;
  const listed = `
    SELECT counted.*, input > longAbove AS isLong,
      ${charge("uncached", 1)} AS uncachedList, ${charge("cached", 2)} AS cachedList,
      ${charge("(written - writtenForAnHour)", 3)} + ${charge("writtenForAnHour", 5)} AS writtenList,
      ${charge("output", 4)} AS outputList, ${charge("1", 2)} AS cachedTokenList,
      multiIf(costUsd IS NOT NULL, 'reported', origin != '' AND hasUsage, origin, 'none') AS price
    FROM (${counted}) AS counted
    ASOF LEFT JOIN (
      SELECT card.1 AS cardModel, card.2 AS since, card.3 AS origin, card.5 AS longAbove, ${RATE_COLUMNS}
      FROM (
        SELECT arrayJoin(JSONExtract(${cardsJson}, '${CARD_TYPE}')) AS card,
          ${allRates("card.4")} AS rates, ${allRates("card.6")} AS longRates
      )
    ) AS cards ON counted.model = cards.cardModel AND counted.calledAt >= cards.since`;
  return `(
    SELECT *, uncachedList + cachedList + writtenList + outputList AS listCost,
      if(price = 'none', NULL, ifNull(costUsd, listCost)) AS cost,
      cost * if(listCost > 0, uncachedList / listCost, uncached / greatest(1, input + output)) AS uncachedCost,
      cost * if(listCost > 0, cachedList / listCost, cached / greatest(1, input + output)) AS cachedCost,
      cost * if(listCost > 0, writtenList / listCost, written / greatest(1, input + output)) AS writtenCost,
      cost * if(listCost > 0, outputList / listCost, output / greatest(1, input + output)) AS outputCost
    FROM (${listed})
  )`;
}

export function cardsAsJson(cards: readonly RateCard[]): string {
  return JSON.stringify(
    cards.map((card) => [card.model, card.since, card.origin, card.rates, card.longAbove, card.longRates]),
  );
}

export function pricedCalls(filter: InsightFilter, cards: readonly RateCard[]): Sql {
  const { sql, params } = rawCondition(filter);
  return { sql: pricedCallsSql(sql, "{cards:String}"), params: { ...params, cards: cardsAsJson(cards) } };
}
