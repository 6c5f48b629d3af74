import { z } from "zod";
import { clusteredRate, rateSchema } from "../model/clustered-rate.ts";
import { CACHE_CAUSES, CACHE_REMEDIES, type CacheCause } from "../model/reasoning.ts";
import type { Moments } from "../shared/estimate.ts";
import { groupBy, sumOf } from "../shared/group-by.ts";
import { iso } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { EVERY_ROW, PAGE_SQL, type Page, rawCondition, type Sql } from "./filter.ts";
import { cardsAsJson, pricedCallsSql, type RateCard } from "./insights/priced-calls.ts";
import { momentsSql } from "./insights/scope.ts";
import {
  type CallFilter,
  checkedCalls,
  firstCallField,
  perSessionSql,
  RELEASE,
  releaseFields,
  type Step,
  stepSchema,
} from "./model-call-sql.ts";

export const cacheCauseSchema = z.enum(Object.keys(CACHE_CAUSES) as CacheCause[]);

const lostUsd = z.number().nullable().describe("What the lost tokens cost beyond the cached price; null with no price");

const causeTotalsSchema = z.object({
  cause: cacheCauseSchema,
  calls: z.number(),
  lostTokens: z.number(),
  share: z.number().describe("Of the tokens lost to all causes"),
  lostUsd,
  pricedCalls: z.number().describe("The calls that `lostUsd` covers"),
  remedy: z.string(),
  latest: stepSchema,
});

export const cacheHealthSchema = z.object({
  ...releaseFields,
  ...firstCallField,
  calls: z.number().describe("Calls that reported their use of the cache"),
  sessions: z.number(),
  inputTokens: z.number(),
  cachedInputTokens: z.number(),
  hitRate: rateSchema.describe("The share of input tokens that were read from the cache"),
  expectedHits: z.number().describe("Calls that went on from an earlier one, and so should have hit"),
  coldMisses: z.number().describe("Those of them that read nothing from the cache"),
  coldMissRate: rateSchema,
  lostTokens: z.number().describe("Tokens that should have been read from the cache and were not"),
  lostUsd,
  causes: z.array(causeTotalsSchema),
});
export type CacheHealth = z.infer<typeof cacheHealthSchema>;

type Release = Pick<CacheHealth, keyof typeof releaseFields>;
type Totals = Release & { calls: number; breaks: number; start: number; tokens: Moments; misses: Moments };
type CauseRow = Release & Step & Omit<CacheHealth["causes"][number], "share" | "remedy" | "latest">;

const releaseKey = ({ service, environment, model, harnessVersion }: Release): string =>
  JSON.stringify([service, environment, model, harnessVersion]);

/** The breaks, each with what it cost: its lost tokens at the rate that the call paid, less the cached rate. */
function pricedBreaks(filter: CallFilter, cards: readonly RateCard[]): Sql {
  const checked = checkedCalls(filter);
  const breaks = `SELECT * FROM ${checked.sql} WHERE cacheCause != ''`;
  if (cards.length === 0)
    return { ...checked, sql: `(SELECT *, NULL::Nullable(Float64) AS extraUsd FROM (${breaks}))` };
  const inRange = rawCondition({ from: filter.from, to: filter.to }).sql;
  const calls = pricedCallsSql(
    `${inRange} AND (sessionId, id) IN (SELECT sessionId, id FROM (${breaks}))`,
    "{cards:String}",
  );
  return {
    sql: `(
      SELECT breaks.*, lostTokens * extraRate AS extraUsd
      FROM (${breaks}) AS breaks
      LEFT JOIN (
        SELECT sessionId AS pricedSession, id AS pricedId,
          greatest(0, (uncachedList + writtenList) / greatest(1, uncached + written) - cachedTokenList)
            * cost / nullIf(listCost, 0) AS extraRate
        FROM ${calls}
      ) AS rates ON breaks.sessionId = rates.pricedSession AND breaks.id = rates.pricedId
    )`,
    params: { ...checked.params, cards: cardsAsJson(cards) },
  };
}

