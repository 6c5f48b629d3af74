import type { Scope } from "../../events/common.ts";
import type { Database } from "../database.ts";
import { PAGE_SQL, type Page } from "../filter.ts";
import { EVENT_TABLES } from "../rows.ts";
import { type ExperimentFilter, isAsked, keySql, sessionRows } from "./experiment-units.ts";

// Only the lengths of the maps are read, so traffic with no experiments costs next to nothing.
const HAS_VARIANT = "experiments.size0 > 0";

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
  const [sessions, asked] = [
    await sessionRows(db, filter, ["firstAt", "lastAt"], HAS_VARIANT),
    isAsked(filter, "name"),
  ];
  const [found] = await db.rows<FoundExperiments>(
    `SELECT groupArray(key) AS keys, toUnixTimestamp64Milli(min(first)) AS firstAt, max(experimentCount) AS total
    FROM (
      SELECT ${keySql("name")} AS key, min(earliest) AS first, count() OVER () AS experimentCount
      FROM (
        SELECT service, environment, any(experiments) AS named, min(firstAt) AS earliest, max(lastAt) AS latest
        FROM ${sessions.sql} GROUP BY service, environment, cityHash64(experiments)
      )
      ARRAY JOIN mapKeys(named) AS name, mapValues(named) AS variant
      WHERE variant != '' AND ${asked.sql}
      GROUP BY service, environment, name
      ORDER BY max(latest) DESC, name, key ${PAGE_SQL}
    )`,
    { ...sessions.params, ...asked.params, ...page },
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
