import { z } from "zod";
import { iso } from "../shared/time.ts";
import { type Database, onlyRow } from "./database.ts";
import { EVENT_TABLES } from "./rows.ts";

/** More than anyone picks from a menu. */
const MOST_NAMES = 200;

const names = z.array(z.string()).describe(`Those that made tool calls, up to the ${MOST_NAMES} latest`);

export const contentsSchema = z.object({
  span: z
    .object({ from: z.iso.datetime(), to: z.iso.datetime() })
    .nullable()
    .describe("The times of the earliest and the latest event; null until one has arrived"),
  services: names,
  environments: names,
  models: names,
  harnessVersions: names,
});
export type Contents = z.infer<typeof contentsSchema>;

type Names = Omit<Contents, "span">;

// Each of the raw tables answers this from its parts' own bounds. Totals outlive raw rows, so they count too.
const SPAN = `
  SELECT count() AS sources, toUnixTimestamp64Milli(min(first)) AS from, toUnixTimestamp64Milli(max(last)) AS to
  FROM (
    ${EVENT_TABLES.map((table) => `SELECT min(time) AS first, max(time) AS last FROM ${table} UNION ALL`).join("\n")}
    SELECT min(firstAt), max(lastAt) FROM tool_hours FINAL WHERE calls > 0
  )
  WHERE last > 0`;

const distinct = (column: string): string =>
  `arraySort(arraySlice(arrayDistinct(groupArrayIf(${column}, ${column} != '')), 1, ${MOST_NAMES}))`;

const NAMES = `
  SELECT ${distinct("service")} AS services, ${distinct("environment")} AS environments,
    ${distinct("model")} AS models, ${distinct("harnessVersion")} AS harnessVersions
  FROM (
    SELECT service, environment, model, harnessVersion FROM tool_hours FINAL
    WHERE calls > 0 GROUP BY ALL ORDER BY max(time) DESC
  )`;

/** What the store holds, in outline. */
export async function describeContents(db: Database): Promise<Contents> {
  const { sources, from, to } = await onlyRow<{ sources: number; from: number; to: number }>(db, SPAN);
  return { span: sources > 0 ? { from: iso(from), to: iso(to) } : null, ...(await onlyRow<Names>(db, NAMES)) };
}
