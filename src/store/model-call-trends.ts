import type { Scope } from "../events/common.ts";
import type { LossKind } from "../sdk/exchange/digests.ts";
import type { TimeRange } from "../shared/time.ts";
import { type Database, onlyRow } from "./database.ts";
import { rawCondition, type Sql } from "./filter.ts";
import { type CallFilter, checkedCalls } from "./model-call-sql.ts";
import type { Cell } from "./repair-evidence.ts";
import { ROOT_SESSION_SQL } from "./traffic.ts";

/** Which calls each check applies to, and which of those failed it. */
export const CHECKS = {
  reasoning: {
    counted: "reasoning IN ('preserved', 'lost')",
    failed: "reasoning = 'lost'",
  },
  cache: {
    counted: "previousId != ''",
    failed: "cacheCause != ''",
  },
} as const;
export type Check = keyof typeof CHECKS;

/** From the first call that failed the check to the last. */
export async function spanOfFailures(db: Database, check: Check): Promise<TimeRange | undefined> {
  const { first, last } = await onlyRow<{ first: number; last: number }>(
    db,
    `SELECT toUnixTimestamp64Milli(min(time)) AS first, toUnixTimestamp64Milli(max(time)) AS last
    FROM model_call_checks WHERE ${CHECKS[check].failed}`,
  );
  return last > 0 ? { from: first, to: last + 1 } : undefined;
}

/** One model's calls in one step of time. */
export interface Period {
  start: number;
  calls: number;
  failures: number;
  /** Failures that were not imported as history. */
  liveFailures: number;
  firstFailureAt: number;
  inputTokens: number;
  cachedInputTokens: number;
}

export interface Trend extends Scope {
  model: string;
  /** Oldest first. One with no calls is left out. */
  periods: Period[];
}

/** For each model that failed the check in the range. */
export async function loadTrends(db: Database, check: Check, range: TimeRange, stepMs: number): Promise<Trend[]> {
  const { counted, failed } = CHECKS[check];
  const { sql, params } = rawCondition(range);
  const rows = await db.rows<Omit<Trend, "periods"> & { periods: number[][] }>(
    `SELECT service, environment, model, arraySort(groupArray(period)) AS periods
    FROM (
      SELECT
        service, environment, model, intDiv(toUnixTimestamp64Milli(time), {stepMs:Int64}) * {stepMs:Int64} AS start,
        [
          start, toInt64(countIf(${counted})), toInt64(countIf(${failed})), toInt64(countIf(${failed} AND NOT backfill)),
          toUnixTimestamp64Milli(minIf(time, ${failed})), toInt64(sum(inputTokens)), toInt64(sum(cachedInputTokens))
        ] AS period
      FROM model_call_checks FINAL
      WHERE ${sql} AND (service, environment, model) IN (
        SELECT service, environment, model FROM model_call_checks WHERE ${sql} AND ${failed}
      )
      GROUP BY service, environment, model, start
    )
    GROUP BY service, environment, model`,
    { ...params, stepMs },
  );
  return rows.map(({ periods, ...trend }) => ({ ...trend, periods: periods.map(toPeriod) }));
}

function toPeriod(values: readonly number[]): Period {
  const [start = 0, calls = 0, failures = 0, liveFailures = 0, firstFailureAt = 0, ...tokens] = values;
  const [inputTokens = 0, cachedInputTokens = 0] = tokens;
  return { start, calls, failures, liveFailures, firstFailureAt, inputTokens, cachedInputTokens };
}

/** The check's calls and failures for each harness version and model. */
export function countChecksByVersion(db: Database, check: Check, filter: CallFilter): Promise<Cell[]> {
  const { counted, failed } = CHECKS[check];
  const { sql, params } = checkedCalls(filter);
  return db.rows(
    `SELECT
      harnessVersion AS version, model, count() AS calls, countIf(${failed}) AS failures,
      uniqExactIf(${ROOT_SESSION_SQL}, ${failed}) AS sessions, toUnixTimestamp64Milli(min(time)) AS firstCallAt,
      toUnixTimestamp64Milli(minIf(time, ${failed})) AS firstFailureAt,
      toUnixTimestamp64Milli(maxIf(time, ${failed})) AS lastFailureAt
    FROM ${sql} WHERE ${counted}
    GROUP BY version, model ORDER BY version, model`,
    params,
  );
}

/** The check's calls, with the columns that `toolCallRows` gives a tool's. */
export function checkRows(check: Check, filter: CallFilter): Sql {
  const { counted, failed } = CHECKS[check];
  const { sql, params } = checkedCalls(filter);
  return {
    sql: `(
      SELECT time, id, ${ROOT_SESSION_SQL} AS session, '' AS tool, model, harnessVersion, labels, experiments, '' AS shape,
        '' AS command, ${failed} AS isHit, NOT isHit AS isSuccess, false AS hasResultSize, '' AS groupId, '' AS errorClass,
        '' AS symptom
      FROM ${sql} WHERE ${counted}
    )`,
    params,
  };
}

export async function countFailedSessions(db: Database, check: Check, filter: CallFilter): Promise<number> {
  const { sql, params } = checkedCalls(filter);
  const query = `SELECT uniqExact(${ROOT_SESSION_SQL}) AS sessions FROM ${sql} WHERE ${CHECKS[check].failed}`;
  return (await onlyRow<{ sessions: number }>(db, query, params)).sessions;
}

/** The kinds of loss in the range, the most common first. */
export async function listLossKinds(db: Database, filter: CallFilter): Promise<LossKind[]> {
  const { sql, params } = checkedCalls(filter);
  const query = `SELECT arrayJoin(lossKinds) AS kind FROM ${sql} GROUP BY kind ORDER BY count() DESC, kind`;
  return (await db.tuples<[LossKind]>(query, params)).flat();
}
