import type { DueChanges, OpenChange } from "../../model/keep-rate.ts";
import type { Moments } from "../../shared/estimate.ts";
import { ALL_TIME, iso } from "../../shared/time.ts";
import type { Database } from "../database.ts";
import { PAGE_SQL, type Page, rawCondition } from "../filter.ts";
import { ROOT_SESSION_SQL } from "../traffic.ts";
import { type InsightFilter, momentsSql } from "./scope.ts";

/** Each change's first check for each interval. It is counted with its change, however much later it came. */
export const CHECKS_SQL = `(
  SELECT sessionId AS changeSession, JSONExtractString(body, 'changeId') AS changeId,
    toUInt32(JSONExtractUInt(body, 'afterSeconds')) AS afterSeconds,
    argMin(JSONExtractUInt(body, 'lines'), (receivedAt, id)) AS checkedLines,
    argMin(JSONExtractUInt(body, 'kept'), (receivedAt, id)) AS keptLines, min(time) AS checkedAt
  FROM other_events FINAL
  WHERE type = 'code_check' AND time >= fromUnixTimestamp64Milli({from:Int64})
  GROUP BY changeSession, changeId, afterSeconds
)`;

/** Every change, once for each interval, with its check if it has one. */
const changesByInterval = (condition: string): string => `
  (
    SELECT time, sessionId, parentSessionId, id, model, arrayJoin({intervals:Array(UInt32)}) AS seconds,
      addSeconds(time, seconds) <= fromUnixTimestamp64Milli({now:Int64}) AS isDue
    FROM other_events FINAL WHERE type = 'code_change' AND ${condition}
  ) AS changes
  LEFT JOIN ${CHECKS_SQL} AS checks
    ON changes.sessionId = checks.changeSession AND changes.id = checks.changeId AND changes.seconds = checks.afterSeconds`;

export interface KeepTotals {
  /** Empty for all models together. */
  agent: string;
  seconds: number;
  moments: Moments;
  checkedChanges: number;
  pendingChanges: number;
  uncheckedChanges: number;
}

export function keepTotals(
  db: Database,
  filter: InsightFilter,
  intervals: readonly number[],
  now: number,
): Promise<KeepTotals[]> {
  const { sql, params } = rawCondition(filter);
  return db.rows(
    `SELECT agent, seconds, ${momentsSql("kept", "lines")} AS moments,
      sum(checked) AS checkedChanges, sum(pending) AS pendingChanges, sum(unchecked) AS uncheckedChanges
    FROM (
      SELECT arrayJoin(['', toString(model)]) AS agent, seconds, sum(keptLines) AS kept, sum(checkedLines) AS lines,
        countIf(changeId != '') AS checked,
        countIf(changeId = '' AND NOT isDue) AS pending, countIf(changeId = '' AND isDue) AS unchecked
      FROM ${changesByInterval(sql)}
      GROUP BY agent, seconds, ${ROOT_SESSION_SQL}
    )
    GROUP BY agent, seconds ORDER BY agent, seconds`,
    { ...params, intervals, now },
  );
}

export interface ChangeQuery extends Pick<InsightFilter, "service" | "environment"> {
  repository: string;
  userHash?: string | undefined;
  intervals: readonly number[];
  now: number;
}

/** A repository's changes that are due for a check, the oldest first. */
export async function listDueChanges(db: Database, query: ChangeQuery, page: Page): Promise<OpenChange[]> {
  const { repository, intervals, now, service, environment, userHash = "" } = query;
  const { sql, params } = rawCondition({ ...ALL_TIME, service, environment });
  const isAsked = `JSONExtractString(body, 'repository') = {repository:String}
    AND (userHash = {userHash:String} OR {userHash:String} = '')`;
  type Row = Omit<OpenChange, "time" | "saltId" | "files"> & { madeAt: number; body: string };
  const rows = await db.rows<Row>(
    `SELECT id, sessionId, toUnixTimestamp64Milli(time) AS madeAt, service, environment, model, dueSeconds, body
    FROM (SELECT * FROM other_events FINAL WHERE type = 'code_change' AND ${sql}) AS whole
    JOIN (
      SELECT sessionId, id, arraySort(groupUniqArray(seconds)) AS dueSeconds
      FROM ${changesByInterval(`${sql} AND ${isAsked}`)}
      WHERE isDue AND changeId = ''
      GROUP BY sessionId, id ORDER BY min(time), sessionId, id ${PAGE_SQL}
    ) AS due USING (sessionId, id)
    ORDER BY time, sessionId, id`,
    { ...params, ...page, repository, userHash, intervals, now },
  );
  return rows.map(({ madeAt, body, ...change }) => {
    const { saltId, files } = JSON.parse(body) as Pick<OpenChange, "saltId" | "files">;
    return { ...change, time: iso(madeAt), saltId, files };
  });
}

export function listRepositories(db: Database, pendingSince: number): Promise<DueChanges["repositories"]> {
  return db.rows(
    `SELECT JSONExtractString(body, 'repository') AS repository, count() AS changes,
      countIf(time > fromUnixTimestamp64Milli({pendingSince:Int64})) AS pendingChanges
    FROM other_events FINAL WHERE type = 'code_change'
    GROUP BY repository ORDER BY changes DESC, repository`,
    { pendingSince },
  );
}
