import type { Database } from "../database.ts";
import { rawCondition, type Sql } from "../filter.ts";
import { MODEL_CALL_HOURS } from "../hourly/model-call-hours.ts";
import { totalsRows } from "../hourly/read.ts";
import { SESSION_HOURS } from "../hourly/session-hours.ts";
import { ROOT_SESSION_SQL } from "../traffic.ts";
import type { InsightFilter } from "./scope.ts";

// How sessions are put into units and arms, for every query of an experiment.

export interface ExperimentFilter extends Omit<InsightFilter, "model"> {
  /** Every experiment when absent. */
  names?: readonly string[] | undefined;
  /** Only these, as `findExperiments` gave them. */
  keys?: readonly number[] | undefined;
}

/** A number that JavaScript holds exactly, so that thousands fit in one parameter however long the names are. */
export const keySql = (names: string): string => `bitShiftRight(sipHash64(service, environment, ${names}), 11)`;
export const ARM_KEY_SQL = keySql("name, variant");

/** The condition that the experiment with this name is one of the filter's. */
export function isAsked({ names, keys }: ExperimentFilter, name: string): Sql {
  const conditions = [
    "true",
    names && `${name} IN {names:Array(String)}`,
    keys && `${keySql(name)} IN {keys:Array(UInt64)}`,
  ];
  return { sql: conditions.filter(Boolean).join(" AND "), params: { names: names ?? [], keys: keys ?? [] } };
}

/** Over a session's rows, which are grouped by `key`: its user, or else itself. */
export const UNIT_SQL = "if(max(user) = '', key, cityHash64(max(user)))";
/** A variant on any event of a session holds for all of it, so that a message or a check need not repeat it. */
export const ASSIGNMENTS_SQL = "arrayDistinct(groupArrayArray(experiments::Array(Tuple(String, String))))";
/** Over a unit's assignments to one experiment. A unit that was seen in two variants gets one with no name. */
export const VARIANT_SQL = "if(min(assignment.2) = max(assignment.2), min(assignment.2), '')";

export const VARIANTS_PER_EXPERIMENT = 20;
/** Over arms with their `units`: the one with no name, the largest, and one more to show that there are more. */
export const LARGEST_ARMS_SQL = `ORDER BY variant = '' DESC, units DESC, variant
  LIMIT ${VARIANTS_PER_EXPERIMENT + 2} BY service, environment, name`;

/** Other events are few, so they have no hourly totals. This gives each the columns that those have for a session. */
export const singleEventsSql = (condition: string): string => `(
  SELECT *, ${ROOT_SESSION_SQL} AS session, userHash AS user, time AS firstAt, time AS lastAt,
    if(backfill, toDateTime64(0, 3, 'UTC'), time) AS lastLiveAt
  FROM other_events FINAL WHERE ${condition}
)`;

/** A subquery with `service`, `environment`, `experiments` and these columns, from all that an experiment measures. */
export async function sessionRows(
  db: Database,
  filter: ExperimentFilter,
  more: readonly string[],
  having = "true",
): Promise<Sql> {
  const columns = ["service", "environment", "experiments", ...more];
  const [toolCalls, modelCalls] = await Promise.all([
    totalsRows(db, SESSION_HOURS, filter, { columns, having, isAnswerable: !filter.label }),
    totalsRows(db, MODEL_CALL_HOURS, filter, { columns, having }),
  ]);
  const { sql, params } = rawCondition(filter);
  const others = singleEventsSql(`type IN ('user_message', 'code_change') AND ${sql} AND ${having}`);
  return {
    sql: `(${[toolCalls.sql, modelCalls.sql, others].map((rows) => `SELECT ${columns} FROM ${rows}`).join(" UNION ALL ")})`,
    params: { ...toolCalls.params, ...modelCalls.params, ...params },
  };
}
