import { pricedCallsSql } from "../insights/priced-calls.ts";
import { ROOT_SESSION_SQL } from "../traffic.ts";
import { SESSION_MEASURES, WAIT_MEASURES } from "./session-hours.ts";
import type { HourlyTotals } from "./totals.ts";

const dollars = (cost: string): string => `ifNull(sum(${cost}), 0)`;

/** Each session's model calls. They are priced one by one, since a call's size can set its rate. */
export const MODEL_CALL_HOURS: HourlyTotals = {
  table: "model_call_hours",
  sources: ["model_calls"],
  rows: (condition, cards) => `
    SELECT *, ${ROOT_SESSION_SQL} AS session, toBool(parentSessionId != '') AS isSubagent
    FROM ${cards ? pricedCallsSql(condition, cards) : `model_calls FINAL WHERE ${condition}`}`,
  dimensions: [
    ...["service", "environment", "model", "harnessVersion", "labels", "experiments"],
    ...["session", "isSubagent", "price"],
  ],
  measures: {
    ...SESSION_MEASURES,
    ...WAIT_MEASURES,
    withUsage: "countIf(hasUsage)",
    withPartialUsage: "countIf(hasUsage AND NOT hasWholeUsage)",
    withCacheCount: "countIf(hasCacheCount)",
    withExcessCache: "countIf(hasExcessCache)",
    countedInput: "sumIf(input, hasCacheCount)",
    countedCached: "sumIf(cached, hasCacheCount)",
    uncachedSum: "sum(uncached)",
    cachedSum: "sum(cached)",
    writtenSum: "sum(written)",
    outputSum: "sum(output)",
    reasoningSum: "sum(reasoning)",
    usd: dollars("cost"),
    unmeasuredUsd: "ifNull(sumIf(cost, input + output = 0), 0)",
    uncachedUsd: dollars("uncachedCost"),
    cachedUsd: dollars("cachedCost"),
    writtenUsd: dollars("writtenCost"),
    outputUsd: dollars("outputCost"),
  },
  isPriced: true,
  variety: "sessionId",
};
