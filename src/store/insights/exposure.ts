import type { Scope } from "../../events/common.ts";
import type { Database } from "../database.ts";
import { rawCondition } from "../filter.ts";
import { EVENT_TABLES } from "../rows.ts";
import type { ExperimentFilter } from "./experiments.ts";

// Only the lengths of the maps are read, so traffic with no experiments costs next to nothing.
const HAS_VARIANT = "experiments.size0 > 0";

/** When the first event in the range that names one of the experiments, or any if none is named, happened. */
export async function firstExposure(db: Database, filter: ExperimentFilter): Promise<number | undefined> {
  const { sql, params } = rawCondition(filter);
  const isNamed = filter.names ? "AND hasAny(experiments.keys, {names:Array(String)})" : "";
  const firsts = EVENT_TABLES.map(
    (table) => `SELECT minOrNull(time) AS first FROM ${table} WHERE ${HAS_VARIANT} AND ${sql} ${isNamed}`,
  );
  const [[first] = []] = await db.tuples<[number | null]>(
    `SELECT toUnixTimestamp64Milli(min(first)) FROM (${firsts.join(" UNION ALL ")})`,
    { ...params, names: filter.names ?? [] },
  );
  return first ?? undefined;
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
