import type { Scope } from "../../events/common.ts";
import { INVALID_ARGUMENTS } from "../../model/invalid-arguments.ts";
import { MINUTE_MS } from "../../shared/time.ts";
import type { Database } from "../database.ts";
import { type Filter, rawCondition, rollupRows } from "../filter.ts";
import { failureRows } from "../hourly/failure-hours.ts";
import { callTotals } from "../hourly/label-hours.ts";
import { sessionKey } from "./scope.ts";

const MAX_ROWS = 200_000;
const REQUESTS_READ = 2000;
const STEP_MS = 5 * MINUTE_MS;
const IS_INVALID = `errorClass = '${INVALID_ARGUMENTS}'`;

export interface SampledCall extends Scope {
  tool: string;
  model: string;
  session: number;
  rule: string;
  message: string;
  /** Undefined when no arguments were recorded. */
  shape: unknown;
  backfill: boolean;
}

const SAMPLED_COLUMNS = [
  ...["service", "environment", "tool", "model", "harnessVersion", "sessionId", "id", "groupId"],
  ...["rule", "backfill", "argumentShape", "errorMessage"],
];

/** An even draw of calls, the same on every run. */
export async function sampleCalls(
  db: Database,
  filter: Filter,
  { limit, versions, groupIds }: { limit: number; versions?: readonly string[]; groupIds?: readonly string[] },
): Promise<SampledCall[]> {
  const where = rawCondition(filter);
  const { sql, params } = filter.errorClass
    ? await failureRows(db, filter, SAMPLED_COLUMNS)
    : { ...where, sql: `(SELECT * FROM tool_calls FINAL WHERE ${where.sql})` };
  const rows = await db.rows<Omit<SampledCall, "shape"> & { argumentShape: string }>(
    `SELECT service, environment, tool, model, ${sessionKey("sessionId")} AS session, rule, backfill, argumentShape,
      leftUTF8(errorMessage, 2000) AS message
    FROM ${sql}
    WHERE true ${versions ? "AND harnessVersion IN {versions:Array(String)}" : ""}
      ${groupIds ? "AND groupId IN {groupIds:Array(String)}" : ""}
    ORDER BY cityHash64(sessionId, id) LIMIT {limit:UInt32}`,
    { ...params, limit, versions: versions ?? [], groupIds: groupIds ?? [] },
  );
  return rows.map(({ argumentShape, ...row }) => ({
    ...row,
    shape: argumentShape ? JSON.parse(argumentShape) : undefined,
  }));
}

export interface ModelTotals extends Scope {
  tool: string;
  model: string;
  toolCalls: number;
  failures: number;
  sessions: number;
  lastFailureAt: number;
}

/** Each model's calls of each tool that refused any arguments. The filter's group narrows only the failures. */
export async function listModelTotals(db: Database, { groupId, ...filter }: Filter): Promise<ModelTotals[]> {
  const { sql, params } = await callTotals(db, { ...filter, errorClass: undefined });
  return db.rows(
    `WITH ${IS_INVALID} AND ({group:String} = '' OR groupId = {group:String}) AS isHit
    SELECT * EXCEPT ofTool FROM (
      SELECT service, environment, tool, model, sum(calls) AS toolCalls, sumIf(calls, isHit) AS failures,
        uniqExactArrayIf(failedSessions, isHit) AS sessions, toUnixTimestamp64Milli(maxIf(lastAt, isHit)) AS lastFailureAt,
        sum(failures) OVER (PARTITION BY service, environment, tool) AS ofTool
      FROM ${sql} GROUP BY service, environment, tool, model
    )
    WHERE ofTool > 0 LIMIT ${MAX_ROWS}`,
    { ...params, group: groupId ?? "" },
  );
}

/** One model's calls of one tool on one version. */
export interface VersionTotals extends Scope {
  tool: string;
  model: string;
  version: string;
  toolCalls: number;
  /** InvalidArguments, by group. */
  failures: Record<string, number>;
  /** The same with a session counted once an hour, so that a loop is no jump. */
  hits: Record<string, number>;
  first: number;
  last: number;
}

export function listVersionTotals(db: Database, filter: Filter): Promise<VersionTotals[]> {
  const { sql, params } = rawCondition(filter);
  const byGroup = (count: string): string => `sumMapIf(map(toString(groupId), ${count}), ${IS_INVALID})`;
  return db.rows(
    `SELECT service, environment, tool, model, harnessVersion AS version, sum(calls) AS toolCalls,
      ${byGroup("calls")} AS failures, ${byGroup("length(failedSessions)")} AS hits,
      toUnixTimestamp64Milli(min(firstAt)) AS first, toUnixTimestamp64Milli(max(lastAt)) AS last
    FROM tool_hours FINAL PREWHERE ${sql} AND harnessVersion != '' WHERE calls > 0
    GROUP BY service, environment, tool, model, version ORDER BY last DESC LIMIT ${MAX_ROWS}`,
    params,
  );
}

/** A model's calls in five minutes, on the release or on older versions, and the sessions that the groups hit. */
export interface ReleaseStep {
  start: number;
  model: string;
  isRelease: boolean;
  toolCalls: number;
  hits: number;
}

/** The oldest first. */
export function listReleaseSteps(
  db: Database,
  filter: Filter,
  of: { version: string; older: readonly string[]; groupIds: readonly string[] },
): Promise<ReleaseStep[]> {
  const { sql, params } = rollupRows(filter, STEP_MS);
  return db.rows(
    `SELECT intDiv(toUnixTimestamp(time) * 1000, ${STEP_MS}) * ${STEP_MS} AS start, model,
      toBool(harnessVersion = {version:String}) AS isRelease, sum(calls) AS toolCalls,
      uniqExactArrayIf(failedSessions, groupId IN {groupIds:Array(String)}) AS hits
    FROM ${sql} WHERE isRelease OR harnessVersion IN {older:Array(String)}
    GROUP BY start, model, isRelease ORDER BY start LIMIT ${MAX_ROWS}`,
    { ...params, version: of.version, older: of.older, groupIds: of.groupIds },
  );
}

/** The sizes that the tool's definition had in some requests on these versions. Empty when none was reported. */
export async function listDefinitionSizes(
  db: Database,
  { tool, ...filter }: Filter,
  versions: readonly string[],
): Promise<number[]> {
  const { sql, params } = rawCondition(filter);
  const rows = await db.tuples<[number]>(
    `SELECT DISTINCT JSONExtractUInt(body, 'toolsOffered', {tool:String}) AS size
    FROM (SELECT body FROM model_calls WHERE ${sql} AND harnessVersion IN {versions:Array(String)} LIMIT ${REQUESTS_READ})
    WHERE size > 0`,
    { ...params, tool, versions },
  );
  return rows.flat();
}
