import { ALERT, type Alert } from "../model/alert.ts";
import type { TimeRange } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { EVERY_ROW, PAGE_SQL, type Page } from "./filter.ts";

const EXACT_FIELDS = ["service", "environment", "kind", "severity", "errorClass", "incidentId"] as const;
/** An alert that spans every tool concerns each of them. */
const SPANNING_FIELDS = ["tool", "model"] as const;

type Field = (typeof EXACT_FIELDS)[number] | (typeof SPANNING_FIELDS)[number];
export type AlertFilter = TimeRange & { state?: "open" | "resolved" | undefined } & {
  [Name in Field]?: string | undefined;
};

/** Alerts that were open at some time in the range: those still open first, then the newest. */
export async function listAlerts(db: Database, filter: AlertFilter, page: Page = EVERY_ROW): Promise<Alert[]> {
  const exact = EXACT_FIELDS.filter((field) => filter[field] !== undefined);
  const spanning = SPANNING_FIELDS.filter((field) => filter[field] !== undefined);
  const rows = await db.tuples<[string]>(
    `SELECT body FROM records FINAL
    WHERE kind = {recordKind:String} AND time < fromUnixTimestamp64Milli({to:Int64})
      AND (active OR parseDateTime64BestEffortOrZero(JSONExtractString(body, 'resolvedAt'), 3)
        >= fromUnixTimestamp64Milli({from:Int64}))
      ${filter.state ? "AND active = {open:Bool}" : ""}
      ${exact.map((field) => `AND JSONExtractString(body, '${field}') = {${field}:String}`).join(" ")}
      ${spanning.map((field) => `AND JSONExtractString(body, '${field}') IN ('', {${field}:String})`).join(" ")}
    ORDER BY active DESC, time DESC, id
    ${PAGE_SQL}`,
    {
      ...Object.fromEntries([...exact, ...spanning].map((field) => [field, filter[field]])),
      ...page,
      recordKind: ALERT.name,
      from: filter.from,
      to: filter.to,
      open: filter.state === "open",
    },
  );
  return rows.map(([body]) => ALERT.schema.parse(JSON.parse(body)));
}
