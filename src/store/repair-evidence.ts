import { MINUTE_MS, type TimeRange } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { type Filter, rollupRows, type Sql } from "./filter.ts";

/** Some calls, and which of their failures count. Null stands for any. */
export interface Target {
  service: string;
  environment: string;
  tool: string | null;
  model: string | null;
  errorClass: string | null;
  /** When given, it alone says which failures count, since a group can change its class. */
  groupId: string | null;
}

export function callsOf({ service, environment, tool, model }: Target, range: TimeRange): Filter {
  return { service, environment, tool: tool ?? undefined, model: model ?? undefined, from: range.from, to: range.to };
}

export function failuresOf(target: Target, range: TimeRange): Filter {
  const which = target.groupId ? { groupId: target.groupId } : { errorClass: target.errorClass ?? undefined };
  return { ...callsOf(target, range), ...which };
}

/** The condition that a row, raw or rolled up, is one of the target's failures. */
export function isHit({ groupId, errorClass }: Target): Sql {
  if (groupId !== null) return { sql: "groupId = {hit:String}", params: { hit: groupId } };
  return {
    sql: errorClass === null ? "errorClass != ''" : "errorClass = {hit:String}",
    params: { hit: errorClass ?? "" },
  };
}

/** Steps are counted from the start of the range. One without calls is left out. */
export async function countByStep(
  db: Database,
  target: Target,
  range: TimeRange,
  stepMs: number,
): Promise<{ step: number; calls: number; failures: number }[]> {
  const [source, hit] = [rollupRows(callsOf(target, range), MINUTE_MS), isHit(target)];
  const rows = await db.tuples<[number, number, number]>(
    `SELECT intDiv(toUnixTimestamp(time) * 1000 - {from:Int64}, {stepMs:Int64}) AS step, sum(calls), sumIf(calls, ${hit.sql})
    FROM ${source.sql}
    GROUP BY step ORDER BY step`,
    { ...source.params, ...hit.params, from: range.from, stepMs },
  );
  return rows.map(([step, calls, failures]) => ({ step, calls, failures }));
}

/** The traffic of one harness version on one model. Calls that name no version have an empty one. */
export interface Cell {
  version: string;
  model: string;
  calls: number;
  failures: number;
  sessions: number;
  firstCallAt: number;
  /** Zero without failures. */
  firstFailureAt: number;
  lastFailureAt: number;
}

export async function countByVersion(db: Database, target: Target, range: TimeRange): Promise<Cell[]> {
  const [source, hit] = [rollupRows(callsOf(target, range)), isHit(target)];
  const rows = await db.rows<Omit<Cell, "calls"> & { total: number }>(
    `SELECT harnessVersion AS version, model, sum(calls) AS total, sumIf(calls, ${hit.sql}) AS failures,
      uniqExactArrayIf(failedSessions, ${hit.sql}) AS sessions,
      toUnixTimestamp64Milli(min(firstAt)) AS firstCallAt,
      toUnixTimestamp64Milli(minIf(firstAt, ${hit.sql})) AS firstFailureAt,
      toUnixTimestamp64Milli(maxIf(lastAt, ${hit.sql})) AS lastFailureAt
    FROM ${source.sql}
    GROUP BY version, model ORDER BY version, model`,
    { ...source.params, ...hit.params },
  );
  return rows.map(({ total, ...cell }) => ({ ...cell, calls: total }));
}
