import { PORTABLE } from "../../model/imported-id.ts";
import { TRAITS } from "../../model/traits.ts";
import { groupBy } from "../../shared/group-by.ts";
import { MINUTE_MS, type TimeRange } from "../../shared/time.ts";
import { type Database, onlyRow } from "../database.ts";
import { type Filter, rawCondition, rollupRows } from "../filter.ts";
import { failureRows } from "../hourly/failure-hours.ts";
import { callTotals } from "../hourly/label-hours.ts";
import { ATTEMPT } from "../stuck-sessions.ts";
import { sessionKey } from "./scope.ts";

const MAX_EVENTS = 100_000;
const MAX_EVENTS_PER_SESSION = 2000;
/** Enough to hold the model call that asked for the failed call, and the calls beside it. */
const LEAD_MS = 10 * MINUTE_MS;

const AT = "toUnixTimestamp64Milli(time)";
const SESSION = sessionKey("sessionId");

export interface SessionCall {
  kind: "call";
  time: number;
  durationMs: number | null;
  model: string;
  tool: string;
  program: string;
  /** Empty for a call that worked. */
  errorClass: string;
  groupId: string;
  /** The same for failures with one error and the same arguments. */
  attempt: number;
  isEdit: boolean;
  /** It is one of the failures that were asked about. */
  isAsked: boolean;
}

export interface SessionRequest {
  kind: "request";
  time: number;
  durationMs: number | null;
  model: string;
  tokens: number | null;
  toolsCalled: string[] | null;
}

export type SessionEvent = SessionCall | SessionRequest | { kind: "user"; time: number };

export interface Subagent extends TimeRange {
  calls: number;
  tokens: number | null;
}

export interface SessionRecord {
  key: number;
  hasId: boolean;
  isSubagent: boolean;
  isTranscript: boolean;
  /** It has more events than were read. */
  isCut: boolean;
  events: SessionEvent[];
  subagents: Subagent[];
}

export interface HitSession {
  /** Empty when the groups were drawn from together. */
  drawnFor: string;
  key: number;
  firstAt: number;
}

export interface Draw {
  groupIds: readonly string[];
  isByGroup: boolean;
  size: number;
  /** Over all groups. Every group gets its first session before any gets a second. */
  limit: number;
}

/** An even draw of the sessions that the groups hit, the same on every run. */
export async function sampleHitSessions(db: Database, filter: Filter, draw: Draw): Promise<HitSession[]> {
  const inGroups = "groupId IN {groupIds:Array(String)}";
  const { sql, params } = await failureRows(db, filter, ["groupId", "sessionId", "time"], inGroups);
  return db.rows(
    `SELECT drawnFor, key, firstAt FROM (
      SELECT ${draw.isByGroup ? "groupId" : "''"} AS drawnFor, ${SESSION} AS key, min(${AT}) AS firstAt,
        row_number() OVER (PARTITION BY drawnFor ORDER BY key) AS place
      FROM ${sql}
      GROUP BY drawnFor, key
    )
    WHERE place <= {size:UInt32} ORDER BY place, key, drawnFor LIMIT {limit:UInt32}`,
    { ...params, ...draw },
  );
}

type EventRow = Omit<SessionCall, "kind" | "time"> &
  Pick<SessionRequest, "tokens"> &
  Pick<SessionRecord, "key" | "hasId" | "isSubagent" | "isTranscript"> & { order: number; at: number; called: string };

function eventOf(row: EventRow): SessionEvent {
  const { order, at: time, durationMs, model, tool, program, errorClass, groupId, attempt, isEdit, isAsked } = row;
  if (order === 0) return { kind: "user", time };
  if (order === 2)
    return { kind: "call", time, durationMs, model, tool, program, errorClass, groupId, attempt, isEdit, isAsked };
  const toolsCalled = row.called ? JSON.parse(row.called) : null;
  return { kind: "request", time, durationMs, model, tokens: row.tokens, toolsCalled };
}

/**
 * The sessions' events, from just before each one's first failure until `until`. Past the limit on events, the last
 * sessions of the list are left out whole.
 */
