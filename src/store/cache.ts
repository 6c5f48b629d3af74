import { z } from "zod";
import { clusteredRate, rateSchema } from "../model/clustered-rate.ts";
import { CACHE_CAUSES, CACHE_REMEDIES, type CacheCause } from "../model/reasoning.ts";
import type { Moments } from "../shared/estimate.ts";
import { groupBy, sumOf } from "../shared/group-by.ts";
import { iso } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { EVERY_ROW, PAGE_SQL, type Page, type Sql } from "./filter.ts";
import { checkTotals } from "./hourly/check-hours.ts";
import type { Prices } from "./hourly/totals.ts";
import { momentsSql } from "./insights/scope.ts";
import {
  type CallFilter,
  firstCallField,
  perSessionSql,
  RELEASE,
  RELEASE_COLUMNS,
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
type Totals = Release & { calls: number; start: number; tokens: Moments; misses: Moments };
type CauseRow = Release & Step & Omit<CacheHealth["causes"][number], "share" | "remedy" | "latest">;

const releaseKey = ({ service, environment, model, harnessVersion }: Release): string =>
  JSON.stringify([service, environment, model, harnessVersion]);

/** The calls that broke the cache, with these columns too. `extraUsd` is what each cost, or null without a price. */
async function breakRows(db: Database, filter: CallFilter, columns: readonly string[], prices?: Prices): Promise<Sql> {
  const fault = ["cacheCause", "faultAt", "faultSession", "faultId", "lostSum", ...(prices ? ["lostUsdSum"] : [])];
  const query = { columns: [...RELEASE_COLUMNS, ...fault, ...columns], having: "cacheCause != ''", prices };
  const { sql, params } = await checkTotals(db, filter, query);
  return { sql: `(SELECT *, ${prices ? "lostUsdSum" : "NULL::Nullable(Float64)"} AS extraUsd FROM ${sql})`, params };
}

/** Those that lost the most tokens first. With `acrossVersions`, one row for each model. */
export async function listCacheHealth(
  db: Database,
  filter: CallFilter & { acrossVersions?: boolean },
  page: Page = EVERY_ROW,
  prices?: Prices,
): Promise<CacheHealth[]> {
  const { sql, params } = await checkTotals(db, filter, {
    columns: [
      ...[...RELEASE_COLUMNS, "session", "firstAt"],
      ...["inputSum", "cachedSum", "expectedHits", "coldMisses", "lostSum"],
    ],
    having: "hasInput",
  });
  const byRelease = (totals: string): string =>
    `(SELECT * ${filter.acrossVersions ? "REPLACE ('' AS harnessVersion)" : ""} FROM ${totals})`;
  const sessions = perSessionSql(
    `sum(calls) AS sessionCalls, sum(inputSum) AS input, sum(cachedSum) AS cached, sum(expectedHits) AS expected,
    sum(coldMisses) AS cold, sum(lostSum) AS lost,
    toUnixTimestamp64Milli(min(firstAt)) AS sessionStart`,
    byRelease(sql),
  );
  const totals = db.rows<Totals>(
    `SELECT
      ${RELEASE}, sum(sessionCalls) AS calls, min(sessionStart) AS start,
      ${momentsSql("cached", "input")} AS tokens, ${momentsSql("cold", "expected")} AS misses
    FROM ${sessions}
    GROUP BY ${RELEASE}
    ORDER BY sum(lost) DESC, calls DESC, ${RELEASE}
    ${PAGE_SQL}`,
    { ...params, ...page },
  );
  async function listCauses(): Promise<CauseRow[]> {
    const breaks = await breakRows(db, filter, ["hasInput"], prices);
    return db.rows(
      `SELECT * EXCEPT last, last.2 AS sessionId, last.3 AS eventId
      FROM (
        SELECT ${RELEASE}, cacheCause AS cause, count() AS calls, sum(lostSum) AS lostTokens,
          sum(extraUsd) AS lostUsd, count(extraUsd) AS pricedCalls, max((faultAt, faultSession, faultId)) AS last
        FROM ${byRelease(breaks.sql)} WHERE hasInput
        GROUP BY ${RELEASE}, cause
      )
      ORDER BY lostTokens DESC, cause`,
      breaks.params,
    );
  }
  const [rows, causes] = await Promise.all([totals, listCauses()]);
  const causesOf = new Map(groupBy(causes, releaseKey).map((own) => [releaseKey(own[0]), own]));
  return rows.map((row) => toCacheHealth(row, causesOf.get(releaseKey(row)) ?? []));
}

function toCacheHealth({ tokens, misses, start, ...row }: Totals, causes: readonly CauseRow[]): CacheHealth {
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
  prices?: Prices,
): Promise<CacheBreak[]> {
  const { sql, params } = await breakRows(db, filter, ["faultPreviousId", "inputSum", "cachedSum"], prices);
  const rows = await db.rows<Omit<CacheBreak, "time" | "remedy"> & { at: number }>(
    `SELECT
      toUnixTimestamp64Milli(faultAt) AS at, faultSession AS sessionId, faultId AS eventId,
      faultPreviousId AS previousEventId, ${RELEASE}, cacheCause AS cause, lostSum AS lostTokens, extraUsd AS lostUsd,
      inputSum AS inputTokens, cachedSum AS cachedInputTokens
    FROM ${sql}
    WHERE ({wanted:String} = '' OR cause = {wanted:String}) AND ({wantedId:String} = '' OR eventId = {wantedId:String})
    ORDER BY at DESC, sessionId, eventId
    ${PAGE_SQL}`,
    { ...params, ...page, wanted: filter.cause ?? "", wantedId: filter.eventId ?? "" },
  );
  return rows.map(({ at, ...row }) => ({ time: iso(at), ...row, remedy: CACHE_REMEDIES[row.cause] }));
}
