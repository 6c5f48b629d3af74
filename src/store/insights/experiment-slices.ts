import { UNKNOWN } from "../../events/error-classes.ts";
import type { ObservedArm } from "../../model/experiment.ts";
import { groupBy } from "../../shared/group-by.ts";
import type { Database } from "../database.ts";
import { failureRows } from "../hourly/failure-hours.ts";
import { totalsRows } from "../hourly/read.ts";
import { SESSION_HOURS, SLICE } from "../hourly/session-hours.ts";
import type { ExperimentFilter } from "./experiment-units.ts";
import {
  ARM_KEY_SQL,
  ASSIGNMENTS_SQL,
  isAsked,
  LARGEST_ARMS_SQL,
  sessionRows,
  UNIT_SQL,
  VARIANT_SQL,
} from "./experiment-units.ts";

export type ArmSlices = Pick<ObservedArm, "slices" | "groups">;

type SliceRow = [arm: number, key: string, units: number, x: number, y: number, xx: number, yy: number, xy: number];

/** By the arm's key, its calls and failures by tool, by model and by Unknown group. */
export async function readSlices(db: Database, filter: ExperimentFilter): Promise<Map<number, ArmSlices>> {
  const [rows, titles] = await Promise.all([listSliceRows(db, filter), readGroupTitles(db, filter)]);
  return new Map(groupBy(rows, ([arm]) => arm).map((own) => [own[0][0], toSlices(own, titles)]));
}

async function listSliceRows(db: Database, filter: ExperimentFilter): Promise<SliceRow[]> {
  const sessions = await sessionRows(db, filter, ["session", "user"]);
  const slices = await totalsRows(db, SESSION_HOURS, filter, {
    columns: ["service", "environment", "model", "session", "sliceKeys", "sliceCounts"],
    isAnswerable: !filter.label,
  });
  const asked = isAsked(filter, "assignment.1");
  const sessionKey = "cityHash64(service, environment, session)";
  // Joined to the slices, and not grouped with them, since holding each session's slices would take the most memory.
  const members = `
    SELECT ${ARM_KEY_SQL} AS arm, member.1 AS unit, arrayJoin(member.2) AS sessionKey
    FROM (
      SELECT service, environment, name, variant, count() AS units, groupArray((unit, sessionKeys)) AS armMembers
      FROM (
        SELECT service, environment, assignment.1 AS name, ${VARIANT_SQL} AS variant, unit, groupArray(key) AS sessionKeys
        FROM (
          SELECT service, environment, ${sessionKey} AS key, ${UNIT_SQL} AS unit, ${ASSIGNMENTS_SQL} AS assignments
          FROM ${sessions.sql} GROUP BY service, environment, key
        )
        ARRAY JOIN assignments AS assignment
        WHERE assignment.2 != '' AND ${asked.sql}
        GROUP BY service, environment, name, unit
      )
      GROUP BY service, environment, name, variant ${LARGEST_ARMS_SQL}
    )
    ARRAY JOIN armMembers AS member
    WHERE variant != ''`;
  const sql = `
    SELECT arm, slice, count(), sum(x), sum(y), sum(x * x), sum(y * y), sum(x * y)
    FROM (
      SELECT any(armKey) AS arm, any(sliceKey) AS slice, sum(sliceCount) AS packed,
        toFloat64(packed % ${SLICE.failure}) AS x, toFloat64(intDiv(packed, ${SLICE.failure})) AS y
      FROM (
        SELECT members.arm AS armKey, cityHash64(members.arm, unit) AS unitKey, sliceKeys, sliceCounts
        FROM (SELECT ${sessionKey} AS key, sliceKeys, sliceCounts FROM ${slices.sql}) AS slices
        JOIN (${members}) AS members ON slices.key = members.sessionKey
      )
      ARRAY JOIN sliceKeys AS sliceKey, sliceCounts AS sliceCount
      GROUP BY bitXor(unitKey, cityHash64(sliceKey))
    )
    GROUP BY arm, slice ORDER BY arm, slice`;
  return db.tuples(sql, { ...sessions.params, ...slices.params, ...asked.params });
}

function toSlices(rows: readonly SliceRow[], titles: ReadonlyMap<string, string>): ArmSlices {
  const found: ArmSlices = { slices: [], groups: [] };
  for (const [, key, units, x, y, xx, yy, xy] of rows) {
    const value = key.slice(1);
    const dimension = key.startsWith(SLICE.tool) ? "tool" : "model";
    if (key.startsWith(SLICE.group))
      found.groups.push({ id: value, title: titles.get(value) ?? value, calls: x, units });
    else found.slices.push({ dimension, value, errors: { units, x, y, xx, yy, xy } });
  }
  return found;
}

/** The titles of the Unknown groups in the range. */
async function readGroupTitles(db: Database, filter: ExperimentFilter): Promise<Map<string, string>> {
  const { sql, params } = await failureRows(db, { ...filter, errorClass: UNKNOWN }, ["groupId", "title"]);
  return new Map(await db.tuples<[string, string]>(`SELECT groupId, min(title) FROM ${sql} GROUP BY groupId`, params));
}
