import type { Source, Spend } from "../../model/spend.ts";
import { type Database, onlyRow } from "../database.ts";
import { MODEL_CALL_HOURS } from "../hourly/model-call-hours.ts";
import { totalsRows } from "../hourly/read.ts";
import type { Prices } from "../hourly/totals.ts";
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

/** Keeps the rate cards within what a ClickHouse server takes as one parameter. */
const PRICED_MODELS = 300;

export interface ModelDays {
  model: string;
  days: number[];
}

/** The busiest models, each with the days on which it was called. */
export async function modelDays(db: Database, filter: InsightFilter): Promise<ModelDays[]> {
  const { sql, params } = await totalsRows(db, MODEL_CALL_HOURS, filter, { columns: ["model"] });
  return db.rows(
    `SELECT model, arraySort(groupUniqArray(toUnixTimestamp(toStartOfDay(hour)) * 1000)) AS days FROM ${sql}
    GROUP BY model ORDER BY sum(calls) DESC, model LIMIT ${PRICED_MODELS}`,
    params,
  );
}

const CELL_SUMS = {
  callsWithUsage: "withUsage",
  callsWithPartialUsage: "withPartialUsage",
  callsWithCacheCount: "withCacheCount",
  callsWithExcessCache: "withExcessCache",
  countedInput: "countedInput",
  countedCached: "countedCached",
  unmeasuredUsd: "unmeasuredUsd",
  reasoningTokens: "reasoningSum",
  costUsd: "usd",
};
const TOKENS = ["outputSum", "uncachedSum", "cachedSum", "writtenSum"];
const COSTS = ["outputUsd", "uncachedUsd", "cachedUsd", "writtenUsd"];

export async function listSpendCells(db: Database, filter: InsightFilter, prices: Prices): Promise<SpendCell[]> {
  const columns = ["model", "price", "isSubagent", ...Object.values(CELL_SUMS), ...TOKENS, ...COSTS];
  const { sql, params } = await totalsRows(db, MODEL_CALL_HOURS, filter, { columns, prices });
  const sums = (summed: readonly string[]): string => `[${summed.map((column) => `sum(${column})`)}]`;
  return db.rows(
    `SELECT toDate(hour) AS day, model, price, isSubagent, sum(calls) AS calls,
      ${Object.entries(CELL_SUMS).map(([field, column]) => `sum(${column}) AS ${field}`)},
      ${sums(TOKENS)} AS tokens, ${sums(COSTS)} AS costs
    FROM ${sql}
    GROUP BY day, model, price, isSubagent ORDER BY day, model`,
    params,
  );
}

export type SessionSpend = Pick<Spend, "sessions" | "sessionsWithCost" | "costPerSessionUsd">;

/** A session whose cost is known only in part would pull the mean down, so it is left out. */
export async function readSessionSpend(db: Database, filter: InsightFilter, prices: Prices): Promise<SessionSpend> {
  const { sql, params } = await totalsRows(db, MODEL_CALL_HOURS, filter, {
    columns: ["session", "price", "usd"],
    prices,
  });
  return onlyRow(
    db,
    `SELECT count() AS sessions, count(wholeCost) AS sessionsWithCost, avgOrNull(wholeCost) AS costPerSessionUsd
    FROM (
      SELECT if(countIf(price = 'none') = 0, sum(usd), NULL) AS wholeCost
      FROM ${sql} GROUP BY cityHash64(session)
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
  // In layers, because ClickHouse copies an alias into each use of it, which makes one layer slow to plan.
  const measured = `
    SELECT JSONExtract(body, 'context', '${CONTEXT_TYPE}') AS sizes, input, cached, output, reasoning,
      ifNull(cachedCost / greatest(1, cached), 0) AS cachedRate,
      ifNull((uncachedCost + writtenCost) / greatest(1, uncached + written), 0) AS freshRate,
      ifNull(outputCost / greatest(1, output), 0) AS outputRate
    FROM ${sql} WHERE parentSessionId = ''`;
  const sized = `
    SELECT *, ifNull(sizes.system, 0) AS systemSize, ifNull(sizes.toolDefinitions, 0) AS toolsSize,
      sizes.skills + sizes.user + sizes.assistant + sizes.reasoning + arraySum(mapValues(sizes.toolResults)) AS talkSize
    FROM (${measured})`;
  const fitted = `
    SELECT *, input / greatest(1, systemSize + toolsSize + talkSize) AS fitted,
      if(sizes.system IS NULL OR sizes.toolDefinitions IS NULL OR talkSize = 0, least(fitted, 1 / ${CHARACTERS_PER_TOKEN}), fitted) AS perCharacter,
      greatest(0, input - talkSize * perCharacter) AS opening
    FROM (${sized})`;
  const rated = `
    SELECT *, least(opening, toFloat64(cached)) AS openingCached,
      freshRate + (cachedRate - freshRate) * openingCached / greatest(1, opening) AS openingRate,
      freshRate + (cachedRate - freshRate) * (cached - openingCached) / greatest(1, input - opening) AS talkRate
    FROM (${fitted})`;
  return db.rows(
    `SELECT share.1 AS source, share.2 AS tool, sum(share.3) AS tokens, sum(share.3 * share.4) AS costUsd
    FROM (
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
      FROM (${rated})
    )
    GROUP BY source, tool HAVING tokens >= 0.5`,
    params,
  );
}
