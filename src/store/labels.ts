import { z } from "zod";
import { SECOND_MS } from "../shared/time.ts";
import { type Database, onlyRow } from "./database.ts";
import { type Filter, rawCondition, rollupRows } from "./filter.ts";

/** More than anyone picks from a menu. */
const MAX_NAMES = 200;
const MAX_VALUES = 50;

export const labelUseSchema = z.object({
  name: z.string(),
  calls: z.number(),
  values: z.array(z.string()).describe(`Up to the ${MAX_VALUES} commonest`),
});
export type LabelUse = z.infer<typeof labelUseSchema>;

/** The labels of the tool calls in the filter, the commonest first. */
export function listLabels(db: Database, filter: Filter): Promise<LabelUse[]> {
  const { sql, params } = rawCondition(filter);
  return db.rows<LabelUse>(
    `SELECT toString(labelName) AS name, sum(uses) AS calls,
      groupArraySorted(${MAX_VALUES})((-toInt64(uses), labelValue)).2 AS values
    FROM (
      SELECT labelName, labelValue, count() AS uses
      FROM tool_calls FINAL ARRAY JOIN mapKeys(labels) AS labelName, mapValues(labels) AS labelValue
      WHERE ${sql} AND labelValue != ''
      GROUP BY labelName, labelValue
    )
    GROUP BY name
    ORDER BY calls DESC, name
    LIMIT ${MAX_NAMES}`,
    params,
  );
}

/** The calls that match the rest of the filter, and whose labels went with their raw rows. */
export function countExpiredCalls(
  db: Database,
  filter: Filter,
  sealedBefore: number,
): Promise<{ calls: number; lastAt: number }> {
  const { sql, params } = rollupRows({ ...filter, label: undefined });
  return onlyRow(
    db,
    `SELECT expired AS calls, latest AS lastAt FROM (
      SELECT sum(calls) AS expired, toUnixTimestamp64Milli(max(lastAt)) AS latest
      FROM ${sql} WHERE receivedDay < toDate(toDateTime({sealedBefore:UInt32}, 'UTC'))
    )`,
    { ...params, sealedBefore: sealedBefore / SECOND_MS },
  );
}
