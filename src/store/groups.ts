import { z } from "zod";
import { iso } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { EVERY_ROW, type Filter, PAGE_SQL, type Page, rollupRows } from "./filter.ts";

export const groupSchema = z.object({
  id: z.string(),
  fingerprint: z.string(),
  service: z.string(),
  environment: z.string(),
  tool: z.string(),
  errorClass: z.string(),
  title: z.string(),
  count: z.number(),
  sessions: z.number(),
  firstSeen: z.iso.datetime(),
  lastSeen: z.iso.datetime(),
  versions: z.array(z.string()),
  models: z.array(z.string()),
});
export type Group = z.infer<typeof groupSchema>;

export interface GroupFilter extends Filter {
  /** Text that the title or the tool's name must hold, in any case. */
  search?: string | undefined;
}

type GroupTuple = [string, string, string, string, string, string, string, ...counts: Counts];
type Counts = [count: number, sessions: number, first: number, last: number, versions: string[], models: string[]];

/** Error groups, the largest first. Every figure is for the filter's range: ask for ALL_TIME to see a group whole. */
export async function listGroups(db: Database, filter: GroupFilter, page: Page = EVERY_ROW): Promise<Group[]> {
  const source = rollupRows(filter);
  const rows = await db.tuples<GroupTuple>(
    `SELECT groupId, argMax(fingerprint, lastAt), any(service), any(environment), any(tool) AS toolName,
      argMax(errorClass, lastAt), argMax(title, lastAt) AS latestTitle,
      sum(calls) AS total, uniqExactArray(failedSessions),
      toUnixTimestamp64Milli(min(firstAt)), toUnixTimestamp64Milli(max(lastAt)),
      groupUniqArrayIf(100)(harnessVersion, harnessVersion != ''), arraySort(groupUniqArray(100)(model))
    FROM ${source.sql}
    WHERE groupId != ''
    GROUP BY groupId
    HAVING positionCaseInsensitiveUTF8(concat(toolName, ' ', latestTitle), {search:String}) > 0
    ORDER BY total DESC, groupId
    ${PAGE_SQL}`,
    { ...source.params, ...page, search: filter.search ?? "" },
  );
  return rows.map(([id, fingerprint, service, environment, tool, errorClass, title, ...counts]) => {
    const [count, sessions, first, last, versions, models] = counts;
    versions.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
    const seen = { firstSeen: iso(first), lastSeen: iso(last) };
    return {
      id,
      fingerprint,
      service,
      environment,
      tool,
      errorClass,
      title,
      count,
      sessions,
      ...seen,
      versions,
      models,
    };
  });
}
