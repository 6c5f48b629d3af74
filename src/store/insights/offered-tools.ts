import type { UnofferedTool } from "../../model/advice.ts";
import type { Database } from "../database.ts";
import { rawCondition } from "../filter.ts";
import { ROOT_SESSION_SQL } from "../traffic.ts";
import { pricedCalls, type RateCard } from "./priced-calls.ts";
import { type BySession, bySessionSql, CHARACTERS_PER_TOKEN, type InsightFilter } from "./scope.ts";

const TOOLS_LISTED = 1000;
const OFFERED = "JSONExtract(body, 'toolsOffered', 'Map(String, UInt64)')";
const CALLED = "JSONExtract(body, 'toolsCalled', 'Array(String)')";

export interface ToolOffer {
  tool: string;
  services: string[];
  sessions: number;
  sessionsUsing: number;
  /** The requests that offered it, and all the requests of those sessions that offered any tool. */
  offers: number;
  requests: number;
  definitionTokens: number;
  unusedTokens: number;
  /** The sessions that paid for it and never used it, each with its subagents, and a few of them. */
  unusedIn: number;
  unusedInIds: string[];
  /** Definitions open the request, so they are billed as cached whenever anything is. */
  unusedUsd: number | null;
}

export function listToolOffers(db: Database, filter: InsightFilter, cards: readonly RateCard[]): Promise<ToolOffer[]> {
  const calls = pricedCalls(filter, cards);
  return db.rows(
    `SELECT tool, groupUniqArray(service) AS services, count() AS sessions,
      countIf(isUsed) AS sessionsUsing, sum(times) AS offers, sum(chances) AS requests,
      round(sum(tokens) / offers) AS definitionTokens, round(sumIf(tokens, NOT isUsed)) AS unusedTokens,
      sumIf(usd, NOT isUsed) AS unusedUsd,
      uniqExactIf(rootId, NOT isUsed) AS unusedIn, arraySort(groupUniqArrayIf(5)(rootId, NOT isUsed)) AS unusedInIds
    FROM (
      SELECT service, sessionId, any(root) AS rootId, offer.1 AS tool, sum(alike) AS times, any(sessionRequests) AS chances,
        sum(alike * offer.2) / ${CHARACTERS_PER_TOKEN} AS tokens, sum(rates * offer.2) / ${CHARACTERS_PER_TOKEN} AS usd,
        has(any(named), tool) OR (sessionId, tool) IN (SELECT sessionId, tool FROM tool_calls WHERE ${rawCondition(filter).sql}) AS isUsed
      FROM (
        SELECT service, sessionId, JSONExtractRaw(body, 'toolsOffered') AS offered, count() AS alike,
          any(${ROOT_SESSION_SQL}) AS root,
          sum(if(cached > 0, cachedCost / cached, (uncachedCost + writtenCost) / greatest(1, input))) AS rates,
          sum(alike) OVER (PARTITION BY sessionId) AS sessionRequests,
          groupUniqArrayArray(groupUniqArrayArray(${CALLED})) OVER (PARTITION BY sessionId) AS named
        FROM ${calls.sql} WHERE offered NOT IN ('', '{}')
        GROUP BY service, sessionId, offered
      )
      ARRAY JOIN JSONExtractKeysAndValues(offered, 'UInt64') AS offer
      GROUP BY service, sessionId, tool
    )
    GROUP BY tool ORDER BY unusedTokens DESC, tool LIMIT ${TOOLS_LISTED}`,
    calls.params,
  );
}

export type UnofferedCalls = UnofferedTool & { callsBySession: BySession; groupIds: string[] };

/** A call shows as unoffered in the request that made it, in the error that it got, or in both: it counts once. */
export function listUnofferedTools(
  db: Database,
  filter: InsightFilter,
  messages: readonly string[],
): Promise<UnofferedCalls[]> {
  const { sql, params } = rawCondition(filter);
  return db.rows(
    `SELECT tool, model, sum(found) AS calls, count() AS sessions,
      ${bySessionSql("rootId", "found")} AS callsBySession, groupUniqArrayArray(5)(groups) AS groupIds
    FROM (
      SELECT any(root) AS rootId, tool, model, greatest(countIf(isRequest), countIf(NOT isRequest)) AS found,
        groupUniqArrayIf(failure, NOT isRequest) AS groups
      FROM (
        SELECT sessionId, ${ROOT_SESSION_SQL} AS root, '' AS failure, model, 1 AS isRequest,
          arrayJoin(arrayFilter(name -> NOT mapContains(${OFFERED}, name), ${CALLED})) AS tool
        FROM model_calls FINAL WHERE ${sql} AND JSONHas(body, 'toolsOffered')
        UNION ALL
        SELECT sessionId, ${ROOT_SESSION_SQL}, toString(groupId), model, 0, tool FROM tool_calls FINAL
        WHERE ${sql} AND errorClass IN ('InvalidArguments', 'Unknown')
          AND multiSearchAnyCaseInsensitive(substring(errorMessage, 1, 200), {messages:Array(String)})
      )
      GROUP BY sessionId, tool, model
    )
    GROUP BY tool, model ORDER BY calls DESC, tool, model LIMIT ${TOOLS_LISTED}`,
    { ...params, messages },
  );
}
