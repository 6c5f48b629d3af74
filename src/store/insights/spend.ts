import type { Source, Spend } from "../../model/spend.ts";
import { type Database, onlyRow } from "../database.ts";
import { ROOT_SESSION_SQL } from "../traffic.ts";
import { pricedCalls, type RateCard } from "./priced-calls.ts";
import { CHARACTERS_PER_TOKEN, type InsightFilter } from "./scope.ts";

export interface SpendCell {
  day: string;
  model: string;
  price: Spend["byModel"][number]["price"];
  isSubagent: boolean;
  calls: number;
  callsWithUsage: number;
  callsWithPartialUsage: number;
  callsWithCacheCount: number;
  callsWithExcessCache: number;
  /** Of the calls with a cache count. */
  countedInput: number;
  countedCached: number;
  /** Reported for calls with no tokens to divide it by. */
  unmeasuredUsd: number;
  reasoningTokens: number;
  /** Each by billing type, in the order of BILLING_TYPES. */
  tokens: number[];
  costs: number[];
  costUsd: number;
}

export function listSpendCells(db: Database, filter: InsightFilter, cards: readonly RateCard[]): Promise<SpendCell[]> {
  const { sql, params } = pricedCalls(filter, cards);
  return db.rows(
    `SELECT toDate(time) AS day, model, price, toBool(parentSessionId != '') AS isSubagent,
      count() AS calls, countIf(hasUsage) AS callsWithUsage, sum(reasoning) AS reasoningTokens,
      countIf(hasUsage AND NOT hasWholeUsage) AS callsWithPartialUsage, countIf(hasCacheCount) AS callsWithCacheCount,
      countIf(hasExcessCache) AS callsWithExcessCache,
      sumIf(input, hasCacheCount) AS countedInput, sumIf(cached, hasCacheCount) AS countedCached,
      ifNull(sumIf(cost, input + output = 0), 0) AS unmeasuredUsd,
      [sum(output), sum(uncached), sum(cached), sum(written)] AS tokens,
      arrayMap(total -> ifNull(total, 0), [sum(outputCost), sum(uncachedCost), sum(cachedCost), sum(writtenCost)]) AS costs,
      ifNull(sum(cost), 0) AS costUsd
    FROM ${sql}
    GROUP BY day, model, price, isSubagent ORDER BY day, model`,
    params,
  );
}

export type SessionSpend = Pick<Spend, "sessions" | "sessionsWithCost" | "costPerSessionUsd">;

/** A session whose cost is known only in part would pull the mean down, so it is left out. */
export function readSessionSpend(
  db: Database,
  filter: InsightFilter,
  cards: readonly RateCard[],
): Promise<SessionSpend> {
  const { sql, params } = pricedCalls(filter, cards);
  return onlyRow(
    db,
    `SELECT count() AS sessions, count(wholeCost) AS sessionsWithCost, avgOrNull(wholeCost) AS costPerSessionUsd
    FROM (
      SELECT if(count(cost) = count(), sum(cost), NULL) AS wholeCost
      FROM ${sql} GROUP BY cityHash64(${ROOT_SESSION_SQL})
    )`,
    params,
  );
}

export interface SourceShare {
  source: Source;
  /** Empty unless the source is a tool's results. */
  tool: string;
  tokens: number;
  costUsd: number;
}

const CONTEXT_TYPE = `Tuple(system Nullable(UInt64), toolDefinitions Nullable(UInt64), skills UInt64, user UInt64,
  assistant UInt64, reasoning UInt64, toolResults Map(String, UInt64))`.replace(/\s+/g, " ");

/**
 * Divides the billed tokens of the main agent's calls between the sources. When a call measured everything, its
 * input is shared out by size. When it did not, each source gets what its size suggests, and the rest is
 * `unmeasured`. What opens the request is the first to be cached, so it takes the cached price first.
 */
export function listSourceShares(
  db: Database,
  filter: InsightFilter,
  cards: readonly RateCard[],
): Promise<SourceShare[]> {
  const { sql, params } = pricedCalls(filter, cards);
  return db.rows(
    `SELECT share.1 AS source, share.2 AS tool, sum(share.3) AS tokens, sum(share.3 * share.4) AS costUsd
    FROM (
      WITH
        JSONExtract(body, 'context', '${CONTEXT_TYPE}') AS sizes,
        ifNull(sizes.system, 0) AS systemSize, ifNull(sizes.toolDefinitions, 0) AS toolsSize,
        sizes.skills + sizes.user + sizes.assistant + sizes.reasoning + arraySum(mapValues(sizes.toolResults)) AS talkSize,
        input / greatest(1, systemSize + toolsSize + talkSize) AS fitted,
        if(sizes.system IS NULL OR sizes.toolDefinitions IS NULL OR talkSize = 0, least(fitted, 1 / ${CHARACTERS_PER_TOKEN}), fitted) AS perCharacter,
        greatest(0, input - talkSize * perCharacter) AS opening,
        ifNull(cachedCost / greatest(1, cached), 0) AS cachedRate,
        ifNull((uncachedCost + writtenCost) / greatest(1, uncached + written), 0) AS freshRate,
        least(opening, toFloat64(cached)) AS openingCached,
        freshRate + (cachedRate - freshRate) * openingCached / greatest(1, opening) AS openingRate,
        freshRate + (cachedRate - freshRate) * (cached - openingCached) / greatest(1, input - opening) AS talkRate,
        ifNull(outputCost / greatest(1, output), 0) AS outputRate
      SELECT arrayJoin(arrayConcat(
        [
          ('system', '', systemSize * perCharacter, openingRate),
          ('toolDefinitions', '', toolsSize * perCharacter, openingRate),
          ('unmeasured', '', opening - (systemSize + toolsSize) * perCharacter, openingRate),
          ('skills', '', sizes.skills * perCharacter, talkRate),
          ('user', '', sizes.user * perCharacter, talkRate),
          ('assistant', '', sizes.assistant * perCharacter, talkRate),
          ('reasoning', '', sizes.reasoning * perCharacter, talkRate),
          ('assistant', '', toFloat64(output - reasoning), outputRate),
          ('reasoning', '', toFloat64(reasoning), outputRate)
        ],
        arrayMap(
          (name, size) -> ('toolResults', name, size * perCharacter, talkRate),
          mapKeys(sizes.toolResults), mapValues(sizes.toolResults)
        )
      )) AS share
      FROM ${sql} WHERE parentSessionId = ''
    )
    GROUP BY source, tool HAVING tokens >= 0.5`,
    params,
  );
}
