import { z } from "zod";
import type { Scope } from "../events/common.ts";
import { iso, type TimeRange } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { PAGE_SQL, type Page, rawCondition } from "./filter.ts";

export const storedDeploySchema = z.object({
  time: z.iso.datetime(),
  service: z.string(),
  environment: z.string(),
  harnessVersion: z.string().nullable(),
  description: z.string().nullable(),
  url: z.string().nullable(),
});
export type StoredDeploy = z.infer<typeof storedDeploySchema>;

/** The newest first. */
export async function listDeploys(
  db: Database,
  filter: TimeRange & Partial<Scope>,
  page: Page,
): Promise<StoredDeploy[]> {
  const where = rawCondition(filter);
  const rows = await db.rows<Omit<StoredDeploy, "time"> & { at: number }>(
    `SELECT toUnixTimestamp64Milli(time) AS at, service, environment, harnessVersion,
      JSONExtract(body, 'description', 'Nullable(String)') AS description,
      JSONExtract(body, 'url', 'Nullable(String)') AS url
    FROM other_events FINAL
    WHERE type = 'deploy' AND ${where.sql}
    ORDER BY time DESC, sessionId, id
    ${PAGE_SQL}`,
    { ...where.params, ...page },
  );
  return rows.map(({ at, ...deploy }) => ({ ...deploy, time: iso(at), harnessVersion: deploy.harnessVersion || null }));
}
