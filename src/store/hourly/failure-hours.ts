import type { Database } from "../database.ts";
import type { Filter, Sql } from "../filter.ts";
import { totalsRows } from "./read.ts";
import type { HourlyTotals } from "./totals.ts";

const NAMES = ["service", "environment", "tool", "model", "harnessVersion", "labels", "errorClass", "groupId"];
const TEXTS = ["title", "program", "argumentShape", "errorMessage", "errorType", "errorCode", "errorStack"];

/** The failed calls alone. Among the raw rows, each of them can only be read with the successes around it. */
export const FAILURE_HOURS: HourlyTotals = {
  table: "failure_hours",
  sources: ["tool_calls"],
  rows: (condition) => `SELECT * FROM tool_calls FINAL WHERE ${condition} AND errorClass != ''`,
  dimensions: ["time", "sessionId", "id", ...NAMES],
  details: ["experiments", "backfill", "declaredClass", "rule", "fingerprint", ...TEXTS],
};

/** A subquery with these columns of each failed call in the filter. */
export function failureRows(db: Database, filter: Filter, columns: readonly string[], having?: string): Promise<Sql> {
  return totalsRows(db, FAILURE_HOURS, filter, { columns, ...(having && { having }) });
}
