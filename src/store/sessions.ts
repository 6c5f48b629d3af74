import { z } from "zod";
import { UNKNOWN } from "../events/error-classes.ts";
import { iso } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { type Filter, PAGE_SQL, type Page, rawCondition, rollupRows } from "./filter.ts";

/** Sessions have no rollup, so a list reads raw rows. This many take about a tenth of a second. */
export const CALLS_PER_SESSION_LIST = 100_000;

export const SESSION_ORDERS = ["latest", "failures"] as const;
export type SessionOrder = (typeof SESSION_ORDERS)[number];

export const sessionSchema = z.object({
  id: z.string(),
  firstCallAt: z.iso.datetime(),
  lastCallAt: z.iso.datetime(),
  calls: z.number(),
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
  return Math.max(from, start?.[0] ?? from);
}

type SessionRow = Pick<Session, "calls" | "failures" | "hiddenFailures" | "unknownFailures"> & {
  sessionId: string;
  first: number;
  last: number;
  lastModel: string;
  lastVersion: string;
};

/** Each figure counts the session's calls within the filter. */
export async function listSessions(db: Database, filter: Filter, order: SessionOrder, page: Page): Promise<Session[]> {
  const where = rawCondition(filter);
  const rows = await db.rows<SessionRow>(
    `SELECT sessionId, toUnixTimestamp64Milli(min(time)) AS first, toUnixTimestamp64Milli(max(time)) AS last,
      count() AS calls, countIf(errorClass != '' AND NOT hidden) AS failures, countIf(hidden) AS hiddenFailures,
      countIf(errorClass = {unknown:String}) AS unknownFailures,
      argMax(model, time) AS lastModel, argMax(harnessVersion, time) AS lastVersion
    FROM tool_calls FINAL
    WHERE ${where.sql}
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
