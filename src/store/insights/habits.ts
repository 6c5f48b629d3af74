import { UNKNOWN_MODEL } from "../../events/common.ts";
import { TRAITS } from "../../model/traits.ts";
import type { Moments } from "../../shared/estimate.ts";
import type { Database } from "../database.ts";
import { rawCondition } from "../filter.ts";
import { WHOLE_INPUT_SQL } from "../model-call-sql.ts";
import { ROOT_SESSION_SQL } from "../traffic.ts";
import { type BySession, bySessionSql, type InsightFilter, momentsSql } from "./scope.ts";

export interface TraitCount {
  service: string;
  model: string;
  tool: string;
  traits: string[];
  calls: number;
  /** Calls that the user refused or cancelled say nothing of the tool or the model. */
  aborted: number;
  failures: number;
  /** Only for calls that show a shell habit. */
  habitsBySession: BySession;
  failuresBySession: BySession;
  groupIds: string[];
}

export function listTraitCounts(db: Database, filter: InsightFilter): Promise<TraitCount[]> {
  const { sql, params } = rawCondition(filter);
  const isFailure = "(errorClass NOT IN ('', 'UserAborted'))";
  const isHabit = `arrayExists(trait -> startsWith(trait, '${TRAITS.habit}'), traits)`;
  return db.rows(
    `SELECT service, model, tool, traits, count() AS calls,
      countIf(errorClass = 'UserAborted') AS aborted, countIf(errorClass != '') - aborted AS failures,
      ${bySessionSql(ROOT_SESSION_SQL, isHabit)} AS habitsBySession,
      ${bySessionSql(ROOT_SESSION_SQL, isFailure)} AS failuresBySession, topKIf(5)(groupId, ${isFailure}) AS groupIds
    FROM tool_calls FINAL WHERE ${sql}
    GROUP BY service, model, tool, traits ORDER BY calls DESC, model, tool`,
    params,
  );
}

export async function failuresBySession(
  db: Database,
  filter: InsightFilter,
  groupIds: readonly string[],
): Promise<Map<string, BySession>> {
  if (groupIds.length === 0) return new Map();
  const { sql, params } = rawCondition(filter);
  const rows = await db.rows<{ groupId: string; sessions: BySession }>(
    `SELECT groupId, ${bySessionSql(ROOT_SESSION_SQL, "1")} AS sessions
    FROM tool_calls FINAL WHERE ${sql} AND groupId IN {groupIds:Array(String)} GROUP BY groupId`,
    { ...params, groupIds },
  );
  return new Map(rows.map(({ groupId, sessions }) => [groupId, sessions]));
}

export interface TurnTotals {
  agent: string;
  idle: Moments;
  unchecked: Moments;
  idleBySession: BySession;
  uncheckedBySession: BySession;
}

/**
 * A turn starts with a user's message, or after a response that called no tool. Where a session shows neither, it is
 * one turn, and nothing can be said of its ending idle. Nor can it of an edit followed by a command that was not sent.
 */
