import { z } from "zod";
import { UNKNOWN } from "../events/error-classes.ts";
import { iso } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { type Filter, PAGE_SQL, type Page, rawCondition, rollupRows } from "./filter.ts";
import { latestModelCalls } from "./recent.ts";

/** Sessions have no rollup, so a list reads raw rows. This many take about a tenth of a second. */
export const CALLS_PER_SESSION_LIST = 100_000;

export const SESSION_ORDERS = ["latest", "failures"] as const;
export type SessionOrder = (typeof SESSION_ORDERS)[number];

export const sessionSchema = z.object({
  id: z.string(),
  firstCallAt: z.iso.datetime().describe("Of its tool calls or, if it has none, of its model calls"),
  lastCallAt: z.iso.datetime(),
  calls: z.number().describe("Tool calls"),
  modelCalls: z.number().nullable().describe("Null under a filter that only tool calls can meet"),
  failures: z.number(),
  hiddenFailures: z.number().describe("Beside `failures`: calls reported as ok whose result was an error"),
  unknownFailures: z.number().describe("Hidden or not"),
  model: z.string().describe("Of its latest call"),
  harnessVersion: z.string().nullable(),
});
export type Session = z.infer<typeof sessionSchema>;

/** Where the range must start for it to hold about `CALLS_PER_SESSION_LIST` calls at most, of any kind. */
export async function startOfLatestCalls(db: Database, { from, to }: Filter): Promise<number> {
  const source = rollupRows({ from, to });
  const [start] = await db.tuples<[number]>(
    `SELECT toUnixTimestamp(time) * 1000 FROM ${source.sql}
    GROUP BY time
    QUALIFY sum(sum(calls)) OVER (ORDER BY time DESC) > {most:UInt32}
    ORDER BY time DESC LIMIT 1`,
    { ...source.params, most: CALLS_PER_SESSION_LIST },
  );
  const rest = { from: Math.max(from, start?.[0] ?? from), to };
  return (await latestModelCalls(db, rest, CALLS_PER_SESSION_LIST)).from;
}

type SessionRow = Pick<Session, "calls" | "modelCalls" | "failures" | "hiddenFailures" | "unknownFailures"> & {
  sessionId: string;
  first: number;
  last: number;
  lastModel: string;
  lastVersion: string;
};

/** Each figure counts the session's calls within the filter. */
export async function listSessions(db: Database, filter: Filter, order: SessionOrder, page: Page): Promise<Session[]> {
  const where = rawCondition(filter);
  const isOfTools = [filter.tool, filter.tools, filter.mcpServer, filter.errorClass, filter.groupId].some(
    (value) => value !== undefined,
  );
  const common = "sessionId, toUnixTimestamp64Milli(time) AS at, model, harnessVersion";
  const modelCalls = `UNION ALL SELECT ${common}, 0, '', false FROM model_calls FINAL WHERE ${where.sql}`;
  const rows = await db.rows<SessionRow>(
    `SELECT sessionId, argMin(at, (NOT isTool, at)) AS first, argMax(at, (isTool, at)) AS last,
      countIf(isTool) AS calls, ${isOfTools ? "NULL" : "countIf(NOT isTool)"} AS modelCalls,
      countIf(errorClass != '' AND NOT hidden) AS failures, countIf(hidden) AS hiddenFailures,
      countIf(errorClass = {unknown:String}) AS unknownFailures,
      argMax(model, (isTool, at)) AS lastModel, argMax(harnessVersion, (isTool, at)) AS lastVersion
    FROM (
      SELECT ${common}, 1 AS isTool, errorClass, hidden FROM tool_calls FINAL WHERE ${where.sql}
      ${isOfTools ? "" : modelCalls}
    )
    GROUP BY sessionId
    ORDER BY ${order === "failures" ? "failures + hiddenFailures DESC," : ""} last DESC, sessionId
    ${PAGE_SQL}`,
    { ...where.params, ...page, unknown: UNKNOWN },
  );
  return rows.map(({ sessionId, first, last, lastModel, lastVersion, ...counts }) => ({
    id: sessionId,
    firstCallAt: iso(first),
    lastCallAt: iso(last),
    ...counts,
    model: lastModel,
    harnessVersion: lastVersion || null,
  }));
}
