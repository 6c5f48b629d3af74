import { z } from "zod";
import { OVERFLOW_FINGERPRINT } from "../classify/fingerprint.ts";
import { ALL_TIME, iso, type TimeRange } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { EVERY_ROW, type Filter, PAGE_SQL, type Page, rollupRows } from "./filter.ts";
import { failureRows } from "./hourly/failure-hours.ts";
import { callTotals } from "./hourly/label-hours.ts";

export const groupSchema = z.object({
  id: z.string().describe("Outlasts a change of class, of rules and of the way that fingerprints are made"),
  fingerprint: z.string(),
  service: z.string(),
  environment: z.string(),
  tool: z.string(),
  errorClass: z.string().describe("The class of most of its calls"),
  byClass: z.record(z.string(), z.number()).describe("Of `count`, hidden or not"),
  title: z.string(),
  count: z.number(),
  hiddenCount: z.number().describe("Those of `count` that were reported as ok"),
  sessions: z.number(),
  firstSeen: z.iso.datetime(),
  lastSeen: z.iso.datetime(),
  versions: z.array(z.string()),
  models: z.array(z.string()),
  overflow: z.boolean().describe("It holds unrelated errors that came past the limit on groups"),
});
export type Group = z.infer<typeof groupSchema>;

export const GROUP_ORDERS = ["count", "sessions", "lastSeen", "firstSeen"] as const;
const ORDER_SQL = { count: "total", sessions: "sessions", lastSeen: "last", firstSeen: "first" } as const;

export interface GroupFilter extends Filter {
  /** Descending. By count when absent. */
  sort?: (typeof GROUP_ORDERS)[number] | undefined;
}

interface GroupRow extends Pick<Group, "id" | "hiddenCount" | "sessions" | "versions" | "models" | "byClass"> {
  print: string;
  serviceName: string;
  environmentName: string;
  toolName: string;
  heading: string;
  total: number;
  first: number;
  last: number;
}

const byVersion = new Intl.Collator("en", { numeric: true }).compare;

/** Error groups, the largest first. Every figure is for the filter's range: `findGroup` sees a group whole. */
export async function listGroups(db: Database, filter: GroupFilter, page: Page = EVERY_ROW): Promise<Group[]> {
  const source = await callTotals(db, filter);
  const rows = await db.rows<GroupRow>(
    `SELECT groupId AS id, argMax(fingerprint, lastAt) AS print, argMax(title, lastAt) AS heading,
      any(service) AS serviceName, any(environment) AS environmentName, any(tool) AS toolName,
      sum(calls) AS total, sum(hiddenCalls) AS hiddenCount, sumMap(map(toString(errorClass), calls)) AS byClass,
      uniqExactArray(failedSessions) AS sessions,
      toUnixTimestamp64Milli(min(firstAt)) AS first, toUnixTimestamp64Milli(max(lastAt)) AS last,
      groupUniqArrayIf(100)(harnessVersion, harnessVersion != '') AS versions,
      arraySort(groupUniqArray(100)(model)) AS models
    FROM ${source.sql}
    WHERE groupId != ''
    GROUP BY groupId
    ORDER BY ${ORDER_SQL[filter.sort ?? "count"]} DESC, id
    ${PAGE_SQL}`,
    { ...source.params, ...page },
  );
  return rows.map((row) => ({
    id: row.id,
    fingerprint: row.print,
    service: row.serviceName,
    environment: row.environmentName,
    tool: row.toolName,
    errorClass: Object.entries(row.byClass).reduce((most, next) => (next[1] > most[1] ? next : most))[0],
    byClass: row.byClass,
    title: row.heading,
    count: row.total,
    hiddenCount: row.hiddenCount,
    sessions: row.sessions,
    firstSeen: iso(row.first),
    lastSeen: iso(row.last),
    versions: row.versions.sort(byVersion),
    models: row.models,
    overflow: row.print === OVERFLOW_FINGERPRINT,
  }));
}

/** The ids of the groups with a stored message that holds this text, in any case. */
export async function listGroupsSaying(db: Database, filter: Filter, text: string): Promise<string[]> {
  const { sql, params } = await failureRows(db, filter, ["groupId", "errorMessage"]);
  const rows = await db.tuples<[string]>(
    `SELECT DISTINCT groupId FROM ${sql} WHERE positionCaseInsensitiveUTF8(errorMessage, {text:String}) > 0`,
    { ...params, text },
  );
  return rows.flat();
}

/** A group with the figures of its whole life. */
export async function findGroup(db: Database, groupId: string): Promise<Group | undefined> {
  return (await listGroups(db, { ...ALL_TIME, groupId }))[0];
}

export const groupShareSchema = z.object({
  value: z.string(),
  count: z.number(),
  toolCalls: z.number().describe("All calls of the group's tool with this value"),
  firstSeen: z.iso.datetime(),
  lastSeen: z.iso.datetime(),
});
export type GroupShare = z.infer<typeof groupShareSchema>;

/** A group's calls by model and by harness version, the most first. */
export async function listGroupShares(
  db: Database,
  { id, service, environment, tool }: Group,
  range: TimeRange,
): Promise<{ byModel: GroupShare[]; byVersion: GroupShare[] }> {
  const source = rollupRows({ ...range, service, environment, tool });
  const rows = await db.tuples<[string, string, count: number, toolCalls: number, first: number, last: number]>(
    `WITH groupId = {id:String} AS isOurs
    SELECT model, harnessVersion, sumIf(calls, isOurs) AS total, sum(calls),
      toUnixTimestamp64Milli(minIf(firstAt, isOurs)), toUnixTimestamp64Milli(maxIf(lastAt, isOurs))
    FROM ${source.sql}
    GROUP BY GROUPING SETS ((model), (harnessVersion)) HAVING total > 0
    ORDER BY total DESC, model, harnessVersion LIMIT 100 BY model = ''`,
    { ...source.params, id },
  );
  const [byModel, byVersion]: [GroupShare[], GroupShare[]] = [[], []];
  for (const [model, version, count, toolCalls, first, last] of rows) {
    const share = { count, toolCalls, firstSeen: iso(first), lastSeen: iso(last) };
    if (model) byModel.push({ value: model, ...share });
    if (version) byVersion.push({ value: version, ...share });
  }
  return { byModel, byVersion };
}

/** The group's calls in each step of the range that had any. */
export async function listGroupCounts(
  db: Database,
  filter: Filter,
  stepMs: number,
): Promise<{ time: string; count: number }[]> {
  const source = await callTotals(db, filter, stepMs);
  const rows = await db.tuples<[start: number, count: number]>(
    `SELECT intDiv(toUnixTimestamp(time) * 1000, {stepMs:UInt64}) * {stepMs:UInt64} AS start, sum(calls)
    FROM ${source.sql} GROUP BY start ORDER BY start`,
    { ...source.params, stepMs },
  );
  return rows.map(([start, count]) => ({ time: iso(start), count }));
}
