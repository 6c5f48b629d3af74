import type { Database } from "../database.ts";
import type { Sql } from "../filter.ts";
import { pricedCallsSql } from "../insights/priced-calls.ts";
import type { CallFilter } from "../model-call-sql.ts";
import { ROOT_SESSION_SQL } from "../traffic.ts";
import { type TotalsQuery, totalsRows } from "./read.ts";
import type { HourlyTotals } from "./totals.ts";

const JUDGED = "reasoning != 'none' OR omitsEarlierTurns";

/** A call that broke the cache or lost reasoning is listed by itself, so it keeps a row of its own. */
const FAULT = {
  faultAt: "if(isFault, time, toDateTime64(0, 3, 'UTC'))",
  faultSession: "if(isFault, sessionId, '')",
  faultId: "if(isFault, id, '')",
  faultPreviousId: "if(isFault, previousId, '')",
  faultApi: "if(isFault, toString(api), '')",
  faultRefused: "toBool(isFault AND refused)",
};

const checks = (condition: string): string => `
  SELECT *, cityHash64(${ROOT_SESSION_SQL}) AS session, toBool(inputTokens > 0) AS hasInput,
    toBool(reasoning = 'lost') AS isLost, isLost OR cacheCause != '' OR notEmpty(lossSteps) AS isFault,
    ${Object.entries(FAULT).map(([column, sql]) => `${sql} AS ${column}`)}
  FROM model_call_checks FINAL WHERE ${condition}`;

/** What a lost token cost each call that broke the cache: the rate that the call paid, less the cached rate. */
function extraRates(condition: string, cards: string): string {
  const breaks = `SELECT sessionId, id FROM model_call_checks WHERE ${condition} AND cacheCause != ''`;
  return `
    SELECT sessionId AS pricedSession, id AS pricedId,
      greatest(0, (uncachedList + writtenList) / greatest(1, uncached + written) - cachedTokenList)
        * cost / nullIf(listCost, 0) AS extraRate
    FROM ${pricedCallsSql(`${condition} AND (sessionId, id) IN (${breaks})`, cards)}`;
}

/** Each session's reasoning and cache verdicts. */
export const CHECK_HOURS: HourlyTotals = {
  table: "check_hours",
  sources: ["model_call_checks", "model_calls"],
  rows: (condition, cards) =>
    cards
      ? `SELECT * FROM (${checks(condition)}) AS checks LEFT JOIN (${extraRates(condition, cards)}) AS rates
        ON checks.sessionId = rates.pricedSession AND checks.id = rates.pricedId`
      : checks(condition),
  dimensions: [
    ...["service", "environment", "model", "harnessVersion", "labels", "session", "hasInput"],
    ...["cacheCause", "isLost", "lossKinds", "lossStepIds", "lossSteps", ...Object.keys(FAULT)],
  ],
  measures: {
    firstAt: "min(time)",
    inputSum: "sum(inputTokens)",
    cachedSum: "sum(cachedInputTokens)",
    expectedHits: "countIf(previousId != '')",
    coldMisses: "countIf(previousId != '' AND cachedInputTokens = 0)",
    lostSum: "sum(lostTokens)",
    lostUsdSum: "sumIf(lostTokens * extraRate, cacheCause != '')",
    withReasoning: `countIf(${JUDGED})`,
    firstJudgedAt: `minIf(time, ${JUDGED})`,
    preserved: "countIf(reasoning = 'preserved')",
    cannotTell: "countIf(reasoning = 'unknown')",
    omitting: "countIf(omitsEarlierTurns)",
  },
  isPriced: true,
  variety: "sessionId",
};

/** The totals of the verdicts in the filter. A filter that was made for tool calls may hold more, which is ignored. */
export function checkTotals(db: Database, filter: CallFilter, query: TotalsQuery): Promise<Sql> {
  const { from, to, service, environment, model, harnessVersion, label, sessionId } = filter;
  // One session's rows are found by the raw table's index.
  const asked = { from, to, service, environment, model, harnessVersion, label, sessionId };
  return totalsRows(db, CHECK_HOURS, asked, { ...query, isAnswerable: sessionId === undefined });
}
