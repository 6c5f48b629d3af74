import { z } from "zod";
import { UNKNOWN } from "../events/error-classes.ts";
import { iso } from "../shared/time.ts";
import { CALL_ORDER_SQL, type CallRow, SELECT_CALLS, START_SQL, type StoredCall, toCall } from "./calls.ts";
import { type Database, onlyRow } from "./database.ts";
import { PAGE_SQL, type Page } from "./filter.ts";

/** Their ids go into one parameter, which a ClickHouse server limits to 128 KiB. */
export const MAX_SUBAGENTS = 400;

/** The calls of a session, and of any of its subagents. */
export interface Timeline {
  sessionIds: readonly string[];
  failedOnly: boolean;
}

const IN_SESSIONS = "sessionId IN {sessionIds:Array(String)}";
const SHOWN = `${IN_SESSIONS} AND (errorClass != '' OR NOT {failedOnly:Bool})`;

/** Subagents at any depth, the nearest first. It gives one more than `MAX_SUBAGENTS` when there are too many. */
export async function listSubagents(db: Database, sessionId: string): Promise<string[]> {
  const found = new Set([sessionId]);
  // A subagent that only hands work on makes no tool call, and is known by its model calls.
  const childrenIn = (table: string): string =>
    `SELECT sessionId, time FROM ${table} WHERE parentSessionId IN {parents:Array(String)}`;
  for (let parents = [sessionId]; parents.length > 0 && found.size <= MAX_SUBAGENTS + 1; ) {
    const children = await db.tuples<[string]>(
      `SELECT sessionId FROM (${childrenIn("tool_calls")} UNION ALL ${childrenIn("model_calls")})
      GROUP BY sessionId ORDER BY min(time), sessionId LIMIT ${MAX_SUBAGENTS + 2}`,
      { parents },
    );
    parents = children.flat().filter((id) => !found.has(id));
    for (const id of parents) found.add(id);
  }
  return [...found].slice(1, MAX_SUBAGENTS + 2);
}

export async function listTimelineCalls(db: Database, timeline: Timeline, page: Page): Promise<StoredCall[]> {
  const rows = await db.rows<CallRow>(`${SELECT_CALLS} WHERE ${SHOWN} ORDER BY ${CALL_ORDER_SQL} ${PAGE_SQL}`, {
    ...timeline,
    ...page,
  });
  return rows.map(toCall);
}

/** How many calls of the timeline come before this one. Undefined when it is not there. */
export async function positionOfCall(
  db: Database,
  timeline: Timeline,
  call: Pick<StoredCall, "sessionId" | "id">,
): Promise<number | undefined> {
  const [found] = await db.tuples<[number]>(
    `SELECT position - 1 FROM (
      SELECT sessionId, id, row_number() OVER (ORDER BY ${CALL_ORDER_SQL}) AS position
      FROM tool_calls FINAL WHERE ${SHOWN}
    )
    WHERE sessionId = {sessionId:String} AND id = {id:String}`,
    { ...timeline, ...call },
  );
  return found?.[0];
}

export const timelineTotalsSchema = z.object({
  calls: z.number(),
  failed: z.number().describe("Hidden or not"),
  unknownFailures: z.number(),
  subagents: z.number().describe("Those whose calls are counted here"),
  durationMs: z.number().describe("Of all the calls together"),
  startedAt: z.iso.datetime(),
  endedAt: z.iso.datetime(),
  models: z.array(z.string()),
  harnessVersions: z.array(z.string()),
  parentSessionId: z.string().nullable(),
});
export type TimelineTotals = z.infer<typeof timelineTotalsSchema>;

type TotalsRow = Omit<TimelineTotals, "durationMs" | "startedAt" | "endedAt" | "parentSessionId"> & {
  spent: number;
  first: number;
  last: number;
  parent: string;
};

/** Over every call of the session and these subagents. Null when they made none. */
export async function totalsOfTimeline(
  db: Database,
  sessionId: string,
  subagents: readonly string[],
): Promise<TimelineTotals | null> {
  const { spent, first, last, parent, ...counts } = await onlyRow<TotalsRow>(
    db,
    `SELECT count() AS calls, countIf(errorClass != '') AS failed,
      countIf(errorClass = {unknown:String}) AS unknownFailures,
      uniqExactIf(sessionId, sessionId != {sessionId:String}) AS subagents,
      sum(ifNull(durationMs, 0)) AS spent,
      min(${START_SQL}) AS first, max(${START_SQL} + toInt64(round(ifNull(durationMs, 0)))) AS last,
      arraySort(groupUniqArray(20)(model)) AS models,
      arraySort(groupUniqArrayIf(20)(harnessVersion, harnessVersion != '')) AS harnessVersions,
      maxIf(parentSessionId, sessionId = {sessionId:String}) AS parent
    FROM tool_calls FINAL WHERE ${IN_SESSIONS}`,
    { sessionIds: [sessionId, ...subagents], sessionId, unknown: UNKNOWN },
  );
  if (counts.calls === 0) return null;
  return { ...counts, durationMs: spent, startedAt: iso(first), endedAt: iso(last), parentSessionId: parent || null };
}
