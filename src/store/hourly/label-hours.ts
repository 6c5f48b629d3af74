import { ceilTo, floorTo, HOUR_MS, MINUTE_MS } from "../../shared/time.ts";
import type { Database } from "../database.ts";
import { columnConditions, FILTER_COLUMNS, type Filter, rollupRows, type Sql } from "../filter.ts";
import { LATENCY_BUCKET_SQL } from "../latency.ts";
import { findCounted } from "./read.ts";
import { type HourlyTotals, inLabelSet, inRangesSql } from "./totals.ts";

/** What `tool_hours` holds, for each set of labels. */
export const LABEL_HOURS: HourlyTotals = {
  table: "label_hours",
  sources: ["tool_calls"],
  rows: (condition) => `SELECT * FROM tool_calls FINAL WHERE ${condition}`,
  dimensions: ["labelSet", ...FILTER_COLUMNS],
  measures: {
    hiddenCalls: "countIf(hidden)",
    latency: `sumMapIf(map(${LATENCY_BUCKET_SQL}, toUInt32(1)), durationMs IS NOT NULL)::Map(UInt8, UInt32)`,
    failedSessions: "groupUniqArrayIf(cityHash64(sessionId), errorClass != '')",
    firstAt: "min(time)",
    lastAt: "max(time)",
    fingerprint: "argMaxIf(raw.fingerprint, time, errorClass != '')",
    title: "argMaxIf(raw.title, time, errorClass != '')",
  },
  neededWhen: "labels.size0 > 0",
  variety: "cityHash64(labels, tool)",
};

/**
 * As `rollupRows`, for a filter that may name labels. With `labelName`, each row also has that label's `labelValue`.
 * The rollups hold no labels, so rows of the same shape then come from `label_hours` and from single calls.
 */
export async function callTotals(db: Database, filter: Filter, stepMs = HOUR_MS, labelName?: string): Promise<Sql> {
  if (!filter.label && labelName === undefined) return rollupRows(filter, stepMs);
  const range = { from: floorTo(filter.from, MINUTE_MS), to: ceilTo(filter.to, MINUTE_MS) };
  const split = stepMs % HOUR_MS === 0 ? await findCounted(db, LABEL_HOURS, range) : { counted: [], rest: [range] };
  const [counted, rest] = [inRangesSql("hour", split.counted), inRangesSql("time", split.rest)];
  const asked = columnConditions(filter);
  const columns = FILTER_COLUMNS.join(", ");
  const calls = `
    SELECT toStartOfMinute(at) AS time, ${columns}, labelValue, toUInt32(1) AS calls, toUInt32(hidden) AS hiddenCalls,
      mapFromArrays(arrayResize([bucket], isTimed), arrayResize([toUInt32(1)], isTimed)) AS latency,
      arrayResize([cityHash64(sessionId)], errorClass != '') AS failedSessions,
      at AS firstAt, at AS lastAt, fingerprint, title
    FROM (
      SELECT *, time AS at, labels[{labelName:String}] AS labelValue, ${LATENCY_BUCKET_SQL} AS bucket,
        durationMs IS NOT NULL AS isTimed
      FROM tool_calls FINAL WHERE ${rest.sql}${asked.sql}
    )`;
  const hours = `
    SELECT hour, ${columns}, ${inLabelSet("{labelName:String}")}, calls, hiddenCalls, latency, failedSessions,
      firstAt, lastAt, fingerprint, title
    FROM label_hours FINAL PREWHERE ${counted.sql}${columnConditions(filter, inLabelSet).sql} WHERE calls > 0`;
  return {
    sql: split.counted.length > 0 ? `(${calls} UNION ALL ${hours})` : `(${calls})`,
    params: { ...counted.params, ...rest.params, ...asked.params, labelName: labelName ?? "" },
  };
}