/** Those that lost the most tokens first. With `acrossVersions`, one row for each model. */
export async function listCacheHealth(
  db: Database,
  filter: CallFilter & { acrossVersions?: boolean },
  page: Page = EVERY_ROW,
  cards: readonly RateCard[] = [],
): Promise<CacheHealth[]> {
  const { sql, params } = checkedCalls(filter);
  const byRelease = (calls: string): string =>
    `(SELECT * ${filter.acrossVersions ? "REPLACE ('' AS harnessVersion)" : ""} FROM ${calls}) WHERE inputTokens > 0`;
  const sessions = perSessionSql(
    `count() AS sessionCalls, sum(inputTokens) AS input, sum(cachedInputTokens) AS cached,
    countIf(previousId != '') AS expected, countIf(previousId != '' AND cachedInputTokens = 0) AS cold,
    countIf(cacheCause != '') AS broken, sum(lostTokens) AS lost`,
    byRelease(sql),
  );
  const rows = await db.rows<Totals>(
    `SELECT
      ${RELEASE}, sum(sessionCalls) AS calls, sum(broken) AS breaks, min(sessionStart) AS start,
      ${momentsSql("cached", "input")} AS tokens, ${momentsSql("cold", "expected")} AS misses
    FROM ${sessions}
    GROUP BY ${RELEASE}
    ORDER BY sum(lost) DESC, calls DESC, ${RELEASE}
    ${PAGE_SQL}`,
    { ...params, ...page },
  );
  const priced = pricedBreaks(filter, cards);
  const causes = rows.some(({ breaks }) => breaks > 0)
    ? await db.rows<CauseRow>(
        `SELECT * EXCEPT (lost, last), lost AS lostTokens, last.2 AS sessionId, last.3 AS eventId
        FROM (
          SELECT ${RELEASE}, cacheCause AS cause, count() AS calls, sum(lostTokens) AS lost,
            sum(extraUsd) AS lostUsd, count(extraUsd) AS pricedCalls, max((time, sessionId, id)) AS last
          FROM ${byRelease(priced.sql)}
          GROUP BY ${RELEASE}, cause
        )
        ORDER BY lost DESC, cause`,
        priced.params,
      )
    : [];
  const causesOf = new Map(groupBy(causes, releaseKey).map((own) => [releaseKey(own[0]), own]));
  return rows.map((row) => toCacheHealth(row, causesOf.get(releaseKey(row)) ?? []));
}

function toCacheHealth({ tokens, misses, breaks: _, start, ...row }: Totals, causes: readonly CauseRow[]): CacheHealth {
  const allLost = sumOf(causes, ({ lostTokens }) => lostTokens);
  const isUnpriced = causes.length > 0 && causes.every(({ pricedCalls }) => pricedCalls === 0);
  return {
    ...row,
    firstCallAt: iso(start),
    sessions: tokens.units,
    inputTokens: tokens.x,
    cachedInputTokens: tokens.y,
    hitRate: clusteredRate(tokens, row.calls),
    expectedHits: misses.x,
    coldMisses: misses.y,
    coldMissRate: clusteredRate(misses, misses.x),
    lostTokens: allLost,
    lostUsd: isUnpriced || misses.x === 0 ? null : sumOf(causes, (cause) => cause.lostUsd ?? 0),
    causes: causes.map(({ cause, calls, lostTokens, lostUsd, pricedCalls, sessionId, eventId }) => ({
      cause,
      calls,
      lostTokens,
      share: lostTokens / Math.max(1, allLost),
      lostUsd,
      pricedCalls,
      remedy: CACHE_REMEDIES[cause],
      latest: { sessionId, eventId },
    })),
  };
}

export const cacheBreakSchema = z.object({
  time: z.iso.datetime(),
  sessionId: z.string(),
  eventId: z.string(),
  previousEventId: z.string().describe("The call whose prompt this one should have found in the cache"),
  ...releaseFields,
  cause: cacheCauseSchema,
  remedy: z.string(),
  lostTokens: z.number(),
  lostUsd,
  inputTokens: z.number(),
  cachedInputTokens: z.number(),
});
export type CacheBreak = z.infer<typeof cacheBreakSchema>;
export type BreakFilter = CallFilter & { cause?: CacheCause | undefined; eventId?: string | undefined };

/** The newest first. */
export async function listCacheBreaks(
  db: Database,
  filter: BreakFilter,
  page: Page,
  cards: readonly RateCard[] = [],
): Promise<CacheBreak[]> {
  const { sql, params } = pricedBreaks(filter, cards);
  const rows = await db.rows<Omit<CacheBreak, "time" | "remedy"> & { at: number }>(
    `SELECT
      toUnixTimestamp64Milli(time) AS at, sessionId, id AS eventId, previousId AS previousEventId, ${RELEASE},
      cacheCause AS cause, lostTokens, extraUsd AS lostUsd, inputTokens, cachedInputTokens
    FROM ${sql}
    WHERE ({wanted:String} = '' OR cacheCause = {wanted:String}) AND ({wantedId:String} = '' OR id = {wantedId:String})
    ORDER BY time DESC, sessionId, id
    ${PAGE_SQL}`,
    { ...params, ...page, wanted: filter.cause ?? "", wantedId: filter.eventId ?? "" },
  );
  return rows.map(({ at, ...row }) => ({ time: iso(at), ...row, remedy: CACHE_REMEDIES[row.cause] }));
}
