import type { Scope } from "../events/common.ts";
import type { StoredDeploy } from "../model/deploy.ts";
import { iso, type TimeRange } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { PAGE_SQL, type Page, rawCondition } from "./filter.ts";

const BODY_FIELDS = ["description", "url", "commit", "previousCommit", "repository", "diffUrl"];

/** The newest first. */
export async function listDeploys(
  db: Database,
  filter: TimeRange & Partial<Scope>,
  page: Page,
): Promise<StoredDeploy[]> {
  const where = rawCondition(filter);
  const rows = await db.rows<Omit<StoredDeploy, "time"> & { at: number }>(
    `SELECT toUnixTimestamp64Milli(time) AS at, service, environment, harnessVersion,
      ${BODY_FIELDS.map((field) => `JSONExtract(body, '${field}', 'Nullable(String)') AS "${field}"`).join(", ")}
    FROM other_events FINAL
    WHERE type = 'deploy' AND ${where.sql}
    ORDER BY time DESC, sessionId, id
    ${PAGE_SQL}`,
    { ...where.params, ...page },
  );
  return rows.map(({ at, ...deploy }) => ({ ...deploy, time: iso(at), harnessVersion: deploy.harnessVersion || null }));
}
