import type { Scope } from "../../events/common.ts";
import type { Database } from "../database.ts";
import { PAGE_SQL, type Page, rawCondition, type Sql } from "../filter.ts";
import { MODEL_CALL_HOURS } from "../hourly/model-call-hours.ts";
import { totalsRows } from "../hourly/read.ts";
import { SESSION_HOURS } from "../hourly/session-hours.ts";
import { EVENT_TABLES } from "../rows.ts";
import type { InsightFilter } from "./scope.ts";

// Only the lengths of the maps are read, so traffic with no experiments costs next to nothing.
const HAS_VARIANT = "experiments.size0 > 0";

export interface ExperimentFilter extends Omit<InsightFilter, "model"> {
  /** Every experiment when absent. */
  names?: readonly string[] | undefined;
  /** Only these, as `findExperiments` gave them. */
  keys?: readonly number[] | undefined;
}

/** A number that JavaScript holds exactly, so that a page of them fits in one parameter however long the names are. */
const keySql = (name: string): string => `bitShiftRight(sipHash64(service, environment, ${name}), 11)`;

/** The condition that the experiment with this name is one of the filter's. */
export function isAsked({ names, keys }: ExperimentFilter, name: string): Sql {
  const conditions = [
    "true",
    names && `${name} IN {names:Array(String)}`,
    keys && `${keySql(name)} IN {keys:Array(UInt64)}`,
  ];
  return { sql: conditions.filter(Boolean).join(" AND "), params: { names: names ?? [], keys: keys ?? [] } };
}

export interface FoundExperiments {
  /** Of the page's experiments. */
  keys: number[];
  /** When the first event that names one of those happened. */
  firstAt: number;
  /** On all pages. */
  total: number;
}

/** A page of the experiments that events in the range name, the most recently named first. Undefined when it is empty. */
export async function findExperiments(
  db: Database,
  filter: ExperimentFilter,
  page: Page,
): Promise<FoundExperiments | undefined> {
  const columns = ["service", "environment", "experiments", "firstAt", "lastAt"];
  const query = { columns, having: "notEmpty(experiments)" };
  const toolCalls = await totalsRows(db, SESSION_HOURS, filter, { ...query, isAnswerable: !filter.label });
  const modelCalls = await totalsRows(db, MODEL_CALL_HOURS, filter, query);
  const [others, asked] = [rawCondition(filter), isAsked(filter, "name")];
  const [found] = await db.rows<FoundExperiments>(
    `SELECT groupArray(key) AS keys, toUnixTimestamp64Milli(min(first)) AS firstAt, max(experimentCount) AS total
    FROM (
      SELECT ${keySql("name")} AS key, min(firstAt) AS first, count() OVER () AS experimentCount
      FROM (
        SELECT ${columns} FROM ${toolCalls.sql}
        UNION ALL SELECT ${columns} FROM ${modelCalls.sql}
        UNION ALL SELECT service, environment, experiments, time, time FROM other_events
        WHERE type IN ('user_message', 'code_change') AND ${HAS_VARIANT} AND ${others.sql}
      )
      ARRAY JOIN mapKeys(experiments) AS name, mapValues(experiments) AS variant
      WHERE variant != '' AND ${asked.sql}
      GROUP BY service, environment, name
      ORDER BY max(lastAt) DESC, name, key ${PAGE_SQL}
    )`,
    { ...toolCalls.params, ...modelCalls.params, ...others.params, ...asked.params, ...page },
  );
  return found && found.total > 0 ? found : undefined;
}

export interface Exposure extends Scope {
  name: string;
  /** The start of each step that has events of this experiment, in order, and how many it has. */
  steps: [start: number, events: number][];
}

/** How each experiment's traffic came in. A resent event may count twice here, which only brings a look forward. */
export function listExposures(db: Database, stepMs: number): Promise<Exposure[]> {
  const counts = EVENT_TABLES.map(
    (table) => `
      SELECT service, environment, arrayJoin(experiments.keys) AS name,
        intDiv(toUnixTimestamp64Milli(time), {stepMs:Int64}) * {stepMs:Int64} AS start, count() AS events
      FROM ${table} WHERE ${HAS_VARIANT}
      GROUP BY service, environment, name, start`,
  );
  return db.rows(
    `SELECT service, environment, name, arrayZip(totals.1, totals.2) AS steps
    FROM (
      SELECT service, environment, name, sumMap([start], [events]) AS totals
      FROM (${counts.join(" UNION ALL ")})
      GROUP BY service, environment, name
    )`,
    { stepMs },
  );
}
