import type { Scope } from "../events/common.ts";
import { MINUTE_MS, type TimeRange } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { type Filter, rollupRows, type Sql } from "./filter.ts";

/** Some calls, and which of their failures count. Null stands for any. */
export interface Target {
  service: string;
  environment: string;
  tool: string | null;
  /** Narrows a target without a `tool` to these. */
  tools?: readonly string[] | undefined;
  model: string | null;
  errorClass: string | null;
  groupId: string | null;
}

export function callsOf({ service, environment, tool, tools, model }: Target, range: TimeRange): Filter {
  return {
    service,
    environment,
    tool: tool ?? undefined,
    tools,
    model: model ?? undefined,
    from: range.from,
    to: range.to,
  };
}

export function failuresOf(target: Target, range: TimeRange): Filter {
  return {
    ...callsOf(target, range),
    groupId: target.groupId ?? undefined,
    errorClass: target.errorClass ?? undefined,
  };
}

/** The condition that a row is one of the target's failures. */
export function isHit({ groupId, errorClass }: Target): Sql {
  const ofClass = errorClass === null ? "errorClass != ''" : "errorClass = {hitClass:String}";
  return {
    sql: groupId === null ? ofClass : `${ofClass} AND groupId = {hitGroup:String}`,
    params: { hitClass: errorClass ?? "", hitGroup: groupId ?? "" },
  };
}

/** Steps are counted from the start of the range. One without calls is left out. */
export async function countByStep(
  db: Database,
  target: Target,
  range: TimeRange,
  stepMs: number,
): Promise<{ step: number; calls: number; failures: number; sessions: number }[]> {
  const [source, hit] = [rollupRows(callsOf(target, range), MINUTE_MS), isHit(target)];
  const rows = await db.tuples<[number, number, number, number]>(
    `SELECT intDiv(toUnixTimestamp(time) * 1000 - {from:Int64}, {stepMs:Int64}) AS step, sum(calls), sumIf(calls, ${hit.sql}),
      uniqExactArrayIf(failedSessions, ${hit.sql})
    FROM ${source.sql}
    GROUP BY step ORDER BY step`,
    { ...source.params, ...hit.params, from: range.from, stepMs },
  );
  return rows.map(([step, calls, failures, sessions]) => ({ step, calls, failures, sessions }));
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

export interface ToolCell {
  version: string;
  tool: string;
  calls: number;
}

/** The busiest first. */
export async function countByTool(
  db: Database,
  { service, environment }: Scope,
  range: TimeRange,
): Promise<ToolCell[]> {
  const source = rollupRows({ service, environment, from: range.from, to: range.to });
  const rows = await db.tuples<[string, string, number]>(
    `SELECT harnessVersion, tool, sum(calls) AS total FROM ${source.sql}
    GROUP BY harnessVersion, tool ORDER BY total DESC, harnessVersion, tool`,
    source.params,
  );
  return rows.map(([version, tool, calls]) => ({ version, tool, calls }));
}