export function listTurnTotals(db: Database, filter: InsightFilter): Promise<TurnTotals[]> {
  const { sql, params } = rawCondition({ ...filter, model: undefined });
  return db.rows(
    `SELECT agent, ${momentsSql("idleTurns", "turns")} AS idle, ${momentsSql("uncheckedTurns", "editTurns")} AS unchecked,
      ${bySessionSql("session", "idleTurns")} AS idleBySession, ${bySessionSql("session", "uncheckedTurns")} AS uncheckedBySession
    FROM (
      SELECT agent, rootId AS session, countIf(isBounded) AS turns, countIf(isBounded AND NOT acted) AS idleTurns,
        countIf(lastEdit > greatest(lastLint, lastUnseen)) AS uncheckedTurns,
        countIf(lastEdit > 0 AND lastLint >= lastEdit) + uncheckedTurns AS editTurns
      FROM (
        SELECT any(root) AS rootId, argMaxIf(model, position, NOT starts) AS agent,
          max(starts OR ends) AS isBounded, max(acts) AS acted,
          maxIf(position, edits) AS lastEdit, maxIf(position, lints) AS lastLint, maxIf(position, unseen) AS lastUnseen
        FROM (
          SELECT *, row_number() OVER soFar AS position, sum(starts + ends) OVER soFar - ends AS turn
          FROM (
            SELECT cityHash64(sessionId) AS session, ${ROOT_SESSION_SQL} AS root, time, id, model,
              0 AS starts, 0 AS ends, 1 AS acts,
              errorClass = '' AND has(traits, '${TRAITS.edit}') AS edits, has(traits, '${TRAITS.lint}') AS lints,
              has(traits, '${TRAITS.unseen}') AS unseen
            FROM tool_calls FINAL WHERE ${sql}
            UNION ALL
            SELECT cityHash64(sessionId), ${ROOT_SESSION_SQL}, time, id, model,
              0, (JSONExtractRaw(body, 'toolsCalled') AS called) = '[]',
              called NOT IN ('', '[]'), 0, 0, 0
            FROM model_calls FINAL WHERE ${sql}
            UNION ALL
            SELECT cityHash64(sessionId), ${ROOT_SESSION_SQL}, time, id, model, 1, 0, 0, 0, 0, 0
            FROM other_events FINAL WHERE type = 'user_message' AND ${sql}
          )
          WINDOW soFar AS (PARTITION BY session ORDER BY time, starts DESC, ends, id ROWS UNBOUNDED PRECEDING)
        )
        GROUP BY session, turn HAVING min(starts) = 0
      )
      GROUP BY agent, session
    )
    GROUP BY agent`,
    params,
  );
}

export interface SwitchTotals {
  model: string;
  switches: number;
  switchesBySession: BySession;
  inputAfter: number;
  cachedAfter: number;
  inputOtherwise: number;
  cachedOtherwise: number;
}

const NAMED = `model != '${UNKNOWN_MODEL}'`;

/** A session's first request finds no cache either way, so it is on neither side. Nor is one with no cache count. */
export function listSwitchTotals(db: Database, filter: InsightFilter): Promise<SwitchTotals[]> {
  const { sql, params } = rawCondition({ ...filter, model: undefined });
  return db.rows(
    `SELECT model, countIf(isSwitch) AS switches, sumIf(input, isSwitch) AS inputAfter, sumIf(cached, isSwitch) AS cachedAfter,
      sumIf(input, NOT isSwitch) AS inputOtherwise, sumIf(cached, NOT isSwitch) AS cachedOtherwise,
      ${bySessionSql("root", "isSwitch")} AS switchesBySession
    FROM (
      SELECT model, ${ROOT_SESSION_SQL} AS root,
        if(cachedInputTokens IS NULL, 0, ifNull(${WHOLE_INPUT_SQL}, 0)) AS input, least(input, ifNull(cachedInputTokens, 0)) AS cached,
        previous != model AS isSwitch,
        lagInFrame(toString(model)) OVER (PARTITION BY sessionId ORDER BY time, id) AS previous
      FROM model_calls FINAL WHERE ${sql} AND ${NAMED}
    )
    WHERE previous != ''
    GROUP BY model HAVING switches > 0 ORDER BY switches DESC, model`,
    params,
  );
}

export interface SwitchFailures {
  model: string;
  after: Moments;
  otherwise: Moments;
}

/** Each model's failed tool calls, in conversations that another model began and in its own. */
export function listSwitchFailures(db: Database, filter: InsightFilter): Promise<SwitchFailures[]> {
  const { sql, params } = rawCondition({ ...filter, model: undefined });
  return db.rows(
    `SELECT model, ${momentsSql("failures", "calls * (model != opener)")} AS after,
      ${momentsSql("failures", "calls * (model = opener)")} AS otherwise
    FROM (
      SELECT model, sum(isCall) AS calls, sum(failed) AS failures,
        argMin(model, min(time)) OVER (PARTITION BY sessionId) AS opener
      FROM (
        SELECT sessionId, time, model, 1 AS isCall, errorClass != '' AS failed FROM tool_calls FINAL WHERE ${sql} AND ${NAMED}
        UNION ALL
        SELECT sessionId, time, model, 0, 0 FROM model_calls WHERE ${sql} AND ${NAMED}
      )
      GROUP BY sessionId, model
    )
    GROUP BY model`,
    params,
  );
}
