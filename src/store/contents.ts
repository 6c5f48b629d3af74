import { z } from "zod";
import { ALL_TIME, iso } from "../shared/time.ts";
import { type Database, onlyRow } from "./database.ts";
import { MCP_SERVER_SQL } from "./filter.ts";
import { MODEL_CALL_HOURS } from "./hourly/model-call-hours.ts";
import { totalsRows } from "./hourly/read.ts";
import { EVENT_TABLES } from "./rows.ts";

/** More than anyone picks from a menu. */
const MAX_NAMES = 200;

const names = z.array(z.string()).describe(`Those that made tool or model calls, up to the ${MAX_NAMES} latest`);

export const contentsSchema = z.object({
  span: z
    .object({ from: z.iso.datetime(), to: z.iso.datetime() })
    .nullable()
    .describe("The times of the earliest and the latest event; null until one has arrived"),
  services: names,
  environments: names,
  models: names,
  harnessVersions: names,
  mcpServers: names,
});
export type Contents = z.infer<typeof contentsSchema>;

/** The earliest and the latest time, which are 0 where there is no row. */
interface Bounds {
  first: number;
  last: number;
}

const bounds = (first: string, last: string): string =>
  `toUnixTimestamp64Milli(min(${first})) AS first, toUnixTimestamp64Milli(max(${last})) AS last`;

// Each of the raw tables answers this from its parts' own bounds.
const RAW_BOUNDS = EVENT_TABLES.map((table) => `SELECT ${bounds("time", "time")} FROM ${table}`).join(" UNION ALL ");

const distinct = (column: string): string =>
  `arraySort(arraySlice(arrayDistinct(groupArrayIf(${column}, ${column} != '')), 1, ${MAX_NAMES}))`;

const rolledUpSql = (modelCalls: string): string => `
  SELECT ${distinct("service")} AS services, ${distinct("environment")} AS environments,
    ${distinct("model")} AS models, ${distinct("harnessVersion")} AS harnessVersions,
    ${distinct("mcpServer")} AS mcpServers, ${bounds("earliest", "latest")}
  FROM (SELECT * FROM (
    SELECT service, environment, model, harnessVersion, ${MCP_SERVER_SQL} AS mcpServer,
      min(firstAt) AS earliest, max(lastAt) AS latest
    FROM tool_hours FINAL
    WHERE calls > 0 GROUP BY ALL
    UNION ALL
    SELECT service, environment, model, harnessVersion, '', min(firstAt), max(lastAt) FROM ${modelCalls}
    GROUP BY service, environment, model, harnessVersion
  ) ORDER BY latest DESC)`;

/** What the store holds, in outline. Totals outlive raw rows, so they count towards the span too. */
export async function describeContents(db: Database): Promise<Contents> {
  const columns = ["service", "environment", "model", "harnessVersion", "firstAt", "lastAt"];
  const { sql, params } = await totalsRows(db, MODEL_CALL_HOURS, ALL_TIME, { columns });
  const { first, last, ...names } = await onlyRow<Omit<Contents, "span"> & Bounds>(db, rolledUpSql(sql), params);
  const held = [{ first, last }, ...(await db.rows<Bounds>(RAW_BOUNDS))].filter((one) => one.last > 0);
  if (held.length === 0) return { span: null, ...names };
  const [from, to] = [Math.min(...held.map((one) => one.first)), Math.max(...held.map((one) => one.last))];
  return { span: { from: iso(from), to: iso(to) }, ...names };
}
