import { z } from "zod";
import { toolStateSchema } from "../events/tool-call.ts";
import { ALL_TIME, iso } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { type Filter, PAGE_SQL, type Page, rawCondition } from "./filter.ts";

const labels = z.record(z.string(), z.string());

export const storedCallSchema = z.object({
  id: z.string(),
  time: z.iso.datetime().describe("As its source gave it: the start or, for most transcripts and OTLP, the end"),
  startedAt: z.iso.datetime(),
  sessionId: z.string(),
  parentSessionId: z.string().nullable(),
  service: z.string(),
  environment: z.string(),
  tool: z.string(),
  model: z.string(),
  harnessVersion: z.string().nullable(),
  experiments: labels,
  labels,
  status: z.enum(["ok", "error"]).describe("As its source reported it"),
  hidden: z.boolean().describe("It was reported as ok, and its result was the `error`"),
  durationMs: z.number().nullable(),
  resultSize: z.number().nullable(),
  program: z.string().nullable(),
  argumentShape: z.unknown(),
  arguments: z.unknown().describe("Kept for failed calls only, redacted and bounded"),
  toolState: toolStateSchema.nullable().describe("What a failing tool attached, redacted and bounded"),
  error: z
    .object({
      class: z.string(),
      rule: z.string(),
      groupId: z.string(),
      title: z.string(),
      message: z.string(),
      type: z.string(),
      code: z.string(),
      stack: z.string(),
    })
    .nullable(),
});
export type StoredCall = z.infer<typeof storedCallSchema>;

export type CallRow = Omit<
  StoredCall,
  "time" | "startedAt" | "status" | "argumentShape" | "arguments" | "toolState" | "error"
> & {
  at: number;
  start: number;
  argumentShape: string;
  arguments: string;
  toolState: string;
  error: NonNullable<StoredCall["error"]>;
};

/** When a call began, in milliseconds. */
export const START_SQL =
  "greatest(0, toUnixTimestamp64Milli(time) - toInt64(round(timeIsEnd * ifNull(durationMs, 0))))";

/** The order in which calls were made. Those with one time keep the order in which they were sent. */
export const CALL_ORDER_SQL = `${START_SQL}, time, receivedAt, arrivalIndex, sessionId, id`;

export const SELECT_CALLS = `
  SELECT id, toUnixTimestamp64Milli(time) AS at, ${START_SQL} AS start,
    sessionId, parentSessionId, service, environment, tool, model,
    harnessVersion, experiments, labels, durationMs, resultSize, program, argumentShape, arguments, toolState, hidden,
    map('class', toString(errorClass), 'rule', toString(rule), 'groupId', groupId, 'title', title,
      'message', errorMessage, 'type', errorType, 'code', errorCode, 'stack', errorStack) AS error
  FROM tool_calls FINAL`;

export function toCall({ at, start, error, ...row }: CallRow): StoredCall {
  return {
    ...row,
    time: iso(at),
    startedAt: iso(start),
    parentSessionId: row.parentSessionId || null,
    harnessVersion: row.harnessVersion || null,
    program: row.program || null,
    status: error.class && !row.hidden ? "error" : "ok",
    argumentShape: row.argumentShape ? JSON.parse(row.argumentShape) : null,
    arguments: row.arguments ? JSON.parse(row.arguments) : null,
    toolState: row.toolState ? JSON.parse(row.toolState) : null,
    error: error.class ? error : null,
  };
}

export interface FailureFilter extends Filter {
  /** Text that the error message must hold, in any case. */
  search?: string | undefined;
}

/** Failed calls, the newest first. */
export async function listFailures(db: Database, filter: FailureFilter, page: Page): Promise<StoredCall[]> {
  const where = rawCondition({ ...filter, from: await startOfNewest(db, filter, page) });
  const rows = await db.rows<CallRow>(
    `${SELECT_CALLS}
    WHERE ${where.sql} AND errorClass != '' AND positionCaseInsensitiveUTF8(errorMessage, {search:String}) > 0
    ORDER BY time DESC, sessionId, id
    ${PAGE_SQL}`,
    { ...where.params, ...page, search: filter.search ?? "" },
  );
  return rows.map(toCall);
}

/** The rollups tell how far back the page reaches, which spares reading the raw rows of the whole range. */
async function startOfNewest(db: Database, filter: FailureFilter, page: Page): Promise<number> {
  if (filter.search || filter.label) return filter.from;
  const where = rawCondition(filter);
  const hours = await db.tuples<[start: number, failures: number]>(
    `SELECT toUnixTimestamp(time) * 1000, sum(calls) FROM tool_hours FINAL
    PREWHERE ${where.sql} AND errorClass != '' WHERE lastAt < fromUnixTimestamp64Milli({to:Int64})
    GROUP BY time ORDER BY time DESC`,
    where.params,
  );
  let needed = page.offset + page.limit;
  for (const [start, failures] of hours) {
    needed -= failures;
    if (needed <= 0) return start;
  }
  return filter.from;
}

/** A session's calls in the order that they were made. */
export async function listSessionCalls(
  db: Database,
  sessionId: string,
  page: Page,
  filter: Filter = ALL_TIME,
): Promise<StoredCall[]> {
  const where = rawCondition(filter);
  const rows = await db.rows<CallRow>(
    `${SELECT_CALLS} WHERE sessionId = {sessionId:String} AND ${where.sql} ORDER BY ${CALL_ORDER_SQL} ${PAGE_SQL}`,
    { ...where.params, ...page, sessionId },
  );
  return rows.map(toCall);
}
