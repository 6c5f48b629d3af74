import type { Scope } from "../events/common.ts";
import type { LossKind } from "../sdk/exchange/digests.ts";
import type { TimeRange } from "../shared/time.ts";
import { type Database, onlyRow } from "./database.ts";
import { rawCondition } from "./filter.ts";
import { type CallFilter, checkedCalls } from "./model-call-sql.ts";
import type { Cell } from "./repair-evidence.ts";

/** Which calls each check judges, which of those failed it, and when a session counts as harmed. */
const CHECKS = {
  reasoning: {
    judged: "reasoning IN ('preserved', 'lost')",
    failed: "reasoning = 'lost'",
    harmed: "countIf(reasoning = 'lost') > 0",
  },
  cache: {
    judged: "previousId != ''",
    failed: "cacheCause != ''",
    // Most sessions miss once, after a pause.
    harmed: "sum(lostTokens) > 0.25 * sum(inputTokens)",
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
  const { judged, failed } = CHECKS[check];
  const { sql, params } = rawCondition(range);
  const rows = await db.rows<Omit<Trend, "periods"> & { periods: number[][] }>(
    `SELECT service, environment, model, arraySort(groupArray(period)) AS periods
    FROM (
      SELECT
        service, environment, model, intDiv(toUnixTimestamp64Milli(time), {stepMs:Int64}) * {stepMs:Int64} AS start,
        [
          start, toInt64(countIf(${judged})), toInt64(countIf(${failed})), toInt64(countIf(${failed} AND NOT backfill)),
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

/** The sessions that have one value of a dimension. The slice with an empty dimension holds them all. */
export interface SessionSlice {
  dimension: string;
  value: string;
  sessions: number;
  harmed: number;
}

const MOST_SLICES = 500;

export function sliceSessions(db: Database, check: Check, filter: CallFilter): Promise<SessionSlice[]> {
  const { judged, harmed } = CHECKS[check];
  const { sql, params } = checkedCalls(filter);
  return db.rows(
    `SELECT trait.1 AS dimension, trait.2 AS value, count() AS sessions, countIf(isHarmed) AS harmed
    FROM (
      SELECT harnessVersion, any(labels) AS someLabels, any(experiments) AS someExperiments, ${harmed} AS isHarmed
      FROM ${sql} WHERE ${judged}
      GROUP BY sessionId, harnessVersion
    )
    ARRAY JOIN arrayConcat(
      [('', ''), ('harnessVersion', harnessVersion::String)],
      someLabels::Array(Tuple(String, String)), someExperiments::Array(Tuple(String, String))
    ) AS trait
    GROUP BY dimension, value
    HAVING harmed > 0
    ORDER BY harmed DESC, dimension, value
    LIMIT ${MOST_SLICES}`,
    params,
  );
}

/** The check's calls and failures for each harness version and model. */
export function countChecksByVersion(db: Database, check: Check, filter: CallFilter): Promise<Cell[]> {
  const { judged, failed } = CHECKS[check];
  const { sql, params } = checkedCalls(filter);
  return db.rows(
    `SELECT
      harnessVersion AS version, model, count() AS calls, countIf(${failed}) AS failures,
      uniqExactIf(sessionId, ${failed}) AS sessions, toUnixTimestamp64Milli(min(time)) AS firstCallAt,
      toUnixTimestamp64Milli(minIf(time, ${failed})) AS firstFailureAt,
      toUnixTimestamp64Milli(maxIf(time, ${failed})) AS lastFailureAt
    FROM ${sql} WHERE ${judged}
    GROUP BY version, model ORDER BY version, model`,
    params,
  );
}

/** The kinds of loss in the range, the most common first. */
export async function listLossKinds(db: Database, filter: CallFilter): Promise<LossKind[]> {
  const { sql, params } = checkedCalls(filter);
  const query = `SELECT arrayJoin(lossKinds) AS kind FROM ${sql} GROUP BY kind ORDER BY count() DESC, kind`;
  return (await db.tuples<[LossKind]>(query, params)).flat();
}
