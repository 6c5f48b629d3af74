import { z } from "zod";
import { clusteredRate, rateSchema } from "../model/clustered-rate.ts";
import { CACHE_CAUSES, type CacheCause } from "../model/reasoning.ts";
import type { Moments } from "../shared/estimate.ts";
import { iso } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { EVERY_ROW, PAGE_SQL, type Page } from "./filter.ts";
import { momentsSql } from "./insights/scope.ts";
import { type CallFilter, checkedCalls, perSessionSql, RELEASE, releaseFields } from "./model-call-sql.ts";

export const cacheCauseSchema = z.enum(Object.keys(CACHE_CAUSES) as CacheCause[]);

export const cacheHealthSchema = z.object({
  ...releaseFields,
  calls: z.number().describe("Calls that reported their use of the cache"),
  sessions: z.number(),
  inputTokens: z.number(),
  cachedInputTokens: z.number(),
  hitRate: rateSchema.describe("The share of input tokens that were read from the cache"),
  expectedHits: z.number().describe("Calls that went on from an earlier one, and so should have hit"),
  coldMisses: z.number().describe("Those of them that read nothing from the cache"),
  coldMissRate: rateSchema,
  lostTokens: z.number().describe("Tokens that should have been read from the cache and were not"),
  causes: z.array(z.object({ cause: cacheCauseSchema, calls: z.number(), lostTokens: z.number() })),
});
export type CacheHealth = z.infer<typeof cacheHealthSchema>;

type Totals = Pick<CacheHealth, keyof typeof releaseFields | "calls"> & {
  tokens: Moments;
  misses: Moments;
  breaksByCause: Record<CacheCause, number>;
  lostByCause: Record<CacheCause, number>;
};

/** Those that lost the most tokens first. With `acrossVersions`, one row for each model. */
export async function listCacheHealth(
  db: Database,
  filter: CallFilter & { acrossVersions?: boolean },
  page: Page = EVERY_ROW,
): Promise<CacheHealth[]> {
  const { sql, params } = checkedCalls(filter);
  const sessions = perSessionSql(
    `count() AS sessionCalls, sum(inputTokens) AS input, sum(cachedInputTokens) AS cached,
    countIf(previousId != '') AS expected, countIf(previousId != '' AND cachedInputTokens = 0) AS cold,
    groupArrayIf(cacheCause, cacheCause != '') AS causes, groupArrayIf(lostTokens, cacheCause != '') AS losses`,
    `(SELECT * ${filter.acrossVersions ? "REPLACE ('' AS harnessVersion)" : ""} FROM ${sql}) WHERE inputTokens > 0`,
  );
  const rows = await db.rows<Totals>(
    `SELECT
      ${RELEASE}, sum(sessionCalls) AS calls,
      ${momentsSql("cached", "input")} AS tokens, ${momentsSql("cold", "expected")} AS misses,
      sumMap(causes, arrayMap(cause -> 1, causes))::Map(String, UInt64) AS breaksByCause,
      sumMap(causes, losses)::Map(String, UInt64) AS lostByCause
    FROM ${sessions}
    GROUP BY ${RELEASE}
    ORDER BY arraySum(mapValues(lostByCause)) DESC, calls DESC, ${RELEASE}
    ${PAGE_SQL}`,
    { ...params, ...page },
  );
  return rows.map(toCacheHealth);
}

function toCacheHealth({ tokens, misses, breaksByCause, lostByCause, ...row }: Totals): CacheHealth {
  const causes = (Object.keys(breaksByCause) as CacheCause[])
    .map((cause) => ({ cause, calls: breaksByCause[cause], lostTokens: lostByCause[cause] ?? 0 }))
    .sort((a, b) => b.lostTokens - a.lostTokens);
  return {
    ...row,
    sessions: tokens.units,
    inputTokens: tokens.x,
    cachedInputTokens: tokens.y,
    hitRate: clusteredRate(tokens, row.calls),
    expectedHits: misses.x,
    coldMisses: misses.y,
    coldMissRate: clusteredRate(misses, misses.x),
    lostTokens: causes.reduce((sum, { lostTokens }) => sum + lostTokens, 0),
    causes,
  };
}

export const cacheBreakSchema = z.object({
  time: z.iso.datetime(),
  sessionId: z.string(),
  eventId: z.string(),
  previousEventId: z.string().describe("The call whose prompt this one should have found in the cache"),
  ...releaseFields,
  cause: cacheCauseSchema,
  lostTokens: z.number(),
  inputTokens: z.number(),
  cachedInputTokens: z.number(),
});
export type CacheBreak = z.infer<typeof cacheBreakSchema>;

/** The newest first. */
export async function listCacheBreaks(
  db: Database,
  filter: CallFilter & { cause?: CacheCause | undefined },
  page: Page,
): Promise<CacheBreak[]> {
  const { sql, params } = checkedCalls(filter);
  const rows = await db.rows<Omit<CacheBreak, "time"> & { at: number }>(
    `SELECT
      toUnixTimestamp64Milli(time) AS at, sessionId, id AS eventId, previousId AS previousEventId, ${RELEASE},
      cacheCause AS cause, lostTokens, inputTokens, cachedInputTokens
    FROM ${sql}
    WHERE cacheCause != '' AND ({wanted:String} = '' OR cacheCause = {wanted:String})
    ORDER BY time DESC, sessionId, id
    ${PAGE_SQL}`,
    { ...params, ...page, wanted: filter.cause ?? "" },
  );
  return rows.map(({ at, ...row }) => ({ time: iso(at), ...row }));
}
