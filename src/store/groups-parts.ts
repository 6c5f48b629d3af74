import { OVERFLOW_FINGERPRINT } from "../classify/fingerprint.ts";
import type { ToolScope } from "../classify/group-links.ts";
import type { Failure } from "../classify/read-error.ts";
import { UNKNOWN } from "../events/error-classes.ts";
import { inBatches } from "../shared/batches.ts";
import { ALL_TIME, floorTo, MINUTE_MS, SECOND_MS } from "../shared/time.ts";
import type { Database, Params } from "./database.ts";
import type { Group } from "./groups.ts";
import { failureRows } from "./hourly/failure-hours.ts";

/** A ClickHouse server refuses much longer lists as a parameter. */
const IDS_PER_QUERY = 2000;
const TITLES_PER_QUERY = 200;

/** The groups that were given an Unknown error at or after `since`, by the store's clock. */
export async function listWrittenBugs(db: Database, since: number): Promise<(ToolScope & { groupId: string })[]> {
  const rows = await db.poll<[string, string, string, string]>(
    `SELECT DISTINCT service, environment, tool, groupId FROM tool_calls
    WHERE writtenAt >= fromUnixTimestamp64Milli({since:Int64}) AND errorClass = {unknown:String}`,
    { since, unknown: UNKNOWN },
  );
  return rows.map(([service, environment, tool, groupId]) => ({ service, environment, tool, groupId }));
}

/** The stack, or else the message, of each group's latest failure. A group whose calls have expired has none. */
export async function readLatestStacks(db: Database, groups: readonly Group[]): Promise<Map<string, string>> {
  const stacks = new Map<string, string>();
  for (const batch of inBatches(groups, IDS_PER_QUERY)) {
    const minutes = new Set(batch.map(({ lastSeen }) => floorTo(Date.parse(lastSeen), MINUTE_MS) / SECOND_MS));
    const rows = await db.tuples<[string, string]>(
      `SELECT groupId, argMax(if(errorStack = '', errorMessage, errorStack), time) FROM tool_calls
      WHERE toStartOfMinute(time) IN {minutes:Array(DateTime('UTC'))} AND groupId IN {ids:Array(String)}
      GROUP BY groupId`,
      { minutes: [...minutes], ids: batch.map(({ id }) => id) },
    );
    for (const [groupId, stack] of rows) stacks.set(groupId, stack);
  }
  return stacks;
}

/** A group's stored failures with one fingerprint, and one of them. */
export interface GroupPart extends Failure {
  key: string;
  fingerprint: string;
  program: string;
  declaredClass: string;
  calls: number;
}

/** Failures past the limit on groups were stored without their fingerprint, so their text stands for it. */
const PART_KEY = `if(fingerprint = '${OVERFLOW_FINGERPRINT}',
  toString(cityHash64(errorMessage, errorType, errorCode, errorStack, program, declaredClass)), fingerprint)`;

/** The largest first. */
export async function listGroupParts(db: Database, groupId: string, limit: number): Promise<GroupPart[]> {
  const texts = ["errorMessage", "errorType", "errorCode", "errorStack", "program", "declaredClass"];
  const { sql, params } = await failureRows(db, { ...ALL_TIME, groupId }, ["fingerprint", "tool", ...texts]);
  const rows = await db.tuples<[string, number, [string, string, string, string, string, string, string, string]]>(
    `SELECT ${PART_KEY} AS key, count() AS total,
      any((fingerprint, toString(tool), errorMessage, errorType, errorCode, errorStack, program, toString(declaredClass)))
    FROM ${sql}
    GROUP BY key ORDER BY total DESC, key LIMIT {limit:UInt32}`,
    { ...params, limit },
  );
  return rows.map(([key, calls, [fingerprint, tool, message, type, code, stack, program, declaredClass]]) => ({
    key,
    calls,
    fingerprint,
    ...{ tool, message, type, code, stack, program, declaredClass },
  }));
}

/** Writes corrected copies of the failures, which the rollups then find as they find any new row. */
function rewrite(db: Database, columns: string, rows: string, params: Params): Promise<void> {
  return db.command(
    `INSERT INTO tool_calls
    SELECT * EXCEPT (position) REPLACE (${columns}, now64(3) AS writtenAt, version + 1 AS version) FROM (${rows})`,
    params,
  );
}

/** Gives all stored failures of these groups to one group, under one title. It is safe to repeat. */
export async function moveGroups(db: Database, ids: readonly string[], intoId: string, title: string): Promise<void> {
  for (const batch of inBatches(ids, IDS_PER_QUERY)) {
    await rewrite(
      db,
      "{intoId:String} AS groupId, {title:String} AS title",
      `SELECT *, 0 AS position FROM tool_calls FINAL
      WHERE groupId IN {ids:Array(String)} AND (groupId != {intoId:String} OR title != {title:String})`,
      { ids: batch, intoId, title },
    );
  }
}

export interface PartMove {
  key: string;
  groupId: string;
  fingerprint: string;
  title: string;
}

/** Moves parts of a group, each to a group of its own choice. It is safe to repeat. */
export async function moveParts(db: Database, fromId: string, moves: readonly PartMove[]): Promise<void> {
  const hasOneTitle = moves.every(({ title }) => title === moves[0]?.title);
  for (const batch of inBatches(moves, hasOneTitle ? IDS_PER_QUERY : TITLES_PER_QUERY)) {
    const titles = (hasOneTitle ? batch.slice(0, 1) : batch).map(({ title }) => title);
    await rewrite(
      db,
      `{groupIds:Array(String)}[position] AS groupId, {fingerprints:Array(String)}[position] AS fingerprint,
        {titles:Array(String)}[${hasOneTitle ? 1 : "position"}] AS title`,
      `SELECT *, indexOf({keys:Array(String)}, ${PART_KEY}) AS position FROM tool_calls FINAL
      WHERE groupId = {fromId:String} AND position > 0
        AND (groupId != {groupIds:Array(String)}[position] OR title != {titles:Array(String)}[${hasOneTitle ? 1 : "position"}])`,
      {
        fromId,
        titles,
        keys: batch.map(({ key }) => key),
        groupIds: batch.map(({ groupId }) => groupId),
        fingerprints: batch.map(({ fingerprint }) => fingerprint),
      },
    );
  }
}
