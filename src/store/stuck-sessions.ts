import { z } from "zod";
import { iso } from "../shared/time.ts";
import { CALL_ORDER_SQL } from "./calls.ts";
import type { Database } from "./database.ts";
import { EVERY_ROW, type Filter, PAGE_SQL, type Page, rawCondition } from "./filter.ts";

/** An agent that tries one thing this often, and always fails the same way, is not going to get anywhere. */
export const MIN_REPEATS = 8;
/** The same for failures with one error and the same arguments. */
export const ATTEMPT = "cityHash64(groupId, arguments)";

export const stuckSessionSchema = z.object({
  sessionId: z.string(),
  service: z.string(),
  environment: z.string(),
  tool: z.string(),
  model: z.string(),
  errorClass: z.string(),
  groupId: z.string(),
  title: z.string(),
  repeats: z.number().describe("Calls of the tool in a row with the same arguments and the same error"),
  firstAt: z.iso.datetime(),
  lastAt: z.iso.datetime(),
});
export type StuckSession = z.infer<typeof stuckSessionSchema>;

/** Runs of one failing call, the longest first. Any other outcome of the same tool ends a run. */
export async function listStuckSessions(db: Database, filter: Filter, page: Page = EVERY_ROW): Promise<StuckSession[]> {
  const { sql, params } = rawCondition(filter);
  const rows = await db.rows<Omit<StuckSession, "firstAt" | "lastAt"> & { first: number; last: number }>(
    `SELECT sessionId, service, environment, tool, model, errorClass, groupId, title, count() AS repeats,
      toUnixTimestamp64Milli(min(time)) AS first, toUnixTimestamp64Milli(max(time)) AS last
    FROM (
      SELECT time, sessionId, service, environment, tool, model, errorClass, groupId, title,
        ${ATTEMPT} AS attempt,
        row_number() OVER (PARTITION BY sessionId, tool ORDER BY ${CALL_ORDER_SQL})
          - row_number() OVER (PARTITION BY sessionId, tool, attempt ORDER BY ${CALL_ORDER_SQL}) AS run
      FROM tool_calls FINAL
      WHERE ${sql} AND (sessionId, tool) IN (
        SELECT sessionId, tool FROM tool_calls
        WHERE ${sql} AND errorClass != ''
        GROUP BY sessionId, tool, ${ATTEMPT}
        HAVING count() >= ${MIN_REPEATS}
      )
    )
    WHERE errorClass != ''
    GROUP BY sessionId, service, environment, tool, model, errorClass, groupId, title, attempt, run
    HAVING repeats >= ${MIN_REPEATS}
    ORDER BY repeats DESC, first, sessionId
    ${PAGE_SQL}`,
    { ...params, ...page },
  );
  return rows.map(({ first, last, ...row }) => ({ ...row, firstAt: iso(first), lastAt: iso(last) }));
}
