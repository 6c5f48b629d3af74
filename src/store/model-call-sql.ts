import { z } from "zod";
import { type Filter, rawCondition, type Sql } from "./filter.ts";

export type CallFilter = Omit<Filter, "tool" | "mcpServer" | "errorClass" | "groupId"> & {
  sessionId?: string | undefined;
};

/** The verdicts in the filter. A filter that was made for tool calls may hold more, which is ignored. */
export function checkedCalls(filter: CallFilter): Sql {
  const { from, to, service, environment, model, harnessVersion, label, sessionId } = filter;
  const { sql, params } = rawCondition({ from, to, service, environment, model, harnessVersion, label });
  const ofSession = sessionId === undefined ? "" : " AND sessionId = {sessionId:String}";
  return {
    sql: `(SELECT * FROM model_call_checks FINAL WHERE ${sql}${ofSession})`,
    params: { ...params, sessionId: sessionId ?? "" },
  };
}

const CACHE_TOKENS = "ifNull(cachedInputTokens, 0) + ifNull(cacheWriteTokens, 0)";
export const HAS_EXCESS_CACHE_SQL = `ifNull(${CACHE_TOKENS} > inputTokens, 0)`;
/** An input that is less than its own cached part was counted without it, as Anthropic's API counts. */
export const WHOLE_INPUT_SQL = `(inputTokens + ${HAS_EXCESS_CACHE_SQL} * (${CACHE_TOKENS}))`;

export const RELEASE_COLUMNS = ["service", "environment", "model", "harnessVersion"];
export const RELEASE = RELEASE_COLUMNS.join(", ");

/** A subquery with these sums of check totals for each release and session. One hash groups a fifth faster than five names do. */
export function perSessionSql(sums: string, totals: string): string {
  const key = `cityHash64(${RELEASE_COLUMNS.map((column) => `cityHash64(${column})`).join(", ")}, session)`;
  return `(
    SELECT ${RELEASE_COLUMNS.map((column) => `any(${column}) AS ${column}`).join(", ")}, ${sums}
    FROM (SELECT *, ${key} AS releaseSession FROM ${totals})
    GROUP BY releaseSession
  )`;
}

export const releaseFields = {
  service: z.string(),
  environment: z.string(),
  model: z.string(),
  harnessVersion: z.string().describe("Empty when the harness gave none"),
};

export const firstCallField = { firstCallAt: z.iso.datetime().describe("Of those counted here") };

export const stepSchema = z.object({ sessionId: z.string(), eventId: z.string() });
export type Step = z.infer<typeof stepSchema>;
