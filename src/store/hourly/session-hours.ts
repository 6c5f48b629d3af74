import { UNKNOWN } from "../../events/error-classes.ts";
import { ROOT_SESSION_SQL } from "../traffic.ts";
import type { HourlyTotals } from "./totals.ts";

/** Whose a session is and when it ran, from events of any kind. */
export const SESSION_MEASURES = {
  user: "max(userHash)",
  firstAt: "min(time)",
  lastAt: "max(time)",
  lastLiveAt: "maxIf(time, NOT backfill)",
};

export const WAIT_MEASURES = { timed: "count(durationMs)", waitMs: "sum(ifNull(durationMs, 0))" };

/**
 * A slice is the calls of one tool, of one model or in one Unknown group, and its key's first letter says which. Its
 * count holds the calls in the low half and the failures in the high half, so that one sum adds both.
 */
export const SLICE = { tool: "t", model: "m", group: "g", failure: 2 ** 32 };

const COUNT = `toUInt64(1 + ${SLICE.failure} * (errorClass != ''))`;
const BY_TOOL = `sumMap(map(toString(tool), ${COUNT}))`;
const BY_GROUP = `sumMapIf(map(groupId, ${COUNT}), errorClass = '${UNKNOWN}')`;
const keysOf = (letter: string, counts: string): string =>
  `arrayMap(key -> concat('${letter}', key), mapKeys(${counts}))`;

/** Each session's tool calls, with those of its subagents, as an experiment measures them. */
export const SESSION_HOURS: HourlyTotals = {
  table: "session_hours",
  sources: ["tool_calls"],
  rows: (condition) => `SELECT *, ${ROOT_SESSION_SQL} AS session FROM tool_calls FINAL WHERE ${condition}`,
  dimensions: ["service", "environment", "model", "session", "experiments"],
  measures: {
    ...SESSION_MEASURES,
    ...WAIT_MEASURES,
    failures: "countIf(errorClass != '')",
    bugs: `countIf(errorClass = '${UNKNOWN}')`,
    hiddenCalls: "countIf(hidden)",
    sized: "countIf(resultSize IS NOT NULL AND errorClass = '')",
    emptyResults: "countIf(ifNull(resultSize = 0, 0) AND errorClass = '')",
    sliceKeys: `arrayConcat([concat('${SLICE.model}', raw.model)], ${keysOf(SLICE.tool, BY_TOOL)}, ${keysOf(SLICE.group, BY_GROUP)})`,
    sliceCounts: `arrayConcat([sum(${COUNT})], mapValues(${BY_TOOL}), mapValues(${BY_GROUP}))`,
  },
  neededWhen: "experiments.size0 > 0",
  variety: "sessionId",
};
