import { UNKNOWN } from "../../events/error-classes.ts";
import { SLICE_MEASURES } from "../insights/experiment-slices.ts";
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
    ...SLICE_MEASURES,
  },
  neededWhen: "experiments.size0 > 0",
  variety: "sessionId",
};
