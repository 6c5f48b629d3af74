import type { Moments } from "../../shared/estimate.ts";
import type { Database } from "../database.ts";
import { rawCondition } from "../filter.ts";
import { CHARACTERS_PER_TOKEN, type InsightFilter, momentsSql, sessionKey } from "./scope.ts";

const GROUPS_LISTED = 1000;
/** Stored values are cut short or absent, as for the large patch that failed. The shape has each text's true length. */
const ARGUMENTS_SIZE = `greatest(lengthUTF8(arguments),
  arraySum(size -> toUInt64OrZero(size), extractAll(argumentShape, '"string[(]([0-9]+)')))`;

export interface RotTotals {
  /** An error group's id, or `ok` or `failed` for all the calls that ended so. */
  subject: string;
  tool: string;
  errorClass: string;
  title: string;
  calls: number;
  tokensLeft: number;
  tokensReread: number;
  /** Of the calls that another followed, how often that one failed, by session. */
  next: Moments;
}

/** Only these groups' failures, in these sessions. */
export interface RotSample {
  groupIds: readonly string[];
  sessionKeys: readonly number[];
}

/**
 * What calls left in the context, and what came after them. A failure is read again by each later request, until
 * the input halves, which is taken as compaction. A session that sent no model calls makes a request per tool call.
 */
export function listRotTotals(db: Database, filter: InsightFilter, only?: RotSample): Promise<RotTotals[]> {
  const { sql, params } = rawCondition(filter);
  const inGroups = "IN {groupIds:Array(String)}";
  const sessions = only ? `PREWHERE ${sessionKey("sessionId")} IN {sessionKeys:Array(UInt64)}` : "";
  const subjects = only
    ? `if(groupId ${inGroups}, ['failed', groupId], [])`
    : "if(failed, ['failed', groupId], ['ok'])";
  return db.rows(
    `SELECT subject, any(toolName) AS tool, any(className) AS errorClass, min(heading) AS title, sum(found) AS calls,
      round(sum(left)) AS tokensLeft, round(sum(reread)) AS tokensReread, ${momentsSql("nextFailures", "followed")} AS next
    FROM (
      SELECT arrayJoin(${subjects}) AS subject,
        any(tool) AS toolName, any(errorClass) AS className, min(title) AS heading, count() AS found,
        sum(tokens) AS left, sum(tokens * if(hasRequests, laterRequests - requestsPastCompaction, laterCalls)) AS reread,
        countIf(laterCalls > 0) AS followed, countIf(nextFailed) AS nextFailures
      FROM (
        SELECT *, max(if(compacted, laterRequests, 0)) OVER later AS requestsPastCompaction
        FROM (
          SELECT *,
            sum(isRequest) OVER later AS laterRequests,
            countIf(NOT isRequest) OVER later - 1 AS laterCalls,
            max(isRequest) OVER (PARTITION BY session) AS hasRequests,
            ifNull(anyLast(if(isRequest, NULL, failed)) OVER strictlyLater, 0) AS nextFailed
          FROM (
            SELECT cityHash64(sessionId) AS session, time, id, 0 AS isRequest, 0 AS compacted,
              errorClass != '' AS failed, tool, errorClass, groupId, title,
              if(failed, greatest(ifNull(resultSize, 0), lengthUTF8(errorMessage)) + ${ARGUMENTS_SIZE}, 0)
                / ${CHARACTERS_PER_TOKEN} AS tokens
            FROM tool_calls FINAL ${sessions} WHERE ${sql}
            UNION ALL
            SELECT cityHash64(sessionId), time, id, 1,
              ifNull(inputTokens * 2 < lagInFrame(inputTokens) OVER (PARTITION BY sessionId ORDER BY time, id), 0),
              0, '', '', '', '', 0
            FROM model_calls FINAL ${sessions} WHERE ${sql}
          )
          WINDOW later AS (${LATEST_FIRST} AND CURRENT ROW), strictlyLater AS (${LATEST_FIRST} AND 1 PRECEDING)
        )
        WINDOW later AS (${LATEST_FIRST} AND CURRENT ROW)
      )
      WHERE NOT isRequest
      GROUP BY subject, session
    )
    GROUP BY subject
    ORDER BY subject IN ('ok', 'failed') DESC, tokensLeft + tokensReread DESC, subject LIMIT ${GROUPS_LISTED}`,
    { ...params, ...only },
  );
}

/** A request that bears the same time as a call is the one that made it, so it comes before. */
const LATEST_FIRST = "PARTITION BY session ORDER BY time DESC, isRequest, id DESC ROWS BETWEEN UNBOUNDED PRECEDING";