export async function readSessions(
  db: Database,
  asked: Filter,
  hits: readonly HitSession[],
  until: number,
): Promise<SessionRecord[]> {
  const sessions = groupBy(hits, ({ key }) => key);
  const keys = sessions.map(([{ key }]) => key);
  const starts = sessions.map((own) => Math.min(...own.map(({ firstAt }) => firstAt)) - LEAD_MS);
  const isAsked = rawCondition(asked);
  const params = { ...isAsked.params, keys, starts, since: Math.max(0, Math.min(...starts)), until };
  const inRange = "time >= fromUnixTimestamp64Milli({since:Int64}) AND time < fromUnixTimestamp64Milli({until:Int64})";
  // PREWHERE drops rows before FINAL picks among them, which is safe for a column of the sort key.
  const inSessions = `PREWHERE ${SESSION} IN {keys:Array(UInt64)}
    WHERE ${inRange} AND ${AT} >= transform(${SESSION}, {keys:Array(UInt64)}, {starts:Array(Int64)}, toInt64(0))`;
  const common = `${SESSION} AS key, ${AT} AS at, id, model, toBool(NOT startsWith(sessionId, 'event:')) AS hasId,
    toBool(parentSessionId != '') AS isSubagent, toBool(startsWith(id, '${PORTABLE}')) AS isTranscript`;
  const noCall = "'', '', '', '', 0, false, false";
  const events = db.rows<EventRow>(
    `SELECT * EXCEPT (id, arrival) FROM (
      SELECT ${common}, 2 AS order, (receivedAt, arrivalIndex) AS arrival, durationMs, NULL AS tokens, '' AS called, tool, program, errorClass, groupId,
        if(errorClass = '', 0, toUInt32(${ATTEMPT})) AS attempt, toBool(has(traits, '${TRAITS.edit}')) AS isEdit,
        toBool(${isAsked.sql}) AS isAsked
      FROM tool_calls FINAL ${inSessions}
      UNION ALL
      SELECT ${common}, 1, (receivedAt, 0), durationMs, inputTokens + outputTokens, JSONExtractRaw(body, 'toolsCalled'), ${noCall}
      FROM model_calls FINAL ${inSessions}
      UNION ALL
      SELECT ${common}, 0, (receivedAt, 0), NULL, NULL, '', ${noCall}
      FROM other_events FINAL ${inSessions} AND type = 'user_message'
    )
    ORDER BY transform(key, {keys:Array(UInt64)}, arrayEnumerate({keys:Array(UInt64)}), toUInt32(0)),
      at, order, arrival, id
    LIMIT ${MAX_EVENTS_PER_SESSION} BY key LIMIT ${MAX_EVENTS}`,
    params,
  );
  const parent = sessionKey("parentSessionId");
  const ofChildren = `${inRange} AND parentSessionId NOT IN ('', sessionId) AND ${parent} IN {keys:Array(UInt64)}`;
  const childrenIn = (table: string): string =>
    `${table} FINAL PREWHERE sessionId IN (SELECT sessionId FROM ${table} WHERE ${ofChildren}) WHERE ${ofChildren}`;
  const ofSubagents = db.rows<Subagent & { key: number }>(
    `SELECT key, min(at) AS \`from\`, max(at) AS \`to\`, countIf(isCall) AS calls,
      if(count(used) > 0 AND count(used) = countIf(NOT isCall), sum(used), NULL) AS tokens
    FROM (
      SELECT ${parent} AS key, sessionId, ${AT} AS at, true AS isCall, NULL AS used
      FROM ${childrenIn("tool_calls")}
      UNION ALL
      SELECT ${parent}, sessionId, ${AT}, false, inputTokens + outputTokens FROM ${childrenIn("model_calls")}
    )
    GROUP BY key, sessionId LIMIT ${MAX_EVENTS}`,
    params,
  );
  const [rows, children] = await Promise.all([events, ofSubagents]);
  const subagents = new Map(groupBy(children, ({ key }) => key).map((own) => [own[0].key, own]));
  const whole = groupBy(rows, ({ key }) => key).slice(0, rows.length === MAX_EVENTS ? -1 : undefined);
  return whole.map((own) => ({
    key: own[0].key,
    hasId: own[0].hasId,
    isSubagent: own.some((row) => row.isSubagent),
    isTranscript: own.some((row) => row.isTranscript),
    isCut: own.length === MAX_EVENTS_PER_SESSION,
    events: own.map(eventOf),
    subagents: subagents.get(own[0].key) ?? [],
  }));
}

/** The services that reported a call that worked. */
export async function listServicesWithSuccesses(db: Database, range: TimeRange): Promise<string[]> {
  const { sql, params } = rollupRows({ from: range.from, to: range.to, errorClass: "" });
  return (await db.tuples<[string]>(`SELECT DISTINCT service FROM ${sql}`, params)).flat();
}

export async function countFailures(db: Database, filter: Filter): Promise<{ failures: number; sessions: number }> {
  const { sql, params } = await callTotals(db, filter);
  const totals = "sum(calls) AS failures, uniqExactArray(failedSessions) AS sessions";
  return onlyRow(db, `SELECT ${totals} FROM ${sql} WHERE errorClass != ''`, params);
}
